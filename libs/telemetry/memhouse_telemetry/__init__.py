"""Traces, metrics and logs. They hold ids, counts and the product's own words, never content."""
