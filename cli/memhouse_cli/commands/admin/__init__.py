"""Commands for an operator or an admin: Accounts, the audit chain and background work."""
