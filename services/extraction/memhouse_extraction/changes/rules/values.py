"""Classifies values, and tells a different one from a restated or more precise one."""

import re
from typing import Literal

from memhouse_dates.numerals import NUMBER_WORDS
from memhouse_extraction.changes.rules.terms import pattern, terms
from memhouse_extraction.validation.words import ANY_MONTH

ValueType = Literal["email", "day", "time", "number", "colour", "name", "words"]

_SMALL_NUMBERS = {word: str(n) for word, n in NUMBER_WORDS["en"].items() if 1 <= n <= 10}
_DIGITS = r"\d(?:[\d,.:-]*\d)?"
SHAPES: dict[ValueType, re.Pattern[str]] = {
    "email": pattern(r"[\w.+-]{1,64}[@＠][\w.-]{1,64}\w"),
    "day": pattern(
        rf"""(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:{ANY_MONTH}) \d\d?(?:st|nd|rd|th)?
        \d\d?(?:st|nd|rd|th)? (?:of )?(?:{ANY_MONTH})(?: \d{{4}})?|(?-i:{ANY_MONTH})"""
    ),
    "time": pattern(r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d"),
    "number": pattern(rf"(?<![a-z]-){_DIGITS}(?:k|kg|lbs?|mg|mcg|cm)?|{'|'.join(_SMALL_NUMBERS)}"),
    "colour": pattern(
        "red|blue|green|black|white|gr[ae]y|brown|blonde?|pink|purple|yellow|orange|silver|ginger"
    ),
}
_NATIONALITY = pattern(r"\w+(?:ian|ican|ish|ese)|French|German|Dutch|Greek|Swiss|Korean|Thai")
_UNIT_GROUPS = (terms("kg lb stone cm feet mile km"), terms("hour day week month year"))
_BESIDE_AN_AMOUNT = terms(
    "kg lb stone hour week month year mo per old dollars bucks euros usd eur gbp quid around only"
)


def type_of(value: str) -> ValueType:
    if shape := next((name for name, shape in SHAPES.items() if shape.search(value)), None):
        return shape
    words = re.sub(r"^(?:an?|the) ", "", value)
    return "name" if words[:1].isupper() and not _NATIONALITY.fullmatch(words) else "words"


def _numbers(value: str) -> set[str]:
    found = (each.lower().replace(",", "") for each in SHAPES["number"].findall(value))
    digits = (_SMALL_NUMBERS.get(n, n) for n in found)
    return {re.sub(r"\D", "", re.sub(r"k$", "000", each)) for each in digits}


def _have_other_units(new: str, old: str) -> bool:
    one, other = (terms(re.sub(r"(?<=\d)(?=[a-z])|ly\b", " ", each)) for each in (new, old))
    return any(one & units and other & units and not one & other & units for units in _UNIT_GROUPS)


def measure_the_same(new: str, old: str) -> bool:
    """Whether two amounts are of one quantity: "$900" and "3 days late" are not."""
    one, other = (terms(SHAPES["number"].sub("", each)) - _BESIDE_AN_AMOUNT for each in (new, old))
    return one == other and ("%" in new) == ("%" in old)


def differ(new: str, old: str) -> bool:
    """Whether neither is part of the other, nor the same amount in another unit."""
    one: frozenset[str] | set[str] = terms(new)
    other: frozenset[str] | set[str] = terms(old)
    value_type = type_of(new)
    if value_type == type_of(old) and value_type in SHAPES:
        if value_type == "number":
            if _have_other_units(new, old):
                return False
            one, other = _numbers(new), _numbers(old)
        elif value_type == "email":
            return SHAPES["email"].findall(new.lower()) != SHAPES["email"].findall(old.lower())
        else:
            plain = (re.sub(r"(?<=\d)(?:st|nd|rd|th|:00)| (?=[ap]m)", "", v) for v in (new, old))
            one, other = (terms(" ".join(SHAPES[value_type].findall(each))) for each in plain)
    if not (one and other):  # as in "she/her", every word is a stop word
        return not (one or other) and new != old
    return not (one <= other or other <= one)
