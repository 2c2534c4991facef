"""Refuses a number that the source does not have, and that respells nothing in it."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import groupby

import regex

from memhouse_dates.numerals import NUMBER_WORDS, ascii_digits, combine
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.dates import has_unread_time, source_dates
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import words_of

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELLED = {word: value for table in NUMBER_WORDS.values() for word, value in table.items()}
_IMPLIED = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_IMPLIED |= {"once": 1, "a": 1, "an": 1, "twice": 2, "couple": 2, "pair": 2, "both": 2, "twins": 2}
_SCALES = {"k": 3, "grand": 3, "thousand": 3, "mil": 3, "тыс": 3, "千": 3, "万": 4, "m": 6, "b": 9}
_DIGITS = regex.compile(
    r"(?P<digits>\d+(?:[.,]\d+|[ \u00a0\u202f]\d{3}(?!\d))*)"
    rf"(?: ?(?P<scale>(?i:{'|'.join(_SCALES)})))?"
)
_NO_DIGIT = regex.compile(r"\D")
_DIGIT_RUN = regex.compile(r"\d{1,9}")
# These stand for numbers that take some working out, which is left to the verifier.
_TO_WORK_OUT = regex.compile(
    r"(?i)\b(?:half|quarter|third|dozen|decade|century|fortnight|noon|midnight|triplets|grand"
    r"|hundred|\w+ties|\w+(?:teenth|tieth)|figures|double|triple|o'?clock)\b"
)
_CLOCK = regex.compile(r"(?i)\d ?[ap]\.?m\b|\d[:h]\d\d")
_HOUR = regex.compile(r"(?i)\b(\d\d?)(?:[:.]\d\d)? ?([ap])\.?m\b")
_CURRENCY = regex.compile(
    r"(?i)(?P<dollar>\$|\b(?:usd|dollars?|bucks)\b)|(?P<euro>€|\b(?:eur|euros?)\b)"
    r"|(?P<pound>£|\b(?:gbp|quid)\b)|(?P<yen>¥|\b(?:jpy|yen)\b)|(?P<rupee>₹|\b(?:inr|rupees?)\b)"
)
_YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_TIME_AMOUNT = regex.compile(rf"{_YEAR.pattern}|\w+[ -](?:day|week|month|year)s?\b(?![ -]old)")

Readings = set[Decimal]


def numbers(claim: Claim) -> Refusal | None:
    if not (stated := list(_stated(claim))):
        return None
    if _has_other_unit(claim):
        return Refusal.UNSUPPORTED_NUMBER
    in_span = set().union(*map(_readings, _DIGITS.finditer(claim.near_span)))
    if all(readings & in_span for readings in stated):  # as most are, which spares reading words
        return None
    given = _given(claim)
    if all(readings & given for readings in stated) or _TO_WORK_OUT.search(claim.said):
        return None
    # Other languages' number words and dates are read only in part, so only a swap is certain.
    used = set().union(*map(_readings, _DIGITS.finditer(claim.text)))
    is_swapped = any(not _readings(match) & used for match in _DIGITS.finditer(claim.near_span))
    is_certain = claim.is_all_english or (is_swapped and not _YEAR.search(claim.text))
    return Refusal.UNSUPPORTED_NUMBER if is_certain else None


def _has_other_unit(claim: Claim) -> bool:
    """Whether it swaps one currency for another, or a.m. for p.m."""
    if stated := {match.lastgroup for match in _CURRENCY.finditer(claim.text)}:
        said = {match.lastgroup for match in _CURRENCY.finditer(claim.said)}
        if said and stated.isdisjoint(said):
            return True
    if not (times := set(_HOUR.findall(claim.text.lower()))):
        return False
    said_times = set(_HOUR.findall(claim.said.lower()))
    return bool({hour for hour, _ in times - said_times} & {hour for hour, _ in said_times})


def _stated(claim: Claim) -> Iterator[Readings]:
    """The numbers of the statement, apart from those of its dates and of people's names."""
    rest = claim.blanked([*(each.span for each in claim.dates), *claim.name_spans])
    # Working out a time is for the verifier.
    if _TIME_AMOUNT.search(rest) and (source_dates(claim) or has_unread_time(claim)):
        rest = _TIME_AMOUNT.sub("", rest)
    for match in _DIGITS.finditer(rest):
        if not rest.startswith(":00", match.start() - 1):
            yield _readings(match)
    if claim.is_all_english:  # "one of her friends" counts nothing
        runs = _spelled_runs(words_of(_DIGITS.sub("", rest)), NUMBER_WORDS["en"])
        yield from ({Decimal(combine(run))} for run in runs if run != [1])


def _given(claim: Claim) -> Readings:
    words = words_of(claim.said)
    values = [_IMPLIED[word] for word in words if word in _IMPLIED]
    for run in _spelled_runs(words, _SPELLED):
        values += [*run, combine(run)]
    given: Readings = {*map(Decimal, values)}
    for match in _DIGITS.finditer(claim.said):
        given |= _readings(match) | {Decimal(part) for part in _DIGIT_RUN.findall(match[0])}
    if _CLOCK.search(claim.text) or _CLOCK.search(claim.said):
        given |= {hour + shift for hour in given for shift in (-12, 12)}
    return given


def _spelled_runs(words: list[str], table: Mapping[str, int]) -> Iterator[list[int]]:
    """The values of each row of number words, such as "twenty five"."""
    runs = groupby(words, table.__contains__)
    return ([table[word] for word in run] for is_number, run in runs if is_number)


def _readings(match: regex.Match[str]) -> Readings:
    """What "1,500" or "1.5k" may mean: its marks may group digits, or start the decimals."""
    if match[0].isdecimal():
        return {Decimal(match[0])}
    *groups, last = _NO_DIGIT.split(ascii_digits(match["digits"]))
    values = [f"{''.join(groups)}.{last}"] if groups else []
    if not groups or len(last) == len("000"):
        values.append("".join([*groups, last]))
    scale = _SCALES.get((match["scale"] or "").lower(), 0)
    powers = {0, scale, 6} if scale else {0}  # "mil" is a million in English
    return {Decimal(f"{value}e{power}") for value in values for power in powers}
