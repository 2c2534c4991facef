"""The admin service: Accounts, credentials, grants and operations."""
