"""Tells a text that gives a secret's value from one that only speaks of a secret."""

import re

from memhouse_sensitivity.topics import HARMLESS, SECRET, SECRET_SHAPE

REACH = 120  # characters on each side of a secret's name

_COMMIT_HASH = re.compile(r"\b[0-9a-f]{40}\b")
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


def discloses_secret(text: str) -> bool:
    """Stricter than `has_secret`, and so fit to overrule a model that has read the text."""
    text = HARMLESS.sub("", text.replace("’", "'"))
    if SECRET_SHAPE.search(_COMMIT_HASH.sub("", text)):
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
