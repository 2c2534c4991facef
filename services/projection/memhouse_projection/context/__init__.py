"""Builds the context for a prompt from precomputed cards, without calling a model."""
