"""Answers a search: the indexes nominate, the visibility rule admits, and ranking orders."""
