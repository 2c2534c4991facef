"""Past events that a sentence takes for granted: "since I lost my job", "a trip we took"."""

from collections.abc import Iterator

from memhouse_extraction.local.clauses import Clause, clause_of
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import REPORTING
from memhouse_extraction.local.tree import Word

FACTIVE = listed("since after because when")
UNREAL = REPORTING | listed("wish dreamt dreamed would 'd could might not n't")


def presupposed(words: list[Word]) -> Iterator[Clause]:
    if any(word.lower in UNREAL for word in words):
        return
    for verb in words:
        subject = verb.child("nsubj")
        if verb.tag != "VBD" or subject is None or subject.lower not in ("i", "we"):
            continue
        mark = verb.child("mark")
        if verb.dep == "advcl" and mark and mark.lower in FACTIVE:
            if clause := clause_of(verb):
                yield clause
        elif verb.dep == "relcl" and (clause := _with_its_object(verb, subject)):
            yield clause


def _with_its_object(verb: Word, subject: Word) -> Clause | None:
    """Put the noun that a relative clause describes back after its verb."""
    noun, clause = verb.head, clause_of(verb)
    if noun is None or clause is None or not noun.is_noun or subject.index != noun.index + 1:
        return None
    stranded = any(not word.children for word in verb.having("prep"))
    if (
        stranded
        or verb.child("dobj", "xcomp", "ccomp", "acomp", "attr")
        or verb.lower in ("had", "got")
    ):
        return None
    described = [word for word in noun.subtree() if word.index <= noun.index]
    after = clause.words.index(verb) + 1
    words = (*clause.words[:after], *described, *clause.words[after:])
    return Clause(verb, subject, clause.auxiliaries, words)
