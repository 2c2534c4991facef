"""Reads statements for a caller: what they may see, with its sources and its explanation."""
