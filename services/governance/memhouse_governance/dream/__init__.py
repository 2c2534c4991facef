"""Commits a dream pass: merged duplicates, contradictions, aggregates and deductions."""
