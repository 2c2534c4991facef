"""Scans a text for date phrases."""

import re
from contextlib import suppress
from datetime import datetime

from memhouse_dates import absolute, relative
from memhouse_dates.period import DatePhrase
from memhouse_dates.scan import ScanContext
from memhouse_dates.vocabulary import (
    MONTHS,
    RELATIVE_WORDS,
    SEASONS,
    SHORT_WEEKDAYS,
    UNITS,
    WEEKDAYS,
    ascii_words,
)

# The last word of each name or phrase.
_DATE_WORDS = frozenset(
    ascii_words(phrase)[-1]
    for phrase in (
        *MONTHS,
        *RELATIVE_WORDS,
        *SEASONS,
        *SHORT_WEEKDAYS,
        *UNITS,
        *WEEKDAYS,
        "weekend",
    )
    if phrase.isascii()
)
_DATE_DIGITS = re.compile(r"(?i)(?:1[89]|2[01])\d\d(?!\d)|\d{4}/|'\d\d|\d(?:st|nd|rd|th)")


def find_dates(text: str, at: datetime) -> list[DatePhrase]:
    """The date phrases of a text written at `at`, in order and without overlaps."""
    # İ is the one letter that grows when it is lowered, which would move the offsets.
    scan = ScanContext(text, text.replace("İ", "i").replace("’", "'").lower(), at)
    found: list[DatePhrase] = []
    if text.isascii() and not _may_have_a_date(text):
        return found
    for pattern, resolve in (*absolute.RULES, *relative.RULES):
        for match in pattern.finditer(scan.lowered):
            with suppress(ValueError, OverflowError):  # beyond the calendar's years
                if phrase := resolve(match, scan):
                    found.append(absolute.widen_to_week(phrase, scan))
    return _without_overlaps(found)


def _may_have_a_date(ascii_text: str) -> bool:
    """A quick test that spares most texts the rules. Each rule needs one of these to match."""
    return bool(
        not _DATE_WORDS.isdisjoint(ascii_words(ascii_text)) or _DATE_DIGITS.search(ascii_text)
    )


def _without_overlaps(found: list[DatePhrase]) -> list[DatePhrase]:
    phrases: list[DatePhrase] = []
    for phrase in sorted(found, key=lambda phrase: (phrase.span[0], -phrase.span[1])):
        if not phrases or phrase.span[0] >= phrases[-1].span[1]:
            phrases.append(phrase)
    return phrases
