"""Runs: durable units of background work, each with a deterministic id and one job."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID, uuid5

from sqlalchemy import text

from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import tracing

BUCKET_SECONDS = 10
JOBS_DUE = "jobs-due"  # the signal that wakes a relay


class Lane(StrEnum):
    INGEST = "ingest"
    DREAM = "dream"
    LIFECYCLE = "lifecycle"
    PROJECTION = "projection"
    GOVERNANCE = "governance"
    CONNECTOR = "connector"
    PORTABILITY = "portability"
    RECONCILER = "reconciler"


SERIAL_LANES = (Lane.PORTABILITY, Lane.RECONCILER)


class Priority(StrEnum):
    LIVE = "live"
    BACKFILL = "backfill"


class Kind(StrEnum):
    EXTRACTION = "extraction"
    DOCUMENT = "document"
    SYNC = "sync"
    COLLECT = "collect"
    REFRESH = "refresh"
    REEMBED = "reembed"
    REBUILD = "rebuild"
    RECONCILE = "reconcile"
    FOLLOW_UP = "follow_up"
    ERASURE = "erasure"
    REVALIDATE = "revalidate"
    EXPIRE = "expire"
    DREAM = "dream"
    IMPORT = "import"
    RESTORE = "restore"


LANE_OF = {
    Kind.EXTRACTION: Lane.INGEST,
    Kind.DOCUMENT: Lane.INGEST,
    Kind.SYNC: Lane.CONNECTOR,
    Kind.COLLECT: Lane.CONNECTOR,
    Kind.REFRESH: Lane.PROJECTION,
    Kind.REEMBED: Lane.PROJECTION,
    Kind.REBUILD: Lane.PROJECTION,
    Kind.RECONCILE: Lane.RECONCILER,
    Kind.FOLLOW_UP: Lane.GOVERNANCE,
    Kind.ERASURE: Lane.GOVERNANCE,
    Kind.REVALIDATE: Lane.LIFECYCLE,
    Kind.EXPIRE: Lane.LIFECYCLE,
    Kind.DREAM: Lane.DREAM,
    Kind.IMPORT: Lane.CONNECTOR,  # its own call holds it: a worker only clears up after a failure
    Kind.RESTORE: Lane.PORTABILITY,
}
SWEEPS = (Kind.REVALIDATE, Kind.EXPIRE)


class Plan(StrEnum):
    """A maintenance plan names a refresh's stages. Other stages make another version."""

    CURRENT = "current-v1"
    MINIMAL = "minimal-v1"  # an experiment: no entities, and no context cards


def latest_plan(scope_id: str) -> str:
    """SQL for the plan of a scope's latest refresh, which is the one that a repair follows."""
    return f"""coalesce((SELECT plan FROM ledger.runs
                         WHERE kind = 'refresh' AND scope_id = {scope_id}
                         ORDER BY created_at DESC LIMIT 1), '{Plan.CURRENT}')"""


class Run(NamedTuple):
    id: UUID
    kind: Kind
    scope_id: UUID | None = None
    plan: Plan | None = None
    priority: Priority = Priority.LIVE
    delay: timedelta = timedelta()
    traceparent: str | None = None  # by default, that of whatever enqueues it
    arguments: Mapping[str, object] | None = None


def extraction(
    message_id: UUID, scope_id: UUID, plan: Plan, priority: Priority, traceparent: str | None
) -> Run:
    return Run(message_id, Kind.EXTRACTION, scope_id, plan, priority, traceparent=traceparent)


def document(version_id: UUID, scope_id: UUID, plan: Plan, priority: Priority) -> Run:
    return Run(version_id, Kind.DOCUMENT, scope_id, plan, priority)


def sync(connector_id: UUID, scope_id: UUID) -> Run:
    return Run(connector_id, Kind.SYNC, scope_id)


def standing(account_id: UUID, kind: Kind) -> Run:
    """An Account has one follow-up, re-embedding and rebuild. Each runs again when it is queued."""
    return Run(uuid5(account_id, kind), kind)


