"""Whether a scope's pass is to run now, as a pure rule."""

from dataclasses import dataclass
from datetime import timedelta

from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger

OVERDUE = timedelta(hours=6)  # a change waits no longer than this for its scope to fall idle


@dataclass(frozen=True, slots=True)
class DreamLimits:
    min_changes: int
    idle: timedelta
    interval: timedelta
    max_delta: int
    max_working_set: int
    max_seconds: float
    budget_share: float  # of the day's tokens, past which the rest are left to extraction


@dataclass(frozen=True, slots=True)
class ScopeActivity:
    """How much has changed in a scope, and how lately."""

    changes: int  # past its watermark
    latest: ChangeCursor | None
    since_first_change: timedelta
    since_last_change: timedelta
    since_last_pass: timedelta | None
    is_partial: bool
    budget_spent: float  # as a share, and 0 if the reasoner spends no tokens


def is_superseded(trigger: DreamTrigger, unrest: ScopeActivity) -> bool:
    return bool(trigger.generation and unrest.latest and unrest.latest > trigger.generation)


def reason_to_skip(bounds: DreamLimits, trigger: DreamTrigger, unrest: ScopeActivity) -> str | None:
    if not unrest.changes:
        return "no_changes"
    if unrest.budget_spent >= bounds.budget_share:
        return "budget"
    if trigger.force or unrest.is_partial:  # the rest of a backlog has done its waiting
        return None
    if unrest.changes < bounds.min_changes:
        return "too_few_changes"
    if unrest.since_last_change < bounds.idle and unrest.since_first_change < OVERDUE:
        return "not_idle"
    if unrest.since_last_pass is not None and unrest.since_last_pass < bounds.interval:
        return "too_soon"
    return None
