"""Judges whether a clause says something that is still worth knowing next month."""

import re
from collections.abc import Collection

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.lexicon import (
    LIGHT_VERBS,
    MOODS,
    PEOPLE,
    SINGULAR,
    UNASSERTING,
    VAGUE_NOUNS,
    WORK,
)
from memhouse_extraction.local.tree import Word

UNSURE = listed("would could might may should 'd d maybe perhaps probably hopefully possibly")
PASSING = re.compile(
    r"\b(?:right now|at the moment|for now|brb|on my way|be (?:right )?back|running late"
    r"|in (?:a|an|a few|\d+|five|ten) (?:min(?:ute)?s?|sec(?:ond)?s?|hours?|bit|moment)"
    r"|(?:grab\w*|having|had|out for|going (?:to|for)|at|eating) (?:some |a )?(?:lunch|coffee|breakfast|bed)$"
    r"|on a call$|in a meeting$|off to|no matter|looking forward|ai n|got ta|later$)\b"
)
REQUESTS = verbs("need want wan")
REQUESTED = nouns("function script summary list query regex recipe explanation suggestion hand")
PURSUITS = listed("keen good bad scared proud inspired motivated excited determined")
ASPIRATIONS = nouns("goal dream plan passion")
MILESTONES = listed(
    """married divorced retired graduated resigned quit lost adopted joined bought sold started
    used moved born fired promoted hired became studied won opened"""
)


def is_asserted(clause: Clause) -> bool:
    """False for a guess, a wish, a report of speech, a request or a passing state."""
    verb, lowered = clause.verb, [word.lower for word in clause.words]
    if any(w.lower in UNSURE and w.text != "May" and _in_main(w, clause) for w in clause.words):
        return False
    if PASSING.search(" ".join(lowered)) or lowered.count('"') > 2 or _quotes_speech(clause):
        return False
    if verb.lower in UNASSERTING:
        return _is_plain_use(clause)
    if verb.lower in REQUESTS and not REQUESTED.isdisjoint(lowered):
        return False
    state = verb.child("acomp")
    if state and state.lower in MOODS:
        return (
            state.lower in PURSUITS and not clause.past and state.child("prep", "xcomp") is not None
        )
    return not (verb.tag == "VBN" and verb.lower in MOODS - {"moved", "lost", "done"})


def is_substantial(clause: Clause, *, dates: Collection[Word]) -> bool:
    """Whether a claim about a person names enough in particular."""
    subject, verb = clause.subject, clause.verb
    about = subject.subtree()
    said = _total([word for word in clause.words if word not in about], dates)
    if subject.lower in ("i", "we") or any(word.lower == "i" for word in subject.having("conj")):
        return said + 0.5 * bool(dates) >= _threshold(clause, bool(dates))
    if subject.lower in VAGUE_NOUNS - ASPIRATIONS:
        return any(word.lower.startswith("favo") for word in about) and said >= 1
    if subject.dep != "csubj" and (subject.is_name or subject.child("poss")):
        return said + bool(dates) >= 1
    # "Painting helps me relax" is a lasting taste, if it is clear what does the helping.
    moves_me = verb.tag in ("VBZ", "VBP") or clause.perfect
    return _total(about, dates) >= 1 and said >= (0 if moves_me and _is_pursuit(subject) else 1)


def _is_pursuit(subject: Word) -> bool:
    return subject.child("det") is None and (subject.dep != "csubj" or weight(subject) > 0)


def _threshold(clause: Clause, dated: bool) -> float:
    """A habit needs one plain word. What happened once, or may yet, needs more to be of use."""
    verb = clause.verb
    needed = 1.0
    if clause.past and verb.lower not in MILESTONES:
        needed += 0.5
    elif verb.tag == "VBG" or clause.finite.tag == "MD":
        needed += 0.25 if verb.lower not in ("going", "gon") and clause.finite.tag != "MD" else 0.5
    if clause.finite.lower in ("can", "ca") and len(clause.words) <= 5:
        needed = 1
    if clause.subject.lower == "we" and clause.past and not dated:
        needed += 0.75
    hollow = any(
        word.lower in VAGUE_NOUNS and not weight(word) for word in verb.having("dobj", "attr")
    )
    return needed + 0.25 * hollow


