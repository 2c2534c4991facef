"""Writes the indexes, and keeps them up to date with the stored messages, chunks and statements."""
