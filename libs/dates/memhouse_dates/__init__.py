"""Finds the date phrases in a text and resolves them against the time of its message."""

from memhouse_dates.finder import find_dates
from memhouse_dates.period import DatePhrase, Form, Precision

__all__ = ["DatePhrase", "Form", "Precision", "find_dates"]
