"""Traces, metrics and logs. They hold ids, counts and fixed labels, never users' text."""
