"""Past events that a sentence takes for granted: "since I lost my job", "a trip we took"."""

from collections.abc import Iterator
from dataclasses import replace

from memhouse_extraction.local.clauses import Clause, clause_of
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import REPORTING
from memhouse_extraction.local.tree import Word

FACTIVE = listed("since after because when")
STRESSING = listed("especially ever right just shortly soon even")
OWN = listed("i we my")
UNREAL = REPORTING | listed("wish dreamt dreamed would 'd could might not n't")


def presupposed(words: list[Word]) -> Iterator[Clause]:
    if any(word.lower in UNREAL for word in words):
        return
    for verb in words:
        subject = verb.child("nsubj")
        if _is_professed(verb, words) and (clause := clause_of(verb)):
            yield replace(clause, words=tuple(w for w in clause.words if w.index >= verb.index - 1))
        if verb.tag != "VBD" or subject is None or subject.subtree()[0].lower not in OWN:
            continue
        mark, second, *_ = verb.subtree()
        stress = mark if mark.lower in STRESSING else None
        mark = second if stress else mark
        if verb.dep == "advcl" and mark.lower in FACTIVE:
            told = mark.lower != "when" or verb.lower not in ("was", "were")
            if told and (clause := clause_of(verb)):
                yield clause.without(mark).without(stress or mark)
        elif verb.dep == "relcl" and (clause := _with_its_object(verb, subject)):
            yield clause


def _is_professed(verb: Word, words: list[Word]) -> bool:
    """The taste in "That shows how much I love sailing"."""
    lead = [word.lower for word in words[max(0, verb.index - 3) : verb.index]]
    return verb.lower in ("love", "enjoy") and lead == ["how", "much", "i"]


def _with_its_object(verb: Word, subject: Word) -> Clause | None:
    """Put the noun that a relative clause describes back after its verb."""
    noun, clause = verb.head, clause_of(verb)
    if noun is None or clause is None or not noun.is_noun:
        return None
    joint = next((w for w in verb.having("dobj") if w.lower == "that" and w.tag == "WDT"), None)
    described = [word for word in noun.subtree() if word.index < verb.subtree()[0].index]
    if not described or subject.index != described[-1].index + 1 + bool(joint):
        return None
    if joint:
        clause = clause.without(joint)
    stranded = any(not word.children for word in verb.having("prep"))
    if (
        stranded
        or verb.child("dobj", "xcomp", "ccomp", "acomp", "attr") is not joint
        or verb.lower in ("had", "got")
    ):
        return None
    after = clause.words.index(verb) + 1
    words = (*clause.words[:after], *described, *clause.words[after:])
    return Clause(verb, subject, clause.auxiliaries, words)
