"""Checks that the numbers in a statement come from the source, and count the same things."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import regex

from memhouse_dates.numerals import ascii_digits, combine
from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_IMPLIED = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_IMPLIED |= {"once": 1, "twice": 2, "thrice": 3, "dozen": 12}
# These vouch for a number, but make no exact claim of their own.
_LOOSE = {"couple": 2, "pair": 2, "both": 2, "twins": 2, "single": 1, "decade": 10, "noon": 12}
_ARABIC_DUAL = regex.compile("..(?:ان|ين)$")
_GROUPED = regex.compile(r"\d{1,3}(?:[., ]\d{2,3})*[., ]\d{3}(?:[.,](?P<cents>\d\d?))?")
_VERSION = regex.compile(r"\d+\.\d+0")
_MINUTES = regex.compile(r"\d:\d\d")
_AND_A_HALF = regex.compile(r"\b(?:(?P<whole>\d{1,3})(?: [a-z]+)?|an? [a-z]+) and a half\b")
_QUARTER = regex.compile(r"(?<=\bQ(?P<number>[1-4]) (?:of )?)")
_YEAR = regex.compile(r"\b(?:\d{4}|year)\b")
_SCALES = {"k": 1000, "m": 1_000_000}
_MAX_DIGITS = 15  # longer ones are identifiers, and are compared as text


@dataclass(frozen=True, slots=True)
class _Quantity:
    values: frozenset[Decimal | str]  # more than one where "5k" or "3 pm" has another spelling
    first: Word
    unit: Word | None


def numbers(claim: Claim) -> Refusal | None:
    apart = claim.date_words | claim.name_words
    stated = [q for q in _quantities(claim.words) if q.first not in apart]
    stated = [q for q in stated if q.first.english not in _LOOSE and not _is_on_the_hour(q, claim)]
    if not stated:
        return None
    given = [*_quantities(claim.source.words), *_quantities(claim.source.lent)]
    supported = all(_is_given(q, given, claim) or _is_worked_out(q, claim) for q in stated)
    return None if supported else Refusal.UNSUPPORTED_NUMBER


def _is_on_the_hour(quantity: _Quantity, claim: Claim) -> bool:
    """The minutes of 10:00, where the source has none."""
    zeros = claim.text.endswith(":00", 0, quantity.first.end)
    return zeros and not _MINUTES.search(claim.source.text)


def _is_worked_out(quantity: _Quantity, claim: Claim) -> bool:
    """The 30 minutes of "half an hour", the 2.5 of "two and a half", or the year of "Q3"."""
    said = claim.source.sentences
    wording = " ".join(str(word.number or word.english) for word in said)
    values = {int(match["whole"] or 1) + Decimal("0.5") for match in _AND_A_HALF.finditer(wording)}
    if "half an hour" in wording and quantity.unit and quantity.unit.key == "minut":
        values.add(Decimal(30))
    quarter = _QUARTER.match(claim.text, quantity.first.start)
    if quarter and not _YEAR.search(claim.source.text):
        at = claim.source.turn.at
        middle = 3 * int(quarter["number"]) - 1
        values.add(Decimal(at.year + round((at.month - middle) / 12)))  # the nearest such quarter
    return not quantity.values.isdisjoint(values)


def _is_given(quantity: _Quantity, given: list[_Quantity], claim: Claim) -> bool:
    unit = quantity.unit
    rivals = [q for q in given if unit and unit.weight and q.unit and alike(unit, q.unit)]
    if any(quantity.values & other.values for other in rivals or given):
        return True
    if rivals:
        return False
    if quantity.values == {2} and unit and unit.language.code == "ar":
        return any(_ARABIC_DUAL.search(word.text) for word in claim.source.focus)
    # "One of her friends" and "a first step" count nothing.
    return quantity.values == {1} and not quantity.first.text.isdecimal()


def _quantities(words: list[Word]) -> Iterator[_Quantity]:
    index = 0
    while index < len(words):
        first, end = words[index], index + 1
        if first.role is Role.NUMBER:
            while step := _continuation(words, end):
                end += step
            value = _value(words[index:end], words[index - 1] if index else None)
        elif implied := _IMPLIED.get(first.english) or _LOOSE.get(first.english):
            value = Decimal(implied)
        else:
            index = end
            continue
        unit = (
            words[end] if end < len(words) and words[end].clause == words[end - 1].clause else None
        )
        yield _Quantity(_spellings(value, unit), first, unit)
        index = end


def _continuation(words: list[Word], end: int) -> int:
    """How many of the next words carry on a number, as "and twenty" does after "hundred"."""
    match words[end - 1 : end + 2]:
        case [previous, word, *_] if _continues(previous, word):
            return 1
        case [previous, joint, word] if joint.english == "and" and word.number:
            return 2 * (word.number < 100 <= (previous.number or 0))
    return 0


def _continues(previous: Word, word: Word) -> bool:
    value = word.number
    if value is None or word.clause != previous.clause:
        return False
    before = previous.number
    return value >= 100 if before is None else before >= 10 or value >= 10


def _value(run: list[Word], before: Word | None) -> Decimal | str:
    spelled = [value for word in run if (value := word.number) is not None]
    if run[0].number is not None:
        return Decimal(combine(spelled))
    digits = ascii_digits(run[0].text)
    if (grouped := _GROUPED.fullmatch(digits)) and digits[0] != "0":
        whole = digits[: grouped.start("cents") - 1] if grouped["cents"] else digits
        digits = "".join(filter(str.isdecimal, whole)) + "." + (grouped["cents"] or "0")
    digits = digits.replace(",", ".")
    if _VERSION.fullmatch(digits) and before and before.capital and before.position:
        return digits  # Python 3.10 is not Python 3.1
    if len(digits) > _MAX_DIGITS or not digits.replace(".", "", 1).isdecimal():
        return digits
    return Decimal(digits) * (combine(spelled) if spelled else 1)


def _spellings(value: Decimal | str, unit: Word | None) -> frozenset[Decimal | str]:
    if isinstance(value, str) or unit is None:
        return frozenset({value})
    if unit.text == "pm":
        return frozenset({value, value + 12})
    return frozenset({value, value * _SCALES.get(unit.text, 1)})
