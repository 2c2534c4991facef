"""Checks that the numbers in a statement come from the source, and count the same things."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import regex

from memhouse_extraction.dates.numerals import ascii_digits, combine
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
    stated = [q for q in stated if q.first.text not in _LOOSE and not _is_on_the_hour(q, claim)]
    if not stated:
        return None
    given = [*_quantities(claim.source.words), *_quantities(claim.source.lent)]
    supported = all(_is_given(quantity, given, claim) for quantity in stated)
    return None if supported else Refusal.UNSUPPORTED_NUMBER


def _is_on_the_hour(quantity: _Quantity, claim: Claim) -> bool:
    """The minutes of 10:00, where the source has none."""
    zeros = claim.text.endswith(":00", 0, quantity.first.end)
    return zeros and not _MINUTES.search(claim.source.text)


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
            while end < len(words) and _continues(words[end - 1], words[end]):
                end += 1
            value = _value(words[index:end], words[index - 1] if index else None)
        elif implied := _IMPLIED.get(first.text) or _LOOSE.get(first.text):
            value = Decimal(implied)
        else:
            index = end
            continue
        unit = words[end] if end < len(words) and words[end].clause == first.clause else None
        yield _Quantity(_spellings(value, unit), first, unit)
        index = end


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
