"""Which kind of knowledge a clause is."""

from datetime import datetime

from memhouse_extraction.candidate import Kind
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import LIKING, PEOPLE
from memhouse_extraction.local.timing import Timing

TASTES = LIKING | listed("want wants favorite favourite preferred fan passionate interested rather")
ABILITY = listed("speak speaks know knows play plays can ca fluent skilled certified good")
INTENT = listed("will 'll wo gon plan plans planning intend intends considering thinking")
TIES = PEOPLE | listed("married engaged reports report")


def kind(clause: Clause, timing: Timing, at: datetime) -> Kind:
    verb = clause.verb
    core = [verb, clause.subject, *clause.auxiliaries, *verb.having("attr", "acomp", "advmod")]
    lowered = {word.lower for word in [*core, *clause.subject.having("amod")]}
    going_to = (
        verb.lower in ("going", "want", "wants", "wanna", "hope", "hoping")
        and verb.child("xcomp") is not None
    )
    if timing.began or (clause.past and verb.lower != "used"):
        return "event"
    intended = any(word.lower in INTENT for word in (verb, *clause.auxiliaries))
    intended |= clause.subject.lower in ("plan", "goal") and verb.child("xcomp") is not None
    if going_to or intended or (timing.start and timing.start > at):
        return "plan"
    if lowered & TASTES or (clause.negated and verb.lower in ("stand", "mind")):
        return "preference"
    if lowered & ABILITY and verb.lower not in ("eat", "drink", "have"):
        return "skill"
    return "relation" if (lowered | {w.lower for w in verb.having("dobj")}) & TIES else "fact"
