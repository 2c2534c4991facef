"""Dream-time: reasons over what has changed in a scope. Governance writes the result."""
