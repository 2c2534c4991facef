"""The extraction service: asks a model for claims, and validates them. It writes no knowledge."""
