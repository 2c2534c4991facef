"""Describes runs, the durable units of background work, and builds those of common kinds."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID, uuid5

from memhouse_jobs.kinds import JobKind

DEBOUNCE_SECONDS = 10


class Priority(StrEnum):
    """Live work has worker slots that backfill cannot take."""

    LIVE = "live"
    BACKFILL = "backfill"


class MaintenancePlan(StrEnum):
    """Which stages a refresh runs. Values are stored, so a change of stages needs a new value."""

    CURRENT = "current-v1"
    MINIMAL = "minimal-v1"  # an experiment: no entities, and no context cards


def latest_plan(scope_id: str) -> str:
    """SQL for the plan of a scope's latest refresh. `scope_id` is an SQL expression."""
    return f"""coalesce((SELECT plan FROM ledger.runs
                         WHERE kind = 'refresh' AND scope_id = {scope_id}
                         ORDER BY created_at DESC LIMIT 1), '{MaintenancePlan.CURRENT}')"""


class Run(NamedTuple):
    """A request for background work. Most ids are deterministic, so queueing is idempotent."""

    id: UUID
    kind: JobKind
    scope_id: UUID | None = None
    plan: MaintenancePlan | None = None
    priority: Priority = Priority.LIVE
    delay: timedelta = timedelta()
    traceparent: str | None = None  # by default, that of whatever enqueues it
    arguments: Mapping[str, object] | None = None


def extraction(
    message_id: UUID,
    scope_id: UUID,
    plan: MaintenancePlan,
    priority: Priority,
    traceparent: str | None,
) -> Run:
    return Run(message_id, JobKind.EXTRACTION, scope_id, plan, priority, traceparent=traceparent)


def document(version_id: UUID, scope_id: UUID, plan: MaintenancePlan, priority: Priority) -> Run:
    return Run(version_id, JobKind.DOCUMENT, scope_id, plan, priority)


def sync(connector_id: UUID, scope_id: UUID) -> Run:
    return Run(connector_id, JobKind.SYNC, scope_id)


def singleton(account_id: UUID, kind: JobKind) -> Run:
    """The Account's only run of this kind: its follow-up, its re-embedding or its rebuild."""
    return Run(uuid5(account_id, kind), kind)


def refresh(scope_id: UUID, plan: MaintenancePlan, accepted_at: datetime) -> Run:
    """The one refresh for everything that a scope accepted in the same time bucket."""
    bucket = int(accepted_at.timestamp() // DEBOUNCE_SECONDS)
    run_id = uuid5(scope_id, f"refresh:{bucket}:{plan}")
    return Run(run_id, JobKind.REFRESH, scope_id, plan)


@dataclass(frozen=True, slots=True)
class RefreshBucket:
    """Identifies the refresh of a message or a document, so that its facts can share it."""

    plan: MaintenancePlan
    accepted_at: datetime

    def refresh(self, scope_id: UUID) -> Run:
        return refresh(scope_id, self.plan, self.accepted_at)
