"""Refuses a date that does not follow from the source, or is more precise than the source."""

from datetime import timedelta
from itertools import chain, pairwise, product

import regex

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.refusal import Refusal

_AS_OF = regex.compile(r"(?i)(?<=\bas of )")
_ROUGHLY = regex.compile(r"(?i)(?<=\b(?:around|about|approximately|roughly) )")
_COARSENESS = {"day": 0, "week": 1, "month": 2, "season": 3, "year": 4}
# Words that tell a time. Outside a phrase that `find_dates` reads, they are for the verifier.
_TIME_WORD = regex.compile(
    r"(?i)\b(?:ago|tm+[ro]+w?|tom+or+ow|2m\w+|y(?:es)?t?'?day|tonite|(?:mon|tues?|wed|thur?s?|fri|sat|sun)"
    r"|(?:day|night|week|wk|weekend|fortnight|month|mo|quarter|year|yr|decade|semester|term)s?"
    r"|(?:spring|summer|autumn|fall|winter)s?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?|christmas|xmas|easter|halloween"
    r"|thanksgiving|valentine|eo[dwmqy]|q[1-4]|\d\d?(?:st|nd|rd|th)|\d\d?/\d\d?|(?:19|20)\d\d)\b"
)
_WHOLE_WEEKS = regex.compile(r"(?i)\bin \w+ weeks?\b|\bweeks? ago\b")  # a week, or exactly a day
_ADJACENT = len(" from ")


def source_dates(claim: Claim) -> list[DatePhrase]:
    """The dates in the cited text, each resolved against the time of its own turn."""
    return list(chain(*claim.source_dates))


def has_unread_time(claim: Claim) -> bool:
    """Whether the source may tell a time in words that are not resolved here, such as "tmrw"."""
    for (_, text), phrases in zip(claim.sources, claim.source_dates, strict=True):
        spans = [phrase.span for phrase in phrases]
        is_compound = any(b[0] - a[1] <= _ADJACENT for a, b in pairwise(spans))  # Friday next week
        words = (word.start() for word in _TIME_WORD.finditer(text))
        is_unread = any(all(not start <= at < end for start, end in spans) for at in words)
        if is_compound or is_unread or _WHOLE_WEEKS.search(text):
            return True
    if claim.is_all_english:
        return False
    # In other languages, only a lone word such as "gestern" is sure to be read in full.
    is_one_day = [(p.precision, p.alternatives) for p in source_dates(claim)] == [("day", ())]
    return not is_one_day or any(phrase.precision != "day" for phrase in claim.dates)


def dates(claim: Claim) -> Refusal | None:
    given = source_dates(claim) if claim.dates else []
    for stated in claim.dates:
        if given and _ROUGHLY.match(claim.text, stated.span[0]):
            continue  # how near "around 18 February" is, is for the verifier
        is_implied = any(implies(phrase, stated) for phrase in given)
        is_copied = claim.text[slice(*stated.span)].lower() in claim.said.lower()
        if not (is_implied or is_copied or is_the_present(stated, claim) or has_unread_time(claim)):
            return Refusal.UNSUPPORTED_DATE
    return None


def implies(given: DatePhrase, stated: DatePhrase) -> bool:
    """ "Yesterday" implies its month, but "last month" implies none of its days."""
    is_sharper = _COARSENESS[stated.precision] < _COARSENESS[given.precision]
    if is_sharper or (stated.form == "elapsed" and stated.precision != given.precision):
        return False
    pairs = product(stated.readings, given.readings)
    return _recurs(given, stated) or any(a[0] < b[1] and b[0] < a[1] for a, b in pairs)


def _recurs(given: DatePhrase, stated: DatePhrase) -> bool:
    """Whether it is a near 31 January, or Friday, if not the one that the tense seemed to mean."""
    if not given.alternatives or given.precision != stated.precision:
        return False
    if given.form == "relative":
        return abs(stated.start - given.start) in (timedelta(weeks=1), timedelta(weeks=2))
    is_same_day = (stated.start.month, stated.start.day) == (given.start.month, given.start.day)
    return is_same_day and abs(stated.start.year - given.start.year) == 1


def is_the_present(stated: DatePhrase, claim: Claim) -> bool:
    """The message's own date tells when something held, but never when it happened."""
    is_now = stated.form == "absolute" and stated.start <= claim.turn.at < stated.end
    is_added = is_now and len(find_dates(claim.near_span, claim.turn.at)) < len(claim.dates)
    return is_added and bool(_AS_OF.match(claim.text, stated.span[0]))
