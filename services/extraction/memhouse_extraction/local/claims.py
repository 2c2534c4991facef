"""Turns one clause into a candidate, if it can be made to stand alone and is worth keeping."""

from dataclasses import dataclass

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.local.assertion import is_asserted
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.durability import is_substantial
from memhouse_extraction.local.grammar import is_well_formed, without_run_on
from memhouse_extraction.local.kinds import kind
from memhouse_extraction.local.persons import Attribution, attribute
from memhouse_extraction.local.prose import prose, without_own_name
from memhouse_extraction.local.sensitivity import topic_sensitivity
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.strength import STRONG, strength
from memhouse_extraction.local.timing import Timing, timing
from memhouse_extraction.local.trimming import indefinites, surroundings, trimmed
from memhouse_extraction.local.workplace import is_specific
from memhouse_extraction.window import Window


@dataclass(frozen=True, slots=True)
class Claim:
    """A candidate made from one clause, and how much it is worth keeping."""

    candidate: Candidate
    strength: float


def claim(clause: Clause, sentence: Sentence, window: Window) -> Claim | None:
    anchor = window.anchor
    when = timing(clause, sentence, anchor.at)
    if when is None:
        return None
    edits = when.edits | indefinites(clause, when.edits) | surroundings(clause)
    standing = trimmed(clause, when.edits, edits)
    if standing is None or not is_asserted(standing):
        return None
    clause = without_run_on(standing)
    if not is_well_formed(clause):
        return None
    who = attribute(clause, window)
    if who is None or not _is_worth_keeping(clause, who, when, window):
        return None
    statement = prose(clause, who.edits | edits)
    if who.subject and not (statement := without_own_name(statement, who.subject.name or "")):
        return None
    by_topic = topic_sensitivity(statement, clause, who)
    candidate = Candidate(
        statement=statement,
        span=anchor.text[min(w.start for w in clause.words) : max(w.end for w in clause.words)],
        source_ids=[anchor.alias],
        subject=who.subject.key if who.subject else None,
        kind=kind(clause, when, anchor.at, who.subject),
        confidence="implied"
        if when.began or clause.subject.start == clause.subject.end
        else "stated",
        sensitivity=by_topic,
        target="peer" if who.subject else "scope",
        relevant_from=when.start.isoformat() if when.start else None,
        relevant_until=when.end.isoformat() if when.end else None,
    )
    # A fact of the scope has met the workplace's test, which asks for an anchor already,
    # and one on a sensitive topic, such as an allergy, matters however it is put.
    anchored = not (who.subject or who.team) or by_topic != "internal"
    score = strength(clause, when.edits)
    return Claim(candidate, max(score, STRONG) if anchored else score)


def _is_worth_keeping(clause: Clause, who: Attribution, when: Timing, window: Window) -> bool:
    if who.subject or who.team:
        return is_substantial(clause, when.edits)
    document = window.anchor.speaker is None
    return is_specific(clause, when.edits, document=document)
