"""Words follow their statement: while reads withhold it, they mask what says the same."""
