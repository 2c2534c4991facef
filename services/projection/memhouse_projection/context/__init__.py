"""Answers a request for context, with no model."""
