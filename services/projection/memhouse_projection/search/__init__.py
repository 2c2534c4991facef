"""Answers a search: parse the query, get candidates from each index, load and rank them."""
