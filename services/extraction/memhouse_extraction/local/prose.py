"""Writes a clause out as one sentence, with its edits made and its contractions spelled out."""

import re
from collections.abc import Mapping

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.tree import AUXILIARIES, Word

CLIPPED = {
    "n't": "not",
    "nt": "not",
    "'m": "am",
    "'re": "are",
    "'ve": "have",
    "'ll": "will",
    "'d": "would",
    "'cause": "because",
    "cuz": "because",
    "fam": "family",
    "biz": "business",
}
HALVES = {("ca", "n"): "can", ("wo", "n"): "will", ("gon", "n"): "going", ("wan", "n"): "want"}
CLOSERS = frozenset([",", ".", ":", ")", "'s", "%"])


def prose(clause: Clause, edits: Mapping[Word, str]) -> str:
    text = ""
    words = clause.words
    for before, word, after in zip((None, *words), words, (*words[1:], None), strict=False):
        written = edits.get(word, _spelled(word, before, after))
        joined = before is not None and before.end == word.start and before.start < before.end
        split = word.lower != written.lower() and word.lower[0] in "'nmv" and written != "the"
        if written and text and written not in CLOSERS and (split or not joined):
            text += " "
        text += written
    text = text.replace("can not ", "cannot ")
    first = words[0]
    as_written = first.is_name or (
        first in edits and not text.startswith(("the ", "on ", "in ", "since "))
    )
    return (text if as_written else text[0].upper() + text[1:]).rstrip(".") + (
        "" if text.endswith(('."', ".”")) else "."
    )


def without_own_name(statement: str, name: str) -> str:
    """Sam's "I'm Sam" says nothing new, and "I'm Sam, a nurse" says only that Sam is a nurse."""
    said = "|".join(map(re.escape, (name, name.partition(" ")[0])))
    introduction = rf"{re.escape(name)}(?:'s name)? is (?:{said})(?:\.$|,? (?=an? |the |from ))"
    if match := re.match(introduction, statement, re.IGNORECASE):
        rest = statement[match.end() :]
        return rest and f"{name} is {rest}"
    return statement


def _spelled(word: Word, before: Word | None, after: Word | None) -> str:
    if word.lower == "'s" and word.tag != "POS":
        verb = word.head if word.dep in AUXILIARIES else None
        perfect = verb and verb.tag in ("VBN", "VBD") and verb.child("dobj", "ccomp")
        return "has" if perfect or (after and after.lower == "been") else "is"
    if after and word.end == after.start and (half := HALVES.get((word.lower, after.lower[0]))):
        return half
    if before and before.end == word.start and word.lower == "na":
        return "to"
    return CLIPPED.get(word.lower, word.text)
