"""Builds the context for a prompt, from cards and a search. It calls no generation model."""
