"""Which kind of knowledge a clause is."""

from datetime import datetime

from memhouse_extraction.candidate import Kind
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.lexicon import LIKING, PEOPLE
from memhouse_extraction.local.timing import Timing
from memhouse_extraction.validation.words import listed
from memhouse_extraction.window import Peer

TASTES = LIKING | listed("want wants favorite favourite preferred fan passionate interested rather")
ABILITY = listed("speak speaks know knows play plays can ca fluent skilled certified good")
INTENT = listed("will 'll wo gon plan plans planning intend intends considering thinking")
AIMS = listed("going want wants wanna hope hoping")
TIES = PEOPLE | listed("married engaged reports report")


def kind(clause: Clause, timing: Timing, at: datetime, about: Peer | None) -> Kind:
    verb = clause.verb
    core = [verb, clause.subject, *clause.auxiliaries, *verb.having("attr", "acomp", "advmod")]
    lowered = {word.lower for word in [*core, *clause.subject.having("amod")]}
    going_to = verb.lower in AIMS and verb.child("xcomp") is not None
    if timing.began or (clause.past and verb.lower != "used"):
        return "event"
    intended = any(word.lower in INTENT for word in (verb, *clause.auxiliaries))
    intended |= clause.subject.lower in ("plan", "goal") and verb.child("xcomp") is not None
    if going_to or intended or (timing.start and timing.start > at):
        return "plan"
    lowered |= {deed.lower for deed in verb.having("xcomp") if verb.lower == "tend"} & LIKING
    if lowered & TASTES and not _is_anothers_taste(clause, about):
        return "preference"
    if lowered & ABILITY and verb.lower not in ("eat", "drink", "have"):
        return "skill"
    return "relation" if (lowered | {w.lower for w in verb.having("dobj")}) & TIES else "fact"


def _is_anothers_taste(clause: Clause, about: Peer | None) -> bool:
    """ "My wife loves sushi" is filed under its speaker, but is no preference of theirs."""
    holder = clause.subject
    if holder.lower in ("i", "we") or holder.lower in TASTES:
        return False
    if about is None:
        return holder.is_name or holder.lower in PEOPLE
    is_named = holder.lower in (about.name or "").lower().split()
    return not is_named and (clause.verb.lower in TASTES or holder.lower in PEOPLE)
