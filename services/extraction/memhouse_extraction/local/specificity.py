"""Weighs how much a claim narrows things down. One ordinary noun weighs 1."""

import re
from collections.abc import Collection, Iterable

from memhouse_extraction.local.inflection import nouns
from memhouse_extraction.local.lexicon import LIGHT_VERBS, MOODS, PEOPLE, VAGUE_NOUNS, WORK
from memhouse_extraction.local.tree import AUXILIARIES, Word
from memhouse_extraction.validation.words import listed

# "The beach" needs no introduction, unlike "the book".
FAMILIAR = nouns(
    """beach gym park mountain wood forest sea coast library museum zoo bus train tram subway
    metro piano guitar violin drum cello flute army navy military office dentist outdoors
    countryside ocean lake river pool sunset sunrise theatre theater cinema movie hospital
    shelter market farm"""
)
RECURRENCES = listed(
    """mondays tuesdays wednesdays thursdays fridays saturdays sundays weekends weekdays mornings
    afternoons evenings nights daily weekly monthly nightly"""
)
SCHEDULES = listed("first last work working office support opening business fiscal response")
EXACT_MARK = re.compile(r"[`/@\d]")
COMPLEMENTS = ("dobj", "prep", "prt", "acomp", "ccomp", "xcomp")


def total(words: Iterable[Word], dates: Collection[Word] = ()) -> float:
    return sum(weight(word) for word in words if word not in dates)


def is_exact(word: Word) -> bool:
    """A name, a number or a piece of code."""
    return word.is_name or EXACT_MARK.search(word.text) is not None


def is_vague(subject: Word) -> bool:
    """True of "the time" and "my day", and not of "support hours" or "my last day"."""
    qualifiers = {word.lower for word in subject.having("amod", "compound")}
    if subject.lower in ("hours", "day", "days", "year", "time"):
        return qualifiers.isdisjoint(SCHEDULES)
    return subject.lower in VAGUE_NOUNS and qualifiers.isdisjoint(WORK)


def weight(word: Word) -> float:
    if is_exact(word):
        return 1.5
    if word.is_noun:
        return _noun_weight(word)
    if word.is_verb and word.dep not in AUXILIARIES:
        return _verb_weight(word)
    if word.tag.startswith("JJ") or word.dep == "acomp":
        return 0 if word.lower in MOODS else 0.25 if word.dep == "amod" else 1
    return 1 if word.tag in ("CD", "ADD", "FW") and word.lower != "one" else 0


def _verb_weight(verb: Word) -> float:
    if verb.lower in LIGHT_VERBS or verb.lower in MOODS:
        return 0
    if verb.tag == "VBG" and verb.dep in ("xcomp", "pcomp", "csubj", "dobj"):
        return 1
    return 0.5 if verb.child(*COMPLEMENTS) else 1


def _noun_weight(noun: Word) -> float:
    if noun.lower in VAGUE_NOUNS:
        if noun.dep == "nsubj" and not is_vague(noun):
            return 1
        return 0.5 if noun.child("compound") else 0
    if noun.lower in FAMILIAR:
        return 1
    before = [child.lower for child in noun.children if child.index < noun.index]
    # A bare "the book" points back at something that the statement does not hold.
    if before == ["the"] and not noun.child("prep", "relcl", "appos"):
        return 0.5
    return 0.5 if noun.lower in PEOPLE and noun.dep not in ("dobj", "attr", "conj") else 1
