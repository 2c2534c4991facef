"""Belief time, as pure rules: when a placed statement ages and expires, and what renews it."""

from dataclasses import replace
from datetime import datetime, timedelta

from memhouse_governance.gates.policy import Rule
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, State


def state_by_now(knowledge: Knowledge, now: datetime) -> State:
    """`governance.published_knowledge` gives reads the same."""
    if knowledge.state in PLACED and _has_passed(knowledge.expires_at, now):
        return State.EXPIRED
    if knowledge.state is State.ACTIVE and _has_passed(knowledge.revalidate_after, now):
        return State.NEEDS_REVALIDATION
    return knowledge.state


def _has_passed(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and moment <= now


def dated(knowledge: Knowledge, rule: Rule, now: datetime) -> Knowledge:
    """A date that is still to come stays. An event does not age."""

    def date(standing: datetime | None, days: int | None) -> datetime | None:
        if standing and standing > now:
            return standing
        return now + timedelta(days) if days else None

    ages_in = None if knowledge.kind == "event" else rule.revalidate_days
    return replace(
        knowledge,
        revalidate_after=date(knowledge.revalidate_after, ages_in),
        expires_at=date(knowledge.expires_at, rule.expire_days),
    )


def _vouches(stored: Knowledge, again: Knowledge) -> bool:
    """Hearsay renews nothing about a person."""
    return stored.subject_id is None or again.evidence == "direct"


def revives(stored: Knowledge, again: Knowledge) -> bool:
    """What was said before it lapsed, as in a backfill, does not bring it back."""
    lapsed_at = stored.expires_at if stored.state is State.EXPIRED else stored.revalidate_after
    is_since = _has_passed(stored.outdated_at or lapsed_at, again.said_at)
    return stored.standing in LAPSED and _vouches(stored, again) and is_since


def renewed(stored: Knowledge, again: Knowledge, rule: Rule, now: datetime) -> Knowledge:
    """Saying a placed statement again puts its revalidation off."""
    if not (stored.revalidate_after and rule.revalidate_days and _vouches(stored, again)):
        return stored
    due = min(again.said_at, now) + timedelta(rule.revalidate_days)
    return replace(stored, revalidate_after=max(stored.revalidate_after, due))
