"""Fences and hands over several runs at once, for jobs that share a transaction.

If any of the leases is lost, `LeaseLost` is raised for all.
"""

from collections.abc import Sequence
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse_jobs.kinds import Lane
from memhouse_jobs.leases import Lease
from memhouse_jobs.queue import JOBS_DUE, RUN_LOCK_ORDER
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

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


async def _for_each(
    uow: UnitOfWork, query: Query[UUID], leases: Sequence[Lease], **parameters: object
) -> None:
    ids, attempts = [each.run_id for each in leases], [each.attempt for each in leases]
    if len(await uow.rows(query, ids=ids, attempts=attempts, **parameters)) < len(set(leases)):
        raise LeaseLost


async def fence_each(uow: UnitOfWork, leases: Sequence[Lease]) -> None:
    """Keep the leases from being lost until this transaction ends."""
    await _for_each(uow, FENCE_EACH, leases)


async def hand_over_each(uow: UnitOfWork, leases: Sequence[Lease], lane: Lane) -> None:
    """End the attempts, and queue the runs on another lane, with their failures forgotten.

    Several runs must be fenced first, which locks them in order.
    """
    await _for_each(uow, HAND_OVER_EACH, leases, lane=lane)
    uow.signal(JOBS_DUE)
