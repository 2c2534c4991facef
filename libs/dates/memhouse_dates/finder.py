"""Scans a text for date phrases."""

from contextlib import suppress
from datetime import datetime

from memhouse_dates import absolute, relative
from memhouse_dates.period import DatePhrase
from memhouse_dates.scan import ScanContext


def find_dates(text: str, at: datetime) -> list[DatePhrase]:
    """The date phrases of a text written at `at`, in order and without overlaps."""
    # İ is the one letter that grows when it is lowered, which would move the offsets.
    scan = ScanContext(text, text.replace("İ", "i").replace("’", "'").lower(), at)
    found = []
    for pattern, resolve in (*absolute.RULES, *relative.RULES):
        for match in pattern.finditer(scan.lowered):
            with suppress(ValueError, OverflowError):  # beyond the calendar's years
                if phrase := resolve(match, scan):
                    found.append(absolute.widen_to_week(phrase, scan))
    return _without_overlaps(found)


def _without_overlaps(found: list[DatePhrase]) -> list[DatePhrase]:
    phrases: list[DatePhrase] = []
    for phrase in sorted(found, key=lambda phrase: (phrase.span[0], -phrase.span[1])):
        if not phrases or phrase.span[0] >= phrases[-1].span[1]:
            phrases.append(phrase)
    return phrases
