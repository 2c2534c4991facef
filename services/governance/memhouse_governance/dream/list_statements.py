"""Parses statements such as "Melanie has a pet named Bailey", and words their combined list."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

_NAME = r"\p{Lu}[\p{L}\p{M}\d'’-]*+(?:\.? \p{Lu}[\p{L}\p{M}\d'’-]*+){0,3}"
_FORM = regex.compile(
    rf"(?P<owner>{_NAME}|The(?: \p{{Ll}}+){{1,2}}?)(?: also)? has (?:an?|another) "
    rf"(?P<noun>(?:\p{{Ll}}+ ){{0,2}}?\p{{Ll}}+) (?:named|called) (?P<name>{_NAME})\.?"
)
# With one of these, the noun is a phrase that cannot be made plural by its ending.
_LINK = regex.compile(r"\b(?:of|in|on|at|for|from|with|who|that|which|and|or|not|no|never)\b")
_IRREGULAR = {
    **{each: each for each in ("fish", "goldfish", "sheep", "deer")},
    "child": "children",
    "grandchild": "grandchildren",
    "stepchild": "stepchildren",
    "mouse": "mice",
    "goose": "geese",
    "calf": "calves",
    "wolf": "wolves",
    "wife": "wives",
}


class Membership(NamedTuple):
    """The parts of "Melanie has a pet named Bailey", in that order."""

    owner: str
    noun: str
    name: str


def parse_membership(statement: str) -> Membership | None:
    found = _FORM.fullmatch(statement)
    if not found or _LINK.search(f"{found['owner']} {found['noun']}"):
        return None
    return Membership(found["owner"], found["noun"], found["name"])


def _plural(noun: str) -> str:
    before, space, word = noun.rpartition(" ")
    if word in _IRREGULAR:
        return before + space + _IRREGULAR[word]
    if regex.search(r"[^aeiou]y$", word):
        return noun[:-1] + "ies"
    return noun + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def aggregate_statement(members: Sequence[Membership]) -> str | None:
    """One sentence for two or more members. It gives no count, as there may be unmentioned ones."""
    *most, last = sorted({member.name for member in members})
    owner, noun, _ = members[0]
    return f"{owner} has {_plural(noun)} named {', '.join(most)} and {last}." if most else None
