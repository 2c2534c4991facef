"""Queues runs. A run's row and its job in the outbox commit with the caller's transaction."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse_jobs.kinds import SERIAL_LANES, JobKind, Lane
from memhouse_jobs.runs import BUCKET_SECONDS, Priority, Run
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import tracing

JOBS_DUE = "jobs-due"  # the signal that wakes a relay
RERUN_KINDS = [kind for kind in JobKind if kind.spec.reruns]


def delay_of(kind: JobKind, now: datetime) -> timedelta:
    """A debounced run is due at the end of the current time bucket, and any other at once."""
    if not kind.spec.debounced:
        return timedelta()
    return timedelta(seconds=BUCKET_SECONDS - now.timestamp() % BUCKET_SECONDS)


# Enqueueing a run again does nothing, unless its kind reruns.
# The conflict locks the run even when nothing changes, so no claim comes before this commit.
ENQUEUE = text("""
    WITH wanted AS (
        SELECT * FROM unnest(:ids ::uuid[], :places ::bigint[]) AS run (id, place)
        NATURAL JOIN unnest(
            :kinds ::text[], :lanes ::text[], :priorities ::text[], :scopes ::uuid[],
            :plans ::text[], :concurrency_keys ::text[], :delays ::interval[], :arguments ::jsonb[],
            :traceparents ::text[]
        ) WITH ORDINALITY AS pattern (
            kind, lane, priority, scope_id, plan, concurrency_key, delay, arguments, traceparent,
            place)
    ), opened AS (
        INSERT INTO ledger.runs AS run (id, kind, lane, priority, scope_id, plan, arguments)
        SELECT id, kind, lane, priority, scope_id, plan, arguments FROM wanted ORDER BY id
        ON CONFLICT (account_id, id) DO UPDATE
        SET again = run.state = 'running', finished_at = NULL,
            outcome = CASE run.state WHEN 'running' THEN run.outcome ELSE '{}' END,
            state = CASE run.state WHEN 'running' THEN 'running' ELSE 'pending' END
        WHERE run.kind = ANY (:rerun_kinds)
          AND run.state IN ('running', 'completed') AND NOT run.again
        RETURNING id, state
    )
    INSERT INTO ledger.outbox
        (run_id, lane, priority, concurrency_key, due_at, first_due_at, traceparent)
    SELECT id, lane, priority, concurrency_key, now() + delay, now() + delay, traceparent
    FROM wanted WHERE id IN (SELECT id FROM opened WHERE state = 'pending')
""")


def _concurrency_key(run: Run) -> str | None:
    if run.kind.spec.lane in SERIAL_LANES:
        return run.kind.spec.lane
    return f"{run.kind}:{run.scope_id}" if run.kind.spec.one_per_scope else None


def _traceparent(run: Run) -> str | None:
    """A debounced run serves many calls, so it joins no call's trace."""
    return None if run.kind.spec.debounced else run.traceparent or tracing.traceparent()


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
    delays = [run.delay or delay_of(run.kind, uow.clock()) for run in alike]
    await uow.execute(
        ENQUEUE,
        ids=list(places),
        places=list(places.values()),
        kinds=[run.kind for run in alike],
        lanes=[run.kind.spec.lane for run in alike],
        priorities=[run.priority for run in alike],
        scopes=[run.scope_id for run in alike],
        plans=[run.plan for run in alike],
        concurrency_keys=[_concurrency_key(run) for run in alike],
        delays=delays,
        rerun_kinds=RERUN_KINDS,
        arguments=[run.arguments and json.dumps(run.arguments) for run in alike],
        traceparents=[_traceparent(run) for run in alike],
    )
    if not all(delays):
        uow.signal(JOBS_DUE)


def enqueue_at_commit(uow: UnitOfWork, *runs: Run) -> None:
    uow.collect(enqueue, runs)


# A run whose job is missing gets a new one, whatever its worker may still be doing.
REOPEN = text("""
    UPDATE ledger.runs SET state = 'pending', failures = 0, finished_at = NULL
    WHERE id IN (SELECT id FROM ledger.runs WHERE id = ANY (:ids) ORDER BY id FOR UPDATE)
      AND id NOT IN (SELECT run_id FROM ledger.outbox WHERE run_id = ANY (:ids))
    RETURNING id, kind, lane, scope_id, priority
""")

ADD_JOBS = text("""
    INSERT INTO ledger.outbox (run_id, lane, priority, concurrency_key, due_at)
    SELECT *, now()
    FROM unnest(:ids ::uuid[], :lanes ::text[], :priorities ::text[], :concurrency_keys ::text[])
    ON CONFLICT DO NOTHING
""")


async def requeue(uow: UnitOfWork, run_ids: list[UUID]) -> list[UUID]:
    """Give a job to each of these runs that has none, and return those. They keep their plan."""
    rows = await uow.rows(REOPEN, ids=run_ids)
    reopened = [
        Run(row.id, JobKind(row.kind), row.scope_id, priority=Priority(row.priority))
        for row in rows
    ]
    await uow.execute(
        ADD_JOBS,
        ids=[run.id for run in reopened],
        lanes=[row.lane for row in rows],
        priorities=[run.priority for run in reopened],
        concurrency_keys=[_concurrency_key(run) for run in reopened],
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
