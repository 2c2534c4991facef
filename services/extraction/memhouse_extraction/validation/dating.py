"""Checks that the dates in a statement come from the source, and claim no more precision."""

import regex

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.source import REACH

_AS_OF = regex.compile(r"(?i)(?<=\bas of )")
_ROUGHLY = regex.compile(r"(?i)(?<=\b(?:around|about|approximately|roughly) )")
_COARSENESS = {"day": 0, "week": 1, "month": 2, "season": 3, "year": 4}


def source_dates(claim: Claim) -> list[DatePhrase]:
    """The dates in the cited text, each resolved against the time of its own turn."""
    source = claim.source
    found = find_dates(source.text, source.turn.at)
    for other in source.others:
        found += find_dates(other.text[-REACH:], other.at)
    return found + find_dates(source.prompt.text, source.turn.at) if source.prompt.text else found


def dates(claim: Claim) -> Refusal | None:
    if not claim.dates:
        return None
    given = source_dates(claim)
    for stated in claim.dates:
        rough = bool(_ROUGHLY.match(claim.text, stated.span[0]))
        implied = any(_implies(phrase, stated, rough=rough) for phrase in given)
        if not (implied or _is_copied(stated, claim) or is_the_present(stated, claim)):
            return Refusal.UNSUPPORTED_DATE
    return None


def _implies(given: DatePhrase, stated: DatePhrase, *, rough: bool) -> bool:
    """ "Yesterday" implies its month, but "last month" implies none of its days."""
    # "Around 18 February" may stand for a week, but no wording gives a duration its first day.
    leeway = 0
    if rough and not (given.form == "elapsed" and stated.precision == "day"):
        leeway = 2 if given.precision == "year" and given.form != "absolute" else 1
    if _COARSENESS[stated.precision] + leeway < _COARSENESS[given.precision]:
        return False
    if stated.form == "elapsed" and stated.precision != given.precision:
        return False
    return any(
        start < given_end and given_start < end
        for start, end in stated.readings
        for given_start, given_end in given.readings
    )


def is_the_present(stated: DatePhrase, claim: Claim) -> bool:
    """The message's own date tells when something held, but never when it happened."""
    source = claim.source
    if stated.form != "absolute" or not stated.start <= source.turn.at < stated.end:
        return False
    stands_in = len(find_dates(source.text, source.turn.at)) >= len(claim.dates)
    return not stands_in and bool(_AS_OF.match(claim.text, stated.span[0]))


def _is_copied(stated: DatePhrase, claim: Claim) -> bool:
    """The source has the same words, though not as a date: "5 years already", "the 2019 season"."""
    start, end = stated.span
    wanted = [word.key for word in claim.words if start <= word.start < end and word.weight]
    said = [word.key for word in claim.source.words if word.weight]
    return bool(wanted) and any(said[n : n + len(wanted)] == wanted for n in range(len(said)))
