"""Text analysis for indexing and search: folding, terms, stemming, languages and names."""
