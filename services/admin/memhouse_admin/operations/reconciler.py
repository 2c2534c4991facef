"""Finds durable records whose work never ran, and queues it. A failed run waits for an admin."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_RECONCILE
from memhouse_admin.operations.pruning import prune
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.runner import Job

# Work is repaired only once it is this old, and only this many of each kind in one run.
LIMITS = {"age": timedelta(minutes=5), "limit": 100}


class UnextractedObservation(NamedTuple):
    """A message or a document version that is not extracted, with its scope's maintenance plan."""

    id: UUID
    scope_id: UUID
    plan: str


class OverdueConnector(NamedTuple):
    """A connector whose sync is overdue."""

    id: UUID
    scope_id: UUID


class StaleScope(NamedTuple):
    """A scope whose indexes are out of date, with its maintenance plan."""

    id: UUID
    plan: str


def _select_unextracted(view: str) -> Query[UnextractedObservation]:
    return Query(
        UnextractedObservation,
        f"""
        SELECT id, scope_id, {runs.latest_plan("o.scope_id")} AS plan FROM {view} o
        WHERE created_at < now() - :age ::interval
          AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = o.id AND r.state <> 'completed')
        ORDER BY id LIMIT :limit
    """,
    )


SELECT_UNEXTRACTED = {
    JobKind.EXTRACTION: _select_unextracted("ingest.unstamped_messages"),
    JobKind.DOCUMENT: _select_unextracted("ingest.unstamped_versions"),
}
SELECT_OVERDUE_CONNECTORS = Query(
    OverdueConnector,
    """
    SELECT id, scope_id FROM document.due_connectors c
    WHERE due_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = c.id AND r.state <> 'completed')
    ORDER BY id LIMIT :limit
    """,
)
SELECT_ERASURES_WITHOUT_RUNS = Query(
    UUID,
    """
    SELECT id FROM governance.unfinished_erasures e
    WHERE requested_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = e.id)
    ORDER BY id LIMIT :limit
    """,
)
IS_FOLLOW_UP_DUE = Statement("SELECT id FROM governance.due_follow_ups LIMIT 1")
SELECT_RUNS_WITHOUT_JOBS = Query(
    UUID,
    """
    SELECT id FROM ledger.runs r
    WHERE state IN ('pending', 'running') AND created_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.outbox WHERE run_id = r.id)
    ORDER BY id LIMIT :limit
    """,
)
# Scopes with no refresh under way, in which an index that the plan maintains has not yet processed
# a change that is older than `age`.
SELECT_STALE_SCOPES = Query(
    StaleScope,
    f"""
    SELECT id, plan FROM (SELECT id FROM ingest.published_scopes UNION SELECT :root) s,
                         LATERAL (SELECT {runs.latest_plan("s.id")} AS plan OFFSET 0) latest
    WHERE EXISTS (
        SELECT FROM (VALUES ('sources'), ('versions'), ('knowledge')) AS arrival (feed),
                    (VALUES ('keywords'), ('%:%'), ('entities'), ('cards')) AS kept (index)
        WHERE (kept.index <> 'cards' OR arrival.feed = 'knowledge')
          AND (kept.index NOT IN ('entities', 'cards') OR plan <> '{MaintenancePlan.MINIMAL}')
          AND now() - :age ::interval > (
            SELECT at FROM (
                SELECT coalesce(max(seq), 0) AS reached FROM projection.published_cursors c
                WHERE c.scope_id = s.id AND c.feed = arrival.feed AND c.index LIKE kept.index
            ) position, LATERAL (
                SELECT at FROM ledger.arrivals a
                WHERE a.scope_id = s.id AND a.feed = arrival.feed AND a.seq > reached
                ORDER BY seq LIMIT 1) next))
      AND coalesce((SELECT state FROM ledger.runs WHERE kind = 'refresh' AND scope_id = s.id
                    ORDER BY created_at DESC LIMIT 1), 'completed') = 'completed'
    ORDER BY id LIMIT :limit
    """,
)


async def _requeue_observations(kind: JobKind, uow: UnitOfWork) -> int:
    lost = await uow.rows(SELECT_UNEXTRACTED[kind], **LIMITS)
    await queue.enqueue(
        uow, [Run(o.id, kind, o.scope_id, MaintenancePlan(o.plan), Priority.BACKFILL) for o in lost]
    )
    await queue.requeue(uow, [each.id for each in lost])  # those that have a completed run
    return len(lost)


async def _queue_overdue_syncs(uow: UnitOfWork) -> int:
    overdue = await uow.rows(SELECT_OVERDUE_CONNECTORS, **LIMITS)
    await queue.enqueue(uow, [runs.sync(connector.id, connector.scope_id) for connector in overdue])
    return len(overdue)


async def _queue_lost_erasures(uow: UnitOfWork) -> int:
    lost = await uow.rows(SELECT_ERASURES_WITHOUT_RUNS, **LIMITS)
    await queue.enqueue(uow, [Run(erasure_id, JobKind.ERASURE) for erasure_id in lost])
    return len(lost)


async def _queue_due_follow_up(uow: UnitOfWork) -> int:
    if not await uow.exists(IS_FOLLOW_UP_DUE):
        return 0
    await queue.enqueue(uow, [runs.singleton(uow.account_id, JobKind.FOLLOW_UP)])
    return 1


async def _requeue_runs_without_jobs(uow: UnitOfWork) -> int:
    return len(await queue.requeue(uow, await uow.rows(SELECT_RUNS_WITHOUT_JOBS, **LIMITS)))


async def _refresh_stale_scopes(uow: UnitOfWork) -> int:
    root, now = scopes.id_of(uow.account_id, scopes.ROOT), uow.clock()
    stale = await uow.rows(SELECT_STALE_SCOPES, **LIMITS, root=root)
    await queue.enqueue(
        uow, [runs.refresh(scope.id, MaintenancePlan(scope.plan), now) for scope in stale]
    )
    return len(stale)


# Each returns how many records it found, which the run's outcome reports under this name.
REPAIRS: dict[str, Callable[[UnitOfWork], Awaitable[int]]] = {
    "messages": partial(_requeue_observations, JobKind.EXTRACTION),
    "versions": partial(_requeue_observations, JobKind.DOCUMENT),
    "connectors": _queue_overdue_syncs,
    "erasures": _queue_lost_erasures,
    "follow_ups": _queue_due_follow_up,
    "runs": _requeue_runs_without_jobs,
    "scopes": _refresh_stale_scopes,
}


@dataclass(frozen=True)
class Reconciler:
    """Handles a `reconcile` job: runs each repair in its own transaction, then prunes old rows."""

    store: Store

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_RECONCILE)
        account_id, outcome = job.caller.account_id, {}
        for name, repair in REPAIRS.items():
            async with self.store.unit_of_work(account_id, erasure_lock=True) as uow:
                outcome[name] = await repair(uow)
                await uow.commit()
        return outcome | {"pruned": await prune(self.store, account_id)}
