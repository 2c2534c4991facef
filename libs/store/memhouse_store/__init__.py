"""PostgreSQL access: the pool, transactions, typed SQL, the audit chain and migrations."""
