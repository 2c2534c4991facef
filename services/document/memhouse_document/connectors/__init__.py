"""Connectors, which keep a scope's documents in sync with a folder or an S3 bucket."""
