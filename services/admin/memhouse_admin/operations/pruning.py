"""Deletes old completed runs, and usage rows older than any report can ask for.

Jobs need no pruning, since each is deleted when its run ends. A replay is safe without its run: a
message is marked as extracted, and a refresh has its cursors.
"""

from uuid import UUID

from memhouse_store.database import Store
from memhouse_store.sql import Query

DELETE_BATCH_SIZE = 5000

# A scope's latest refresh stays, since it holds the scope's plan.
DELETE_OLD_RUNS = Query(
    UUID,
    """
    DELETE FROM ledger.runs WHERE id = ANY (ARRAY(
        SELECT id FROM ledger.runs r
        WHERE state = 'completed' AND finished_at < now() - interval '1 day'
          AND (kind <> 'refresh' OR EXISTS (
              SELECT FROM ledger.runs later WHERE later.kind = 'refresh'
                 AND later.scope_id = r.scope_id AND later.created_at > r.created_at))
        LIMIT :size FOR UPDATE SKIP LOCKED))
    RETURNING id
    """,
)
DELETE_OLD_USAGE = Query(
    UUID,
    """
    DELETE FROM ledger.usage WHERE id = ANY (ARRAY(
        SELECT id FROM ledger.usage WHERE at < now() - interval '367 days' LIMIT :size))
    RETURNING id
    """,
)


async def prune(store: Store, account_id: UUID) -> int:
    """Delete in batches, each in its own transaction. Return the number of rows deleted."""
    pruned = 0
    for delete in (DELETE_OLD_RUNS, DELETE_OLD_USAGE):
        deleted = DELETE_BATCH_SIZE
        while deleted == DELETE_BATCH_SIZE:
            async with store.unit_of_work(account_id) as uow:
                deleted = len(await uow.rows(delete, size=DELETE_BATCH_SIZE))
                await uow.commit()
            pruned += deleted
    return pruned
