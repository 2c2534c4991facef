"""Judges whether a claim about no participant is a fact of the scope, or a passing remark."""

import re
from collections.abc import Collection

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.lexicon import MILESTONES, PEOPLE, WORK
from memhouse_extraction.local.specificity import is_exact, is_vague, total, weight
from memhouse_extraction.local.tree import Word
from memhouse_extraction.validation.words import listed

REACH = 2000  # characters
PERSONAL = re.compile(r"\b(?:i|im|my)\b", re.IGNORECASE)
PLACES = listed("in on under behind inside beside near")


def is_specific(clause: Clause, dates: Collection[Word], *, document: bool) -> bool:
    subject = clause.subject
    about = subject.subtree()
    rest = [word for word in clause.words if word not in about]
    if subject.tag == "EX":
        counted = any(word.tag == "CD" for word in rest) and not clause.past
        at_work = any(word.lower in WORK for word in rest)
        return (bool(dates) or (counted and at_work)) and total(rest, dates) >= 1.5
    vague = is_vague(subject) and subject.lower != "plan"
    if subject.tag == "PRP" or subject.dep == "csubj" or vague:
        return False
    if subject.lower in PEOPLE - WORK and not document and not any(w.is_name for w in about):
        return False
    named = any(is_exact(word) and word not in dates for word in about)
    named |= subject.tag == "NNP" and not subject.children and clause.finite.tag == "VBZ"
    news = named and clause.verb.lower in MILESTONES and clause.verb.child("dobj") is not None
    if total(rest, dates) + bool(dates) + news < 0.5 or not any(map(weight, about)):
        return False
    is_exactly_put = bool(dates) or any(is_exact(word) or word.tag == "CD" for word in rest)
    is_of_work = any(word.lower in WORK or word.lower in ("must", "our") for word in clause.words)
    if clause.past or clause.verb.tag == "VBG":
        return document or named or (is_exactly_put and is_of_work)
    return document or named or is_exactly_put or is_of_work or _says_where(clause)


def is_ownerless(clause: Clause, message: str) -> bool:
    """In talk of the speaker's own affairs, "wifi keeps dropping" has lost its "my"."""
    about = clause.subject.subtree()
    if about[0].lower in ("a", "an"):  # an example or a puzzle
        return True
    is_anchored = any(w.lower in ("our", "the") or w.text[0].isupper() for w in about)
    if is_anchored or not about[0].start:
        return False
    return (
        message.endswith(", ", 0, about[0].start) or PERSONAL.search(message, 0, REACH) is not None
    )


def _says_where(clause: Clause) -> bool:
    """As in "The spare key is under the mat"."""
    is_placed = any(word.lower in PLACES for word in clause.verb.having("prep"))
    return is_placed and sum(word.lower == "the" for word in clause.words) == 2
