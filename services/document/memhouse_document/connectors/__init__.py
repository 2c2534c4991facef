"""Connectors, which keep a scope's documents in sync with a source, such as a folder or a site."""
