"""The text being searched for dates, and whether a sentence refers to the past or the future."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

import regex

from memhouse_dates.period import DatePhrase, Form, Period, Precision

_TENSE_WINDOW_CHARS = 120
_SENTENCE_START = regex.compile(r"(?r)[.!?\n]\s")
_FUTURE = regex.compile(r"'ll\b|\b(?:will|going to|gonna|plan\w*|next|until|till|by|due|coming)\b")
_PAST = regex.compile(
    r"\b(?:\w{2,20}[^e\W]ed|was|were|had|did|went|got|took|met|ran|saw|bought|left|made|began|won"
    r"|built|wrote|read|sold|spent|lost|came|gave|since|last|back in)\b"
)

Match = regex.Match[str]


@dataclass(frozen=True, slots=True)
class ScanContext:
    """A text, and the time at which it was written."""

    text: str
    lowered: str  # as long as `text`, so that offsets hold for both
    at: datetime

    def before(self, match: Match) -> str:
        """The words that lead up to a match, within its sentence."""
        lead = self.lowered[max(0, match.start() - _TENSE_WINDOW_CHARS) : match.start()]
        stop = _SENTENCE_START.search(lead)
        return lead[stop.end() :] if stop else lead

    def direction(self, match: Match) -> int:
        """Return 1 if the words before a match suggest the future, -1 for the past, or else 0."""
        lead = self.before(match)
        return 1 if _FUTURE.search(lead) else -1 if _PAST.search(lead) else 0

    def most_likely(
        self, match: Match, periods: Iterable[Period], precision: Precision, form: Form
    ) -> DatePhrase | None:
        """Choose among the recurrences of a day or month: the nearest that suits the tense."""
        direction = self.direction(match)

        def distance(period: Period) -> tuple[bool, float]:
            ahead, behind = period[0] - self.at, self.at - period[1]
            against = behind if direction > 0 else ahead
            return bool(direction) and against.days >= 0, max(ahead, behind).total_seconds()

        ranked = sorted(periods, key=distance)
        if not ranked:
            return None
        return DatePhrase(match.span(), *ranked[0], precision, form, tuple(ranked[1:2]))


Rule = tuple[regex.Pattern[str], Callable[[Match, ScanContext], DatePhrase | None]]
