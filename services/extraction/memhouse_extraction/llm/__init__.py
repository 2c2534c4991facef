"""Extraction with a language model: its prompts, its answers' schemas, and the repair loop."""
