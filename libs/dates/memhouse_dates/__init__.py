"""Finds the date phrases in a text and resolves them against the time of its message."""

from memhouse_dates.finder import find_dates
from memhouse_dates.period import DatePhrase, Form, Precision
from memhouse_dates.tense import Tense

__all__ = ["DatePhrase", "Form", "Precision", "Tense", "find_dates"]