def is_specific(clause: Clause, *, dates: Collection[Word], document: bool) -> bool:
    """Whether a claim about no participant is a fact of the workplace, and not a platitude."""
    subject = clause.subject
    if (
        subject.tag in ("PRP", "EX")
        or subject.dep == "csubj"
        or subject.lower in VAGUE_NOUNS - {"plan"}
    ):
        return False
    about = subject.subtree()
    rest = [word for word in clause.words if word not in about]
    if _total(rest, dates) + bool(dates) < 1:
        return False
    named = any(word.is_name or word.text.startswith("`") for word in about)
    at_work = any(word.lower in WORK for word in about)
    exact = bool(dates) or any(w.is_name or w.tag == "CD" or "`" in w.text for w in rest)
    if document or named:
        return True
    if clause.past or clause.verb.tag == "VBG":
        return at_work and exact
    workaday = clause.verb.tag == "VBZ" and any(word.lower in WORK for word in rest)
    return at_work or exact or workaday or any(w.lower in ("must", "our") for w in clause.words)


def _total(words: list[Word], dates: Collection[Word]) -> float:
    return sum(weight(word) for word in words if word not in dates)


def weight(word: Word) -> float:
    """How much a word narrows down what is meant: 1 for an ordinary noun."""
    if word.is_name or word.text.startswith("`") or any(map(str.isdigit, word.text)):
        return 1.5
    if word.is_noun:
        return _noun_weight(word)
    if word.is_verb and word.dep not in ("aux", "auxpass"):
        if word.lower in LIGHT_VERBS or word.lower in MOODS:
            return 0
        if word.tag == "VBG" and word.dep in ("xcomp", "pcomp", "csubj", "conj"):
            return 1
        return 0.5 if word.child("dobj", "prep", "prt", "acomp", "ccomp", "xcomp") else 1
    if word.tag.startswith("JJ") or word.dep == "acomp":
        return 0 if word.lower in MOODS else 0.25 if word.dep == "amod" else 1
    if word.lower in ("remotely", "alone", "abroad", "part-time", "full-time"):
        return 1
    return 1 if word.tag in ("CD", "ADD", "FW") and word.lower != "one" else 0


def _noun_weight(noun: Word) -> float:
    if noun.lower in VAGUE_NOUNS:
        liked = noun.head is not None and noun.head.lower.startswith("prefer")
        return 1 if liked else 0.5 if noun.child("compound") else 0
    before = [child.lower for child in noun.children if child.index < noun.index]
    # A bare "the book" points back at something that the statement does not hold.
    if before == ["the"] and not noun.child("prep", "relcl", "appos"):
        return 0.5
    return 0.5 if noun.lower in PEOPLE and noun.dep not in ("dobj", "attr") else 1


def _in_main(word: Word, clause: Clause) -> bool:
    return word.head is clause.verb or word.tag != "MD"


def _quotes_speech(clause: Clause) -> bool:
    """A quoted title is fine; a quoted clause is somebody's words."""
    marks = [word.index for word in clause.words if word.text in '"“”']
    if not marks:
        return False
    quoted = [word for word in clause.words if marks[0] < word.index < marks[-1]]
    return len(marks) % 2 == 1 or clause.verb in quoted or any(w.lower in SINGULAR for w in quoted)


def _is_plain_use(clause: Clause) -> bool:
    """Seeing a band and thinking of moving are facts, unlike seeing or thinking that."""
    verb = clause.verb
    if verb.child("ccomp"):
        return False
    if verb.lower == "thinking":
        return verb.child("prep") is not None
    return verb.lower in ("saw", "see", "seen", "seeing") and verb.child("dobj") is not None
