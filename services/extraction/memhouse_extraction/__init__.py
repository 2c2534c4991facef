"""The extraction service: asks a model for candidates and validates them. It writes no knowledge."""
