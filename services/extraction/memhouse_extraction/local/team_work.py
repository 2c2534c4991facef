"""Decides whether a clause about a person is plainly the team's work.

It needs a predicate of work, and every other word accounted for. So "Dana reviews the code badly"
fails on "badly", with no list of insults.
"""

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.tree import AUXILIARIES, Word
from memhouse_extraction.local.work_vocabulary import (
    ADOPTING_VERBS,
    DECISION_VERBS,
    DUTY_VERBS,
    EVERYDAY_NOUNS,
    FAULTS,
    JOB_TITLES,
    NEUTRAL,
    SHIPPING_VERBS,
    TASK_VERBS,
    TIMES,
    WORK_NOUNS,
)

BE = listed("am 'm m is 's are 're was were be been")
PHRASAL_DUTIES = {"after": verbs("look"), "over": verbs("take took taken"), "off": verbs("sign")}
ON_DUTY = ("on call ", "on-call ", "on duty ")
IN_CHARGE = ("in charge of ", "responsible for ")
REPAIRING = verbs("fix handle manage lead led coordinate track monitor")
# "A project" or "a company" need not be this team's.
UNSPECIFIC = nouns("project team company")
MOVING = verbs("move switch")
GRAMMAR_TAGS = listed("DT IN TO CC CD POS RP PRP PRP$ HYPH , . : -LRB- -RRB- $")
# Grammar words that carry a reason, a comparison or a reproach.
LOADED = listed(
    """because despite although though unless than without against behind under like about except
    but until myself himself herself should could would might"""
)
NOUNS = WORK_NOUNS | EVERYDAY_NOUNS | JOB_TITLES
KNOWN = NOUNS | TIMES | NEUTRAL


def is_team_work(clause: Clause) -> bool:
    team = clause.subject.lower in ("we", "team") or clause.subject.lower in WORK_NOUNS
    if not team and _may_blame(clause):
        return False
    told = [word for word in clause.words if word not in _person(clause)]
    on_duty = _is_on_duty(clause)
    duty = on_duty or _has_duty(clause)
    known_verbs = DUTY_VERBS | TASK_VERBS | (DECISION_VERBS if team else frozenset())
    if not (duty or clause.verb.lower in known_verbs or _says_role(clause, team=team)):
        return False
    ships = team and clause.verb.lower in SHIPPING_VERBS
    if not (on_duty or ships or _names_work(told, duty=duty, team=team)):
        return False
    return all(
        word is clause.verb
        or _is_known(word, known_verbs)
        or _is_name_of_work(word, clause, team=team)
        or ((duty or team) and _qualifies_work(word))
        for word in told
    )


def _person(clause: Clause) -> list[Word]:
    """The words that only say who: a name, a pronoun, or several of them."""
    subject = clause.subject
    if subject.lower in NOUNS or subject.child("poss"):
        return []
    return [word for word in subject.subtree() if word.is_name or word is subject]


def _predicate(clause: Clause) -> str:
    return "".join(f"{word.lower} " for word in clause.words if word.index > clause.verb.index)


def _is_on_duty(clause: Clause) -> bool:
    return clause.verb.lower in BE and _predicate(clause).startswith(ON_DUTY)


def _has_duty(clause: Clause) -> bool:
    verb, predicate = clause.verb.lower, _predicate(clause)
    if verb in BE:
        return predicate.startswith(IN_CHARGE)
    return verb in DUTY_VERBS or verb in PHRASAL_DUTIES.get(predicate.partition(" ")[0], ())


def _may_blame(clause: Clause) -> bool:
    faults = (word for word in clause.words if word.lower in FAULTS and word.dep != "compound")
    return clause.negated or (any(faults) and clause.verb.lower not in REPAIRING)


def _says_role(clause: Clause, *, team: bool) -> bool:
    """As in "Nadia is the release manager", or "Bram is on the platform team"."""
    verb = clause.verb
    if verb.lower not in BE:
        return False
    groups = (group for prep in verb.having("prep") for group in prep.having("pobj"))
    member = any(group.lower in ("team", "squad", "rota", "rotation") for group in groups)
    titled = any(word.lower in NOUNS for word in (clause.subject, *verb.having("attr")))
    return team or member or titled


def _names_work(words: list[Word], *, duty: bool, team: bool) -> bool:
    """Everyday nouns count only for a duty or a team, and never as somebody's own."""
    if any(word.lower == "my" and word.head and word.head.lower != "team" for word in words):
        return False
    found = [word for word in words if not word.is_verb or word.dep in ("pcomp", "compound")]
    indefinite = any(word.lower in ("a", "an", "some") for word in words)
    work = WORK_NOUNS & {word.lower for word in found}
    if work - UNSPECIFIC if indefinite else work:
        return True
    everyday = [word for word in found if word.lower in EVERYDAY_NOUNS - {"work"}]
    return not indefinite and (duty or team) and len(everyday) >= (1 if duty else 2)


def _is_known(word: Word, known_verbs: frozenset[str]) -> bool:
    if word.lower in LOADED:
        return False
    if word.tag in GRAMMAR_TAGS or word.dep in (*AUXILIARIES, "neg"):
        return True
    if word.is_verb and word.dep not in ("compound", "amod", "pobj", "dobj"):
        return word.lower in known_verbs or word.lower in WORK_NOUNS
    parts = word.lower.split("-")
    return word.text[0].isdigit() or word.lower in KNOWN or KNOWN.issuperset(parts)


def _is_name_of_work(word: Word, clause: Clause, *, team: bool) -> bool:
    """A name may be a medicine, a new employer or the one who was let go, so its place decides."""
    head, verb = word.head, clause.verb.lower
    if head is None or not (word.is_name or word.text.startswith(("`", "#"))):
        return False
    if word.dep in ("compound", "nmod", "conj") and head.is_name and head.lower not in NOUNS:
        return _is_name_of_work(head, clause, team=team)
    if word.dep in ("compound", "nmod"):
        employer = verb in MOVING or any(link.lower in ("at", "for") for link in word.ancestors())
        return head.lower in NOUNS and (team or not employer)
    if head.dep == "agent" or word.dep == "attr":
        return verb in DUTY_VERBS or clause.subject.lower in JOB_TITLES
    governing = next((link.lower for link in word.ancestors() if link.is_verb), verb)
    return team and governing in ADOPTING_VERBS


def _qualifies_work(word: Word) -> bool:
    """In "owns the ledger service", an unlisted noun only tells which service."""
    head = word.head
    if not word.is_noun or word.dep not in ("compound", "nmod") or head is None:
        return False
    if any(article.lower in ("a", "an") for article in head.having("det")):
        return False
    return head.lower in WORK_NOUNS or _qualifies_work(head)
