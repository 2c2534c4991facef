"""Spots words that only make sense beside the rest of the conversation."""

from collections.abc import Collection

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import LIKING, PEOPLE, VAGUE_NOUNS
from memhouse_extraction.local.tree import Word

NEVER_RESOLVED = listed(
    """you your yours yourself u ur ya y' y'all this these those here such same mine ours theirs
    hers similar latter former above below attached following"""
)
THINGS = listed("it its itself")
GROUPS = listed("they them their themselves 'em em")
PERSONS = listed("he him his she her himself herself")
STAND_INS = listed("one ones some both either another few any all others")


def dangling(clause: Clause, resolved: Collection[Word]) -> list[Word]:
    return [word for word in clause.words if word not in resolved and _dangles(word, clause)]


def _dangles(word: Word, clause: Clause) -> bool:
    if word.lower in THINGS | GROUPS | PERSONS:
        return word.text != "IT" and not _is_placeholder(word, clause) and _is_unbound(word, clause)
    if word.lower == "those" and word.child("relcl", "prep"):
        return False
    if word.lower in NEVER_RESOLVED:
        return word.lower not in ("above", "below", "following") or not word.children
    if word.lower == "that":
        return word.tag == "DT" and not (word.head and word.head.dep == "relcl")
    if word.lower == "there":
        return word.tag != "EX"
    if word.lower == "one" and any(above.dep == "relcl" for above in word.ancestors()):
        return False  # "a home for cats that need one"
    stands_in = word.dep in ("nsubj", "dobj", "pobj", "attr", "conj", "appos")
    return word.lower in STAND_INS and stands_in and not word.child("prep")


def _is_placeholder(word: Word, clause: Clause) -> bool:
    """The "it" of "I hate it when meetings run late" stands for what follows."""
    after = [other.lower for other in clause.words if other.index == word.index + 1]
    return word.head is clause.verb and clause.verb.lower in LIKING and after == ["when"]


def _is_unbound(word: Word, clause: Clause) -> bool:
    earlier = [
        other
        for other in clause.words
        if other.index < word.index and other.is_noun and other.dep not in ("compound", "npadvmod")
    ]
    if word.lower in PERSONS:
        return not any(other.lower in PEOPLE or other.is_name for other in earlier)
    if word.lower in GROUPS:
        owns = word.lower == "their" and clause.subject.is_name and len(earlier) == 1
        return not owns and not any(other.tag in ("NNS", "NNPS") for other in earlier)
    # Within one verb's reach, "it" cannot mean another of that verb's nouns.
    verb = _verb_of(word)
    if verb and verb.dep in ("ccomp", "conj", "relcl", "parataxis") and word.dep == "nsubj":
        return True
    return not any(
        other.tag in ("NN", "NNP")
        and other.lower not in VAGUE_NOUNS | PEOPLE
        and (word.lower != "it" or _verb_of(other) is not verb)
        for other in earlier
    )


def _verb_of(word: Word) -> Word | None:
    return next((above for above in word.ancestors() if above.is_verb), None)
