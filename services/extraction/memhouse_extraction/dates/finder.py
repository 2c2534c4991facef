"""Scans a text for date phrases."""

import re
from datetime import datetime, timedelta

from memhouse_extraction.dates.period import DatePhrase

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DAY = re.compile(rf"\b(?:{'|'.join(_DAYS)})\b", re.IGNORECASE | re.ASCII)


def find_dates(text: str, at: datetime) -> list[DatePhrase]:
    """The date phrases of a text written at `at`, in order and without overlaps."""
    midnight = at.replace(hour=0, minute=0, second=0, microsecond=0)
    phrases = []
    for match in _DAY.finditer(text):
        start = midnight + timedelta(_DAYS[match[0].lower()])
        phrases.append(DatePhrase(match.span(), start, start + timedelta(1), "day", "relative"))
    return phrases
