"""Labels a claim: a document's by its topic, a conversation's as personal unless it is work."""

from memhouse_extraction.candidate import Sensitivity
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.impersonal import is_about_person, is_workplace_fact
from memhouse_extraction.local.lexicon import PEOPLE, ROLES
from memhouse_extraction.local.persons import Attribution
from memhouse_extraction.local.team_work import is_team_work
from memhouse_extraction.sensitive_topics import PRIVATE_MATTER, SENSITIVE_TOPIC, has_secret


def topic_sensitivity(statement: str, clause: Clause, who: Attribution) -> Sensitivity:
    """A policy on sick leave or salaries is nobody's private life, so it stays internal."""
    if has_secret(statement):
        return "restricted"
    person = who.subject or any(w.tag == "NNP" or w.lower in PEOPLE | ROLES for w in clause.words)
    return "personal" if person and SENSITIVE_TOPIC.search(statement) else "internal"


def conversation_sensitivity(statement: str, clause: Clause, who: Attribution) -> Sensitivity:
    """For a statement that its topic leaves internal. It stays so only on evidence of work."""
    private_matter = PRIVATE_MATTER.search(statement) is not None
    if who.subject or is_about_person(clause):
        work = not private_matter and is_team_work(clause)
    else:
        work = is_workplace_fact(clause, private_matter=private_matter)
    return "internal" if work else "personal"
