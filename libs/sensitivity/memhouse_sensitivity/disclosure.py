"""Tells a text that gives a secret's value from one that only speaks of a secret."""

import re

from memhouse_sensitivity.topics import HARMLESS, SECRET, SECRET_SHAPE

REACH = 120  # characters on each side of a secret's name

_COMMIT_HASH = re.compile(r"\b[0-9a-f]{40}\b")
# Order and phone numbers, digests and ULIDs have a secret's shape, but are seldom one.
_IDENTIFIER = re.compile(r"(?:\d[ -]?){13,}|[\da-fA-F]{24,}|0[\dA-Z]{25}")
_CARD_NUMBER = re.compile(r"\b[2-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}|\d{9,15})\b")
_UNIT = r"(?:bit|byte|char|digit|second|minute|hour|day|week|month|year)"
_CODE = rf"(?:[\"“'`]\S|(?=\S*\d)[^\s.,;]{{4}}(?!\S*[ -]{_UNIT}))"
_INTRODUCES = r"(?:\s*[:=]|(?:^|\s)(?:is|was|are|(?:set|changed|reset) to)\b:?)(?: now| still)?\s*"
_OF_WHAT = r"(?: [^\s:=]+){0,6}?"  # as in "the password for the guest network is"
_DESCRIBES = r"""
    (?:\w+(?:ed|ing|ly|ble)|an?|the|in|on|at|to|for|from|under|with|not|no|never|always|only|also
    |too|very|now|still|set|reset|sent|kept|held|lost|known|unknown|forgotten|stolen|written|hidden
    |given|shown|(?:in)?valid|(?:in)?secure|weak|strong|long|short|wrong|optional|mandatory|secret
    |private|public|unique|due|case)\b
"""
_CODE_FOLLOWS = re.compile(rf"(?i)(?:{_OF_WHAT}{_INTRODUCES}|\s+){_CODE}")
_WORD_FOLLOWS = re.compile(rf"(?i){_OF_WHAT}{_INTRODUCES}(?!(?x:{_DESCRIBES}))\b\w")
_CODE_PRECEDES = re.compile(r"(?i)\d\S* (?:is|as) (?:the|his|her|their|\S+'s)(?: \S+){0,3} $")
_MAY_BE_A_WORD = re.compile(r"(?i)pass|(?:seed|recovery) phrase|maiden")


def _passes_luhn_check(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _has_secret_shape(text: str) -> bool:
    """What may be an identifier counts only in a text that also names a secret."""
    shapes = SECRET_SHAPE.findall(_COMMIT_HASH.sub("", text))
    return bool(shapes) and (
        not all(map(_IDENTIFIER.fullmatch, shapes))
        or SECRET.search(text) is not None
        or any(map(_passes_luhn_check, _CARD_NUMBER.findall(text)))
    )


def discloses_secret(text: str) -> bool:
    """Stricter than `has_secret`, and so fit to overrule a model that has read the text."""
    text = HARMLESS.sub("", text.replace("’", "'"))
    if _has_secret_shape(text):
        return True
    for name in SECRET.finditer(text):
        before = text[max(0, name.start() - REACH) : name.start()]
        after = text[name.end() : name.end() + REACH]
        if (
            any(map(str.isdigit, name[0].replace("2fa", "")))  # the value is a part of the match
            or _CODE_FOLLOWS.match(after)
            or _CODE_PRECEDES.search(before)
            or (_MAY_BE_A_WORD.match(name[0]) and _WORD_FOLLOWS.match(after))
        ):
            return True
    return False
