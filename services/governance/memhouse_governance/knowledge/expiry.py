"""Pure rules for when a placed statement needs revalidation or expires, and what puts that off."""

from dataclasses import replace
from datetime import datetime, timedelta

from memhouse_governance.knowledge.decision import Rule
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, State


def state_at(knowledge: Knowledge, now: datetime) -> State:
    """Its state once its dates are applied. Must match `governance.published_knowledge`."""
    if knowledge.state in PLACED and _has_passed(knowledge.expires_at, now):
        return State.EXPIRED
    if knowledge.state is State.ACTIVE and _has_passed(knowledge.revalidate_after, now):
        return State.NEEDS_REVALIDATION
    return knowledge.state


def _has_passed(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and moment <= now


def with_rule_dates(knowledge: Knowledge, rule: Rule, now: datetime) -> Knowledge:
    """Set its dates from the rule, keeping any in the future. An event needs no revalidation."""

    def date(existing: datetime | None, days: int | None) -> datetime | None:
        if existing and existing > now:
            return existing
        return now + timedelta(days) if days else None

    revalidate_days = None if knowledge.kind == "event" else rule.revalidate_days
    return replace(
        knowledge,
        revalidate_after=date(knowledge.revalidate_after, revalidate_days),
        expires_at=date(knowledge.expires_at, rule.expire_days),
    )


def _can_renew(stored: Knowledge, repeat: Knowledge) -> bool:
    """A statement about a person is renewed only by that person's own words."""
    return stored.subject_id is None or repeat.evidence == "direct"


def is_revived_by(stored: Knowledge, repeat: Knowledge) -> bool:
    """Whether a repeat brings a lapsed statement back. One from before the lapse does not.

    A backfill of old messages would otherwise revive everything that they say.
    """
    lapsed_at = stored.expires_at if stored.state is State.EXPIRED else stored.revalidate_after
    said_since = _has_passed(stored.outdated_at or lapsed_at, repeat.said_at)
    return stored.effective_state in LAPSED and _can_renew(stored, repeat) and said_since


def postpone_revalidation(
    stored: Knowledge, repeat: Knowledge, rule: Rule, now: datetime
) -> Knowledge:
    """Count a placed statement's time until revalidation from when it was repeated."""
    if not (stored.revalidate_after and rule.revalidate_days and _can_renew(stored, repeat)):
        return stored
    due = min(repeat.said_at, now) + timedelta(rule.revalidate_days)
    return replace(stored, revalidate_after=max(stored.revalidate_after, due))
