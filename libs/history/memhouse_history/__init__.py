"""Reads other systems' chat exports as messages to ingest."""
