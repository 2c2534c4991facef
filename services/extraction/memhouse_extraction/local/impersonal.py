"""Tells a clause about a person from one about a thing, and a thing of work from a private one."""

import re

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed, nouns
from memhouse_extraction.local.lexicon import HOUSEHOLD, PEOPLE, ROLES, SINGULAR
from memhouse_extraction.local.tree import Word
from memhouse_extraction.local.work_vocabulary import (
    ADOPTING_VERBS,
    EVERYDAY_NOUNS,
    JOB_TITLES,
    ROUTINE_VERBS,
    RULE_NOUNS,
    TIMES,
    WORK_NOUNS,
)

PRONOUNS = SINGULAR | listed(
    """we us he him his she her they someone somebody everyone everybody nobody anyone who"""
)
PERSON_NOUNS = (
    PEOPLE
    | ROLES
    | JOB_TITLES
    | nouns(
        """team staff employee client customer person people guy girl boy man men woman women lady
        teammate trainee apprentice temp nurse doctor teacher student pupil chef driver rep"""
    )
)
OCCUPATION = re.compile(r"\w{3,}(?:er|or|ist|ian|ant|ee|man)")
THINGS = (WORK_NOUNS | EVERYDAY_NOUNS | RULE_NOUNS) - PERSON_NOUNS
# After these, a name is a place or a product: "runs on Heroku".
PLACING = listed("in on into at via through")


def is_about_person(clause: Clause) -> bool:
    """A subject that could be a name counts as a person: the parser cannot tell Dana from Redis."""
    subject = clause.subject
    bare = subject.tag != "NNS" and not subject.child("det", "poss", "compound", "amod", "nummod")
    unknown = subject.lower not in THINGS and subject.tag != "EX"
    if unknown and (subject.is_name or bare or OCCUPATION.fullmatch(subject.lower)):
        return True
    return any(_is_person(word, clause) for word in clause.words)


def _is_person(word: Word, clause: Clause) -> bool:
    if word.lower in PRONOUNS:
        return word.text != "US"
    if word.lower in THINGS or word.lower in TIMES or word.dep in ("compound", "amod", "nmod"):
        return False
    if word.lower in PERSON_NOUNS:
        # "Managers approve expenses" and "Refunds need a manager" mean nobody in particular.
        anybody = _is_generic(word) or (word is not clause.subject and _is_rule(clause))
        return word.is_noun and not (anybody and _is_present(clause))
    if word.dep == "poss":
        return word.is_noun
    placed = word.head is not None and word.head.lower in PLACING
    used = clause.verb.lower in ADOPTING_VERBS and clause.subject.lower in THINGS
    return word.is_name and not (placed or used)


def is_workplace_fact(clause: Clause, *, private_matter: bool) -> bool:
    """False for "Current PB is 3:52": it names nobody, but nothing places it at work."""
    things = {word.lower for word in clause.words if word is not clause.verb}
    about = {word.lower for word in clause.subject.subtree()}
    at_work = not things.isdisjoint(WORK_NOUNS)
    if _is_present(clause) and clause.subject.lower in RULE_NOUNS and _is_rule(clause):
        return True
    if private_matter or not about.isdisjoint(HOUSEHOLD):
        return at_work and _is_rule(clause)
    if at_work:
        return True
    if len(things & EVERYDAY_NOUNS) > 1 and clause.subject.lower in EVERYDAY_NOUNS:
        return _is_present(clause)
    if "our" in things or not _is_present(clause):
        return False
    routine = clause.verb.lower in ROUTINE_VERBS or _is_obligation(clause)
    acts = clause.verb.lower not in ("is", "are") and clause.verb.tag != "VBG"
    return routine or (not about.isdisjoint(EVERYDAY_NOUNS) and (acts or _is_rule(clause)))


def _is_rule(clause: Clause) -> bool:
    """Whether it holds in general, and so tells of no one case."""
    subject = clause.subject
    policy = subject.lower in RULE_NOUNS - {"leave"} or clause.verb.lower.startswith("requir")
    return _is_present(clause) and (policy or _is_generic(subject) or _is_obligation(clause))


def _is_generic(noun: Word) -> bool:
    if any(word.lower in ("all", "any", "each", "every") for word in noun.having("det")):
        return True
    return (noun.tag == "NNS" or noun.lower == "staff") and not noun.child("det", "poss", "nummod")


def _is_obligation(clause: Clause) -> bool:
    has_to = clause.verb.lower in ("has", "have") and clause.verb.child("xcomp") is not None
    return has_to or clause.finite.lower == "must"


def _is_present(clause: Clause) -> bool:
    return not (clause.past or clause.perfect or clause.verb.tag == "VBG")
