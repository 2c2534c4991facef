"""Finds durable records whose work never ran, and queues it. A failed run waits for an admin."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_RECONCILE
from memhouse_admin.operations.pruning import prune
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.runner import Job

BOUNDS = {"age": timedelta(minutes=5), "most": 100}


def _unstamped(view: str) -> TextClause:
    return text(f"""
        SELECT id, scope_id, {runs.latest_plan("o.scope_id")} AS plan FROM {view} o
        WHERE created_at < now() - :age ::interval
          AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = o.id AND r.state <> 'completed')
        ORDER BY id LIMIT :most
    """)


UNSTAMPED = {
    JobKind.EXTRACTION: _unstamped("ingest.unstamped_messages"),
    JobKind.DOCUMENT: _unstamped("ingest.unstamped_versions"),
}
CONNECTORS = text("""
    SELECT id, scope_id FROM document.due_connectors c
    WHERE due_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = c.id AND r.state <> 'completed')
    ORDER BY id LIMIT :most
""")
ERASURES = text("""
    SELECT id FROM governance.unfinished_erasures e
    WHERE requested_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = e.id)
    ORDER BY id LIMIT :most
""")
FOLLOW_UP = text("SELECT id FROM governance.due_follow_ups LIMIT 1")
RUNS = text("""
    SELECT id FROM ledger.runs r
    WHERE state IN ('pending', 'running') AND created_at < now() - :age ::interval
      AND NOT EXISTS (SELECT FROM ledger.outbox WHERE run_id = r.id)
    ORDER BY id LIMIT :most
""")
# A scope with an index that its plan keeps, and that has not reached an old arrival.
SCOPES = text(f"""
    SELECT id, plan FROM (SELECT id FROM ingest.published_scopes UNION SELECT :root) s,
                         LATERAL (SELECT {runs.latest_plan("s.id")} AS plan OFFSET 0) latest
    WHERE EXISTS (
        SELECT FROM (VALUES ('sources'), ('versions'), ('knowledge')) AS arrival (feed),
                    (VALUES ('keywords'), ('%:%'), ('recall'), ('entities'), ('cards'))
                        AS kept (index)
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
    ORDER BY id LIMIT :most
""")


async def _observations(kind: JobKind, uow: UnitOfWork) -> int:
    lost = await uow.rows(UNSTAMPED[kind], **BOUNDS)
    await queue.enqueue(
        uow, [Run(o.id, kind, o.scope_id, MaintenancePlan(o.plan), Priority.BACKFILL) for o in lost]
    )
    await queue.requeue(uow, [each.id for each in lost])  # those whose run was still there
    return len(lost)


async def _connectors(uow: UnitOfWork) -> int:
    overdue = await uow.rows(CONNECTORS, **BOUNDS)
    await queue.enqueue(uow, [runs.sync(connector.id, connector.scope_id) for connector in overdue])
    return len(overdue)


async def _erasures(uow: UnitOfWork) -> int:
    lost = await uow.rows(ERASURES, **BOUNDS)
    await queue.enqueue(uow, [Run(erasure.id, JobKind.ERASURE) for erasure in lost])
    return len(lost)


async def _follow_ups(uow: UnitOfWork) -> int:
    due = [runs.singleton(uow.account_id, JobKind.FOLLOW_UP) for _ in await uow.rows(FOLLOW_UP)]
    await queue.enqueue(uow, due)
    return len(due)


async def _runs(uow: UnitOfWork) -> int:
    return len(await queue.requeue(uow, [run.id for run in await uow.rows(RUNS, **BOUNDS)]))


async def _scopes(uow: UnitOfWork) -> int:
    root, now = scopes.id_of(uow.account_id, scopes.ROOT), datetime.now(UTC)
    behind = await uow.rows(SCOPES, **BOUNDS, root=root)
    await queue.enqueue(
        uow, [runs.refresh(scope.id, MaintenancePlan(scope.plan), now) for scope in behind]
    )
    return len(behind)


MENDERS: dict[str, Callable[[UnitOfWork], Awaitable[int]]] = {
    "messages": partial(_observations, JobKind.EXTRACTION),
    "versions": partial(_observations, JobKind.DOCUMENT),
    "connectors": _connectors,
    "erasures": _erasures,
    "follow_ups": _follow_ups,
    "runs": _runs,
    "scopes": _scopes,
}


@dataclass(frozen=True)
class Reconciler:
    store: Store

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_RECONCILE)
        account_id, outcome = job.caller.account_id, {}
        for name, mend in MENDERS.items():
            async with self.store.unit_of_work(account_id) as uow:
                outcome[name] = await mend(uow)
                await uow.commit()
        return outcome | {"pruned": await prune(self.store, account_id)}
