"""What the rules need to know about a language: a few closed classes of words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import regex


class Role(Enum):
    """A word's grammatical function, as far as validation needs it."""

    CONTENT = auto()
    LIGHT = auto()  # says little by itself, and is freely paraphrased
    FUNCTION = auto()
    NUMBER = auto()
    JOINT = auto()  # starts a new clause
    CONDITION = auto()  # starts a clause that is only supposed
    ME = auto()
    MY = auto()
    WE = auto()
    YOU = auto()
    DENIES_REST = auto()  # negates the words after it
    DENIES_CLAUSE = auto()  # negates the words on both sides


FIRST_PERSON = frozenset({Role.ME, Role.MY, Role.WE})
NEGATORS = frozenset({Role.DENIES_REST, Role.DENIES_CLAUSE})


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def roles(**classes: str) -> dict[str, Role]:
    """Maps each listed word to the role that its keyword names. A later class wins."""
    return {word: Role[name.upper()] for name, words in classes.items() for word in words.split()}


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    """One language's word lists and stemmer."""

    code: str
    stemmer: str | None  # a Snowball algorithm
    roles: Mapping[str, Role]
    letters: str = ""  # those that tell it from its neighbours in the same script
    homographs: frozenset[str] = frozenset()  # its own words that only other languages list
    third_person: frozenset[str] = frozenset()  # "he" and "she"
    verb_last: bool = False
    negative_form: regex.Pattern[str] | None = None  # a word that carries its own negation
    idioms: regex.Pattern[str] | None = None  # start with a negator, yet deny nothing
    people: frozenset[str] = frozenset()  # relatives and the like, whose doings are not mine
    lemmas: Mapping[str, str] = field(default_factory=dict)  # where a stemmer cannot get there
