"""Replaces every name in a statement with the same one, so that names cannot sway a classifier."""

import re
from collections.abc import Iterable

from memhouse_extraction.local.inflection import nouns
from memhouse_extraction.local.lexicon import WORK
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tree import SUBJECTS
from memhouse_extraction.validation.words import listed

PLACEHOLDER = "Sam"
PLACEHOLDERS = re.compile(rf"\b{PLACEHOLDER}(?:\.? {PLACEHOLDER})+\b")
WORD = re.compile(r"\b[^\W\d_]+(?:[-'’][^\W\d_]{2,})*\b")
CALENDAR = nouns(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december christmas easter"""
)
NOT_NAMES = WORK | listed("the there everyone everybody nobody someone somebody")


def mask_participants(statement: str, participants: Iterable[str]) -> str:
    for name in sorted(participants, key=len, reverse=True):
        statement = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", PLACEHOLDER, statement)
    return statement


def mask_names(statement: str, parser: Parser, participants: Iterable[str] = ()) -> str:
    """Products and places are masked too: the parser cannot tell Dana from Redis."""
    statement = mask_participants(statement, participants)

    def masked(match: re.Match[str]) -> str:
        word = match[0]
        capitalised = word[0].isupper() and not word.isupper()
        if word == PLACEHOLDER or not capitalised or word.lower() in NOT_NAMES:
            return word
        if match.start() == 0:
            return PLACEHOLDER if _opens_with_name(statement, parser) else word
        return word if word.lower() in CALENDAR else PLACEHOLDER

    return PLACEHOLDERS.sub(PLACEHOLDER, WORD.sub(masked, statement))


def _opens_with_name(statement: str, parser: Parser) -> bool:
    """The tagger takes many names for common nouns, so a subject in no dictionary is a name."""
    (words,) = parser.parse([Sentence(0, statement.removesuffix("."))])
    first = next(word for word in words if word.start < word.end)
    return first.is_name or (first.dep in (*SUBJECTS, "poss") and not parser.knows(first.lower))
