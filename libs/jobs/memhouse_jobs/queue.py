"""Queues runs. A run's row and its job in the outbox commit with the caller's transaction."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from memhouse_jobs.kinds import SERIAL_LANES, JobKind, Lane
from memhouse_jobs.runs import DEBOUNCE_SECONDS, Priority, Run
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import tracing

JOBS_DUE = "jobs-due"  # the signal that wakes the outbox relay
# Either of these, a dot and an Account's id, signal that it has a refresh waiting.
MESSAGES_ACCEPTED = "refresh-for-messages"  # their facts are yet to come
CHANGED = "refresh-for-changes"
RERUN_KINDS = [kind for kind in JobKind if kind.spec.reruns]
RUN_LOCK_ORDER = "ledger.lock_rank(kind), id"  # in which to lock several runs


def debounce_delay(kind: JobKind, now: datetime) -> timedelta:
    """A debounced run is due at the end of the current time bucket, and any other at once."""
    if not kind.spec.debounced:
        return timedelta()
    return timedelta(seconds=DEBOUNCE_SECONDS - now.timestamp() % DEBOUNCE_SECONDS)


ENQUEUE = Statement("SELECT ledger.enqueue(:runs)")


class PreparedRuns(NamedTuple):
    """What a routine needs in order to queue runs."""

    runs: str  # the argument of `ledger.enqueue`
    topics: set[str]  # to signal after the commit


def _concurrency_key(run: Run) -> str | None:
    if run.kind.spec.lane in SERIAL_LANES:
        return run.kind.spec.lane
    return f"{run.kind}:{run.scope_id}" if run.kind.spec.one_per_scope else None


def _traceparent(run: Run) -> str | None:
    """A debounced run serves many calls, so it joins no call's trace."""
    return None if run.kind.spec.debounced else run.traceparent or tracing.traceparent()


def _template(run: Run, now: datetime) -> dict[str, Any]:
    return {
        "ids": [],
        "kind": run.kind,
        "lane": run.kind.spec.lane,
        "priority": run.priority,
        "scope_id": run.scope_id and run.scope_id.hex,
        "plan": run.plan,
        "arguments": run.arguments,
        "concurrency_key": _concurrency_key(run),
        "delay": (run.delay or debounce_delay(run.kind, now)).total_seconds(),
        "traceparent": _traceparent(run),
    }


def prepare(account_id: UUID, runs: Iterable[Run], now: datetime) -> PreparedRuns:
    """Encode the runs. Those that differ only in id share a template."""
    templates: dict[tuple[object, ...], dict[str, Any]] = {}
    for run_id, run in {run.id.hex: run for run in runs}.items():
        key = (*run[1:-1], run.arguments and run_id)  # arguments are not hashable
        if (template := templates.get(key)) is None:
            template = templates[key] = _template(run, now)
        template["ids"].append(run_id)
    topics = {JOBS_DUE for each in templates.values() if not each["delay"]}
    kinds = {each["kind"] for each in templates.values()}
    if JobKind.REFRESH in kinds:
        topics.add(f"{MESSAGES_ACCEPTED if JobKind.EXTRACTION in kinds else CHANGED}.{account_id}")
    encoded = json.dumps({"rerun_kinds": RERUN_KINDS, "templates": list(templates.values())})
    return PreparedRuns(encoded, topics)


async def enqueue(uow: UnitOfWork, runs: Iterable[Run]) -> None:
    """Queue the runs. Queueing one again does nothing, unless its kind reruns."""
    if runs := list(runs):
        prepared = prepare(uow.account_id, runs, uow.clock())
        await uow.execute(ENQUEUE, runs=prepared.runs)
        for topic in prepared.topics:
            uow.signal(topic)


def enqueue_at_commit(uow: UnitOfWork, *runs: Run) -> None:
    """Queue the runs together with the transaction's others, so that all are locked in order."""
    if runs:
        uow.collect(_enqueue_with_commit, runs)


async def _enqueue_with_commit(uow: UnitOfWork, runs: list[Run]) -> None:
    prepared = prepare(uow.account_id, runs, uow.clock())
    uow.send_with_commit(ENQUEUE, runs=prepared.runs)
    for topic in prepared.topics:
        uow.signal(topic)


class _ReopenedRun(NamedTuple):
    id: UUID
    kind: str
    lane: str
    scope_id: UUID | None
    priority: str


# A run whose job is missing gets a new one, whatever its worker may still be doing.
REOPEN = Query(
    _ReopenedRun,
    f"""
    UPDATE ledger.runs SET state = 'pending', failures = 0, finished_at = NULL
    WHERE id IN (SELECT id FROM ledger.runs WHERE id = ANY (:ids)
                 ORDER BY {RUN_LOCK_ORDER} FOR UPDATE)
      AND id NOT IN (SELECT run_id FROM ledger.outbox WHERE run_id = ANY (:ids))
    RETURNING id, kind, lane, scope_id, priority
""",
)

ADD_JOBS = Statement("""
    INSERT INTO ledger.outbox (run_id, lane, priority, concurrency_key, due_at)
    SELECT *, now()
    FROM unnest(:ids ::uuid[], :lanes ::text[], :priorities ::text[], :concurrency_keys ::text[])
    ON CONFLICT DO NOTHING
""")


async def requeue(uow: UnitOfWork, run_ids: list[UUID]) -> list[UUID]:
    """Queue again each of these runs that has no job in the outbox, and return their ids."""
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


PAUSE = Statement("""
    INSERT INTO ledger.pauses AS p (lane, until) VALUES (:lane, now() + :duration)
    ON CONFLICT (account_id, lane) DO UPDATE SET until = greatest(p.until, excluded.until)
""")
RESUME = Statement("DELETE FROM ledger.pauses")


async def pause(uow: UnitOfWork, lane: Lane, duration: timedelta) -> None:
    """Release none of the Account's jobs in this lane for a while."""
    await uow.execute(PAUSE, lane=lane, duration=duration)


async def resume(uow: UnitOfWork) -> None:
    """End all of the Account's pauses."""
    await uow.execute(RESUME)
    uow.signal(JOBS_DUE)
