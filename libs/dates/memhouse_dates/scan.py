"""The text being searched for dates, and whether a sentence refers to the past or the future."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import regex

from memhouse_dates.period import DatePhrase, Form, Period, Precision
from memhouse_dates.tense import Tense, tense_of

_TENSE_WINDOW_CHARS = 120
_SENTENCE_START = regex.compile(r"(?r)[.!?\n]\s")
_SENTENCE_END = regex.compile(r"[.!?\n](?:\s|$)")
_PLANNED_PAST_WEIGHT = 3  # a plan's date is in the past only if that is this many times nearer

Match = regex.Match[str]


@dataclass(frozen=True, slots=True)
class ScanContext:
    """A text, and the time at which it was written."""

    text: str
    lowered: str  # as long as `text`, so that offsets hold for both
    at: datetime

    def before(self, match: Match) -> str:
        """The words that lead up to a match, within its sentence."""
        return self._before(match.start())

    def _before(self, offset: int) -> str:
        lead = self.lowered[max(0, offset - _TENSE_WINDOW_CHARS) : offset]
        stop = _SENTENCE_START.search(lead)
        return lead[stop.end() :] if stop else lead

    def tense(self, span: tuple[int, int]) -> Tense:
        """What the sentence around a span says of its time."""
        after = self.lowered[span[1] : span[1] + _TENSE_WINDOW_CHARS]
        return tense_of(self._before(span[0]), _SENTENCE_END.split(after, 1)[0])

    def most_likely(
        self, span: tuple[int, int], periods: Sequence[Period], precision: Precision, form: Form
    ) -> DatePhrase | None:
        """Choose among the recurrences of a day or month: the nearest that its tense allows."""
        tense = self.tense(span) if len(periods) > 1 else Tense.UNKNOWN

        def distance(period: Period) -> tuple[bool, float]:
            ahead, behind = (
                (period[0] - self.at).total_seconds(),
                (self.at - period[1]).total_seconds(),
            )
            if tense is Tense.PLANNED and form == "absolute":
                return False, max(ahead, behind * _PLANNED_PAST_WEIGHT)
            # A weekday is never far ahead, so a plan always means the coming one.
            is_excluded = ahead > 0 if tense is Tense.PAST else behind >= 0
            return tense is not Tense.UNKNOWN and is_excluded, max(ahead, behind)

        ranked = sorted(periods, key=distance)
        if not ranked:
            return None
        return DatePhrase(span, *ranked[0], precision, form, tuple(ranked[1:2]), tense)


Rule = tuple[regex.Pattern[str], Callable[[Match, ScanContext], DatePhrase | None]]
