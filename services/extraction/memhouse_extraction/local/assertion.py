"""Tells a claim from a guess, a wish or a report of speech."""

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.lexicon import SINGULAR, UNASSERTING
from memhouse_extraction.validation.words import listed

UNSURE = listed("would could might may 'd d maybe perhaps probably hopefully possibly ideally")
INTENTIONS = listed("hope hoping thinking agreed")
PERCEPTIONS = listed("saw see seen seeing heard")


def is_asserted(clause: Clause) -> bool:
    if _is_unsure(clause) or _quotes_speech(clause):
        return False
    if clause.finite.tag == "MD" and any(word.lower in ("when", "once") for word in clause.words):
        return False
    if clause.finite.lower == "should" and clause.subject.lower in ("i", "we"):
        return False
    return clause.verb.lower not in UNASSERTING or _is_plain_use(clause)


def _is_unsure(clause: Clause) -> bool:
    wished = clause.verb.lower in ("love", "like") and clause.verb.child("xcomp") is not None
    wished |= clause.verb.lower == "prefer" or any(
        word.lower in ("rather", "sooner") for word in clause.words[:4]
    )
    return any(
        word.lower in UNSURE
        and word.tag != "NNP"
        and (word.tag != "MD" or (word in clause.auxiliaries and not wished))
        for word in clause.words
    )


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
    if verb.lower in INTENTIONS:
        return verb.child("xcomp") is not None or (verb.tag == "VBG" and bool(verb.child("prep")))
    return verb.lower in PERCEPTIONS and verb.child("dobj") is not None
