"""Keeps a document's own date out of statements where the text does not refer to it.

"Today's software" means the present age, and no day. And if a document's only date is that of its
upload, nothing tells what its "yesterday" or its "12 March" was.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import product

import regex

from memhouse_dates import DatePhrase, Tense, find_dates
from memhouse_dates.tense import tense_of
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.dates import implies
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.valid_time import Dated
from memhouse_extraction.window import Turn

_ANOTHER_TIME = timedelta(days=4000)
_SENTENCE_BEFORE = regex.compile(r"(?r)[^.!?\n]{0,300}\Z")
_SENTENCE_AFTER = regex.compile(r"[^.!?\n]{0,300}")
_TAKES_EFFECT = regex.compile(r"(?r)\b(?:as of|effective|starting|from|due|earlier|later) \Z")
_ERA = regex.compile(r"(?r)\b(?:of|to|until|even|than) \Z")
_PRESENT = regex.compile(r"\b(?:is|are|has|have|do|does|can|still|remains?)\b")
_WORDS_TO_THE_VERB = 5  # after an opening "Today"


def usable_dates(text: str, turn: Turn) -> list[DatePhrase]:
    """The date phrases, in a part of the turn's text, that can be put on the calendar."""
    phrases = find_dates(text, turn.at)
    if not (phrases and turn.is_document):
        return phrases
    if turn.is_dated:
        return [phrase for phrase in phrases if not _is_general_today(phrase, text)]
    return _self_contained(phrases, text, turn.at)


def without_false_dates(claim: Claim, dated: Dated) -> Dated | Refusal:
    """Refuse a statement that has such a date in its words, and drop one from its valid time."""
    turn = claim.turn
    has_a_date = claim.dates or dated.start or dated.end or dated.statement != claim.text
    if not (turn.is_document and has_a_date):
        return dated
    usable = usable_dates(claim.near_span, turn)
    unusable = [each for each in find_dates(claim.near_span, turn.at) if each not in usable]
    if turn.is_dated and not unusable:
        return dated
    stated = _self_contained(claim.dates, claim.text, turn.at)
    for phrase in stated:
        is_copied = claim.text[slice(*phrase.span)].lower() in turn.text.lower()
        is_given = is_copied or any(implies(given, phrase) for given in usable)
        if not is_given and _comes_from_own_date(phrase, unusable, turn):
            return Refusal.UNSUPPORTED_DATE
    start, end = (_if_within(edge, [*usable, *stated]) for edge in (dated.start, dated.end))
    if turn.is_dated or dated.statement == claim.text:
        return dated._replace(start=start, end=end)
    return dated._replace(statement=claim.text, start=None, end=None)  # "for a year" has no start


def _self_contained(phrases: list[DatePhrase], text: str, at: datetime) -> list[DatePhrase]:
    """Those that name the same period whenever they were written."""
    at = at - _ANOTHER_TIME if at.year > 2000 else at + _ANOTHER_TIME
    otherwise = {(each.span, each.start) for each in find_dates(text, at)} if phrases else set()
    return [phrase for phrase in phrases if (phrase.span, phrase.start) in otherwise]


def _is_general_today(phrase: DatePhrase, text: str) -> bool:
    """It is, unless something happened or will happen on that day."""
    start, end = phrase.span
    if not text[start:end].lower().startswith("today"):
        return False
    before = "".join(_SENTENCE_BEFORE.findall(text, 0, start)).lower()
    after = match[0].lower() if (match := _SENTENCE_AFTER.match(text, end)) else ""
    if text.startswith(("'s", "’s"), start + len("today")):
        return True
    if _TAKES_EFFECT.search(before):
        return False
    if _ERA.search(before) or _PRESENT.search(before + after):
        return True
    opening = " ".join(after.strip(", ").split()[:_WORDS_TO_THE_VERB])
    return tense_of(before, opening) not in (Tense.PAST, Tense.FUTURE)


def _comes_from_own_date(stated: DatePhrase, unusable: list[DatePhrase], turn: Turn) -> bool:
    year = str(stated.start.year)
    if not turn.is_dated and (year[2:] not in turn.text or stated.start <= turn.at < stated.end):
        return True
    # Under a title with a year, "12 March" may be of that year. That is for the verifier.
    resolved = (each for each in unusable if each.form != "absolute" or year not in turn.text)
    periods = (period for each in resolved for period in each.readings)
    return any(a[0] < b[1] and b[0] < a[1] for a, b in product(stated.readings, periods))


def _if_within(moment: datetime | None, phrases: Iterable[DatePhrase]) -> datetime | None:
    periods = (period for each in phrases for period in each.readings)
    return moment if moment and any(start <= moment < end for start, end in periods) else None
