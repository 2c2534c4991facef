"""Spots words that only make sense beside the rest of the conversation."""

import re
from collections.abc import Collection
from datetime import datetime

from memhouse_dates import find_dates
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.lexicon import DECREES, PEOPLE, PETS, SURROUNDINGS, VAGUE_NOUNS
from memhouse_extraction.local.tree import Word
from memhouse_extraction.validation.words import listed

NEVER_RESOLVED = listed(
    """you your yours yourself u ur ya y' y'all this these those here such same mine ours theirs
    hers similar latter former above below attached following"""
)
ADDRESSEES = listed("you your yours yourself")
THINGS = listed("it its itself")
GROUPS = listed("they them their themselves 'em em")
PERSONS = listed("he him his she her himself herself")
OCCASIONS = listed(
    """event cause venture idea situation experience trip book movie film story pic picture photo
    place spot group game show series class course process area piece recipe song view"""
)
SET_PHRASE = re.compile(
    r"(?:these days|(?:love|like|hate) it when|one another(?: \S+)?|only one \w+"
    r"|with [^.]* [io]n it(?: \S+)?)$"
)
# "Cancelled the trip" outdates an earlier fact, which says what trip it was.
ENDING = listed("cancelled canceled quit left dropped ended stopped sold")
STAND_INS = listed("one ones more some both either another few any all others")


def is_self_contained(clause: Clause, dates: Collection[Word]) -> bool:
    """False if it leans on other words, or was cut short."""
    words = clause.words
    is_balanced = sum(word.text.count("(") - word.text.count(")") for word in words) == 0
    if words[-1].tag == "MD" or not is_balanced:
        return False
    return not any(
        _dangles(word, clause) and not _is_in_a_set_phrase(word, clause)
        for word in words
        if word not in dates
    )


def surely_leans_on_others(sentence: str, at: datetime) -> bool:
    """Whether its words alone show that it is not self-contained, which saves parsing it."""
    words = [word.rstrip(",") for word in sentence.lower().split()]
    if not ADDRESSEES.isdisjoint(words):
        return True
    if words[0] in ("this", "these", "those"):
        is_set_phrase = "days" in words or not SURROUNDINGS.isdisjoint(
            re.findall(r"\w+", sentence.lower())
        )
        return not is_set_phrase and not find_dates(sentence, at)
    return words[0] in (THINGS | GROUPS | PERSONS) - {"they"} and not sentence.startswith("IT")


def _is_in_a_set_phrase(word: Word, clause: Clause) -> bool:
    """ "This repo" is the scope itself, and "these days" points at nothing."""
    if word.lower == "same":  # "has lived in the same house since 1990"
        return clause.perfect
    if word.lower == "they" and word is clause.subject and clause.verb.lower in DECREES:
        return any(each.lower in ("me", "my") for each in clause.words[clause.verb.index :][:2])
    if word.lower == "this":
        return word.head is not None and word.head.lower in SURROUNDINGS
    so_far = " ".join(other.lower for other in clause.words[: word.index + 2])
    return word.lower in ("it", "these", "one", "another") and SET_PHRASE.search(so_far) is not None


def _dangles(word: Word, clause: Clause) -> bool:
    if word.lower in THINGS | GROUPS | PERSONS:
        return word.text != "IT" and _is_unbound(word, clause)
    if word.lower in NEVER_RESOLVED:
        return word.lower not in ("above", "below", "following") or not word.child("pobj", "dobj")
    if word.lower == "that":
        return word.tag == "DT" and not (word.head and word.head.dep == "relcl")
    if word.lower == "there":
        # The parser also takes "the food there was good" for "there was".
        return word.dep != "expl" or word.index > clause.subject.index
    if word.lower == "the":
        return _points_back(word) and clause.verb.lower not in ENDING
    stands_in = word.dep in ("nsubj", "dobj", "pobj", "attr", "conj", "appos")
    partitive = any(prep.lower in ("of", "in") for prep in word.having("prep"))
    return word.lower in STAND_INS and stands_in and not partitive


def _points_back(article: Word) -> bool:
    """A bare "the event" is one that the conversation has named, and the statement does not."""
    noun = article.head
    if noun is None or noun.lower not in OCCASIONS:
        return False
    return all(word is article or word.is_punctuation for word in noun.children)


def _is_unbound(word: Word, clause: Clause) -> bool:
    earlier = [
        other
        for other in clause.words
        if other.index < word.index and other.is_noun and other.dep not in ("compound", "npadvmod")
    ]
    if word.lower in PERSONS:
        # "Her" as an object cannot be the subject, nor a name that only spells the subject out.
        is_object = word.tag == "PRP" and word.dep != "nsubj" and not word.lower.endswith("self")
        meant = set(earlier) - set(clause.subject.subtree() if is_object else ())
        return not any(other.lower in PEOPLE | PETS or other.is_name for other in meant)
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
