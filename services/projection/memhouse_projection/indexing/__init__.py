"""Keeps the indexes in step with the durable data."""
