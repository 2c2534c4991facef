"""Decides whether a scope's dream-time pass runs now or is skipped."""

from dataclasses import dataclass
from datetime import timedelta

from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger

MAX_IDLE_WAIT = timedelta(hours=6)  # how long a change waits for its scope to fall idle


@dataclass(frozen=True, slots=True)
class DreamLimits:
    """The settings for when a pass runs, and how much it takes on."""

    min_changes: int
    idle: timedelta
    interval: timedelta
    max_delta: int
    max_working_set: int
    max_seconds: float
    budget_share: float  # passes stop at this share of the day's tokens; extraction gets the rest


@dataclass(frozen=True, slots=True)
class ScopeActivity:
    """How much has changed in a scope, and how lately."""

    changes: int  # after the watermark
    latest: ChangeCursor | None
    since_first_change: timedelta
    since_last_change: timedelta
    since_last_pass: timedelta | None
    is_partial: bool  # the last pass left changes for the next
    budget_spent: float  # as a share, and 0 if the reasoner spends no tokens


def is_superseded(trigger: DreamTrigger, activity: ScopeActivity) -> bool:
    """Whether the scope has changed since this idle run was queued, so a newer run will follow."""
    return bool(trigger.generation and activity.latest and activity.latest > trigger.generation)


def reason_to_skip(
    limits: DreamLimits, trigger: DreamTrigger, activity: ScopeActivity
) -> str | None:
    """The reason that the run's outcome reports, or None if the pass is due."""
    if not activity.changes:
        return "no_changes"
    if activity.budget_spent >= limits.budget_share:
        return "budget"
    if trigger.force or activity.is_partial:  # a started backlog does not wait again
        return None
    if activity.changes < limits.min_changes:
        return "too_few_changes"
    if activity.since_last_change < limits.idle and activity.since_first_change < MAX_IDLE_WAIT:
        return "not_idle"
    if activity.since_last_pass is not None and activity.since_last_pass < limits.interval:
        return "too_soon"
    return None
