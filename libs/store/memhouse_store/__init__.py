"""PostgreSQL: the unit of work, the ledger that every service appends to, and the schema."""
