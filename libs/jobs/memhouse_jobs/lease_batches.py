"""Fences, hands over and completes several runs at once, for jobs that share a transaction.

If any of the leases is lost, `LeaseLost` is raised for all.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse_jobs.kinds import Lane
from memhouse_jobs.leases import Lease, ended_topic
from memhouse_jobs.queue import JOBS_DUE, RUN_LOCK_ORDER
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

Row = TypeVar("Row")


class CompletedRun(NamedTuple):
    """What a commit needs to know about a run that it has completed."""

    id: UUID
    plan: str | None
    attempt_count: int


_ARE_CURRENT = """id = ANY (:ids) AND (
    state = 'running' AND attempt = (:attempts ::integer[])[array_position(:ids, id)]) IS TRUE"""

FENCE_EACH = Query(
    UUID, f"SELECT id FROM ledger.runs WHERE {_ARE_CURRENT} ORDER BY {RUN_LOCK_ORDER} FOR SHARE"
)
HAND_OVER_EACH = Query(
    UUID,
    f"""
    WITH run AS (
        UPDATE ledger.runs SET state = 'pending', lane = :lane, snoozes = snoozes + 1,
                               failures = 0, last_error_class = NULL
        WHERE {_ARE_CURRENT} RETURNING id)
    UPDATE ledger.outbox SET state = 'waiting', lane = :lane, due_at = now(), first_due_at = now()
    WHERE run_id = ANY (ARRAY(TABLE run)) RETURNING run_id
    """,
)
COMPLETE_EACH = Query(
    CompletedRun, "SELECT id, plan, attempt_count FROM ledger.complete_runs(:ids, :attempts)"
)


async def _for_each(
    uow: UnitOfWork, query: Query[Row], leases: Sequence[Lease], **parameters: object
) -> list[Row]:
    ids, attempts = [each.run_id for each in leases], [each.attempt for each in leases]
    rows = await uow.rows(query, ids=ids, attempts=attempts, **parameters)
    if len(rows) < len(set(leases)):
        raise LeaseLost
    return rows


async def fence_each(uow: UnitOfWork, leases: Sequence[Lease]) -> None:
    """Keep the leases from being lost until this transaction ends."""
    await _for_each(uow, FENCE_EACH, leases)


async def hand_over_each(uow: UnitOfWork, leases: Sequence[Lease], lane: Lane) -> None:
    """End the attempts, and queue the runs on another lane, with their failures forgotten.

    Several runs must be fenced first, which locks them in order.
    """
    await _for_each(uow, HAND_OVER_EACH, leases, lane=lane)
    uow.signal(JOBS_DUE)


async def complete_each(uow: UnitOfWork, leases: Sequence[Lease]) -> dict[UUID, CompletedRun]:
    """Complete runs of a kind that never reruns. Call this first, to fence their results."""
    completed = await _for_each(uow, COMPLETE_EACH, leases)
    for run in completed:
        uow.signal(ended_topic(run.id))
    return {run.id: run for run in completed}
