"""While a statement is withheld, masks blank out the source words that would give it away."""
