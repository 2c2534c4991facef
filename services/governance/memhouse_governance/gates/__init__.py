"""The two gates and their rules. Gate A keeps or rejects a proposal, and Gate B places it."""