def refresh(scope_id: UUID, plan: Plan, accepted_at: datetime) -> Run:
    """The refresh that a burst of messages and their facts share."""
    bucket = int(accepted_at.timestamp() // BUCKET_SECONDS)
    run_id = uuid5(scope_id, f"refresh:{bucket}:{plan}")
    return Run(run_id, Kind.REFRESH, scope_id, plan, delay=rest_of_bucket())


@dataclass(frozen=True, slots=True)
class Burst:
    """What an observation hands on to its facts, so that they join its refresh."""

    plan: Plan
    accepted_at: datetime

    def refresh(self, scope_id: UUID) -> Run:
        return refresh(scope_id, self.plan, self.accepted_at)


def rest_of_bucket() -> timedelta:
    return timedelta(seconds=BUCKET_SECONDS - datetime.now(UTC).timestamp() % BUCKET_SECONDS)


# Enqueueing a run again does nothing, but a refresh, a sync, a dream or a standing run runs
# once more.
# The conflict locks the run even when nothing changes, so no claim comes before this commit.
ENQUEUE = text("""
    WITH wanted AS (
        SELECT * FROM unnest(:ids ::uuid[], :places ::bigint[]) AS run (id, place)
        NATURAL JOIN unnest(
            :kinds ::text[], :lanes ::text[], :priorities ::text[], :scopes ::uuid[],
            :plans ::text[], :turnstiles ::text[], :delays ::interval[], :arguments ::jsonb[],
            :traceparents ::text[]
        ) WITH ORDINALITY AS pattern (
            kind, lane, priority, scope_id, plan, turnstile, delay, arguments, traceparent, place)
    ), opened AS (
        INSERT INTO ledger.runs AS run (id, kind, lane, priority, scope_id, plan, arguments)
        SELECT id, kind, lane, priority, scope_id, plan, arguments FROM wanted ORDER BY id
        ON CONFLICT (account_id, id) DO UPDATE
        SET again = run.state = 'running', finished_at = NULL,
            outcome = CASE run.state WHEN 'running' THEN run.outcome ELSE '{}' END,
            state = CASE run.state WHEN 'running' THEN 'running' ELSE 'pending' END
        WHERE run.kind IN ('refresh', 'sync', 'follow_up', 'reembed', 'rebuild', 'dream')
          AND run.state IN ('running', 'completed') AND NOT run.again
        RETURNING id, state
    )
    INSERT INTO ledger.outbox (run_id, lane, priority, turnstile, due_at, first_due_at, traceparent)
    SELECT id, lane, priority, turnstile, now() + delay, now() + delay, traceparent FROM wanted
    WHERE id IN (SELECT id FROM opened WHERE state = 'pending')
""")


def _turnstile(run: Run) -> str | None:
    if LANE_OF[run.kind] in SERIAL_LANES:
        return LANE_OF[run.kind]
    return f"{run.kind}:{run.scope_id}" if run.kind in (Kind.REFRESH, Kind.DREAM) else None


def _traceparent(run: Run) -> str | None:
    """A refresh serves many calls, and so belongs to none."""
    return None if run.kind is Kind.REFRESH else run.traceparent or tracing.traceparent()


async def enqueue(uow: UnitOfWork, runs: Iterable[Run]) -> None:
    """Runs that differ only in their ids, as a batch's do, are described once."""
    patterns: dict[tuple[object, ...], tuple[int, Run]] = {}
    places = {}
    for run in runs:
        key = (*run[1:-1], run.arguments and run.id)
        places[run.id], _ = patterns.setdefault(key, (len(patterns) + 1, run))
    if not places:
        return
    alike = [run for _, run in patterns.values()]
    await uow.execute(
        ENQUEUE,
        ids=list(places),
        places=list(places.values()),
        kinds=[run.kind for run in alike],
        lanes=[LANE_OF[run.kind] for run in alike],
        priorities=[run.priority for run in alike],
        scopes=[run.scope_id for run in alike],
        plans=[run.plan for run in alike],
        turnstiles=[_turnstile(run) for run in alike],
        delays=[run.delay for run in alike],
        arguments=[run.arguments and json.dumps(run.arguments) for run in alike],
        traceparents=[_traceparent(run) for run in alike],
    )
    if any(not run.delay for run in alike):
        uow.signal(JOBS_DUE)


def enqueue_at_commit(uow: UnitOfWork, *runs: Run) -> None:
    uow.collect(enqueue, runs)


# A run whose job is missing gets a new one, whatever its worker may still be doing.
REOPEN = text("""
    UPDATE ledger.runs SET state = 'pending', strikes = 0, finished_at = NULL
    WHERE id IN (SELECT id FROM ledger.runs WHERE id = ANY (:ids) ORDER BY id FOR UPDATE)
      AND id NOT IN (SELECT run_id FROM ledger.outbox WHERE run_id = ANY (:ids))
    RETURNING id, kind, scope_id, priority
""")

ADD_JOBS = text("""
    INSERT INTO ledger.outbox (run_id, lane, priority, turnstile, due_at)
    SELECT *, now()
    FROM unnest(:ids ::uuid[], :lanes ::text[], :priorities ::text[], :turnstiles ::text[])
    ON CONFLICT DO NOTHING
""")


async def requeue(uow: UnitOfWork, run_ids: list[UUID]) -> list[UUID]:
    """Give a job to each of these runs that has none, and return those. They keep their plan."""
    reopened = [
        Run(row.id, Kind(row.kind), row.scope_id, priority=Priority(row.priority))
        for row in await uow.rows(REOPEN, ids=run_ids)
    ]
    await uow.execute(
        ADD_JOBS,
        ids=[run.id for run in reopened],
        lanes=[LANE_OF[run.kind] for run in reopened],
        priorities=[run.priority for run in reopened],
        turnstiles=[_turnstile(run) for run in reopened],
    )
    uow.signal(JOBS_DUE)
    return [run.id for run in reopened]


PAUSE = text("""
    INSERT INTO ledger.pauses AS p (lane, until) VALUES (:lane, now() + :duration)
    ON CONFLICT (account_id, lane) DO UPDATE SET until = greatest(p.until, excluded.until)
""")
RESUME = text("DELETE FROM ledger.pauses")


async def pause(uow: UnitOfWork, lane: Lane, duration: timedelta) -> None:
    await uow.execute(PAUSE, lane=lane, duration=duration)


async def resume(uow: UnitOfWork) -> None:
    await uow.execute(RESUME)
    uow.signal(JOBS_DUE)
