"""Spots clauses that were cut or parsed wrongly, and would come out as broken English."""

from itertools import pairwise

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.tree import FINITE, SUBJECTS, Word

UNFINISHED = listed("a an the my our and but or because than very")
SELF = listed("i me we us")


def is_well_formed(clause: Clause) -> bool:
    words = clause.words
    if words[-1].text in UNFINISHED:
        return False
    if sum(word.text == "(" for word in words) != sum(word.text == ")" for word in words):
        return False
    # "For me I get lost" would repeat the name twice running.
    if any(one.lower in SELF and other.lower in SELF for one, other in pairwise(words)):
        return False
    return not _has_stray_subject(clause) and not _is_cut_short(clause)


def _has_stray_subject(clause: Clause) -> bool:
    """Two subjects for one verb mean that a phrase was attached in the wrong place."""
    subjects = [word for word in clause.verb.having(*SUBJECTS) if word in clause.words]
    if len(subjects) < 2 or subjects[-1].lower not in SELF:
        return False
    return not any(w.lower == "and" and w.index == subjects[-1].index - 1 for w in clause.words)


def _is_cut_short(clause: Clause) -> bool:
    """As in "I love the way", which lost the clause that gave it meaning."""
    return any(
        word.lower in ("way", "reason", "fact", "same")
        and any(part not in clause.words for part in word.having("relcl", "acl"))
        for word in clause.words
    )


def without_run_on(clause: Clause) -> Clause:
    """Cut a second statement that a comma alone joins on: "We sat in the park, played cards"."""
    words = clause.words
    for position, (comma, opener) in enumerate(pairwise(words)):
        if comma.text == "," and comma.index > clause.verb.index and _starts_anew(opener, clause):
            in_a_list = any(w.dep == "cc" and w.head is opener for w in words[position:])
            if not in_a_list and opener.child("conj") not in words:
                return Clause(clause.verb, clause.subject, clause.auxiliaries, words[:position])
    return clause


def _starts_anew(word: Word, clause: Clause) -> bool:
    if word.lower == "yet":
        return word is clause.words[-1] and not clause.negated
    if word.lower == "it":
        return word.dep == "nsubj"
    return clause.past and word.tag in FINITE and word.dep in ("conj", "dep", "advcl")
