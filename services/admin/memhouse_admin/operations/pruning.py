"""Deletes old completed runs and webhook deliveries, and usage rows that no report asks for.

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
DELETE_OLD_USAGE = [
    Query(
        UUID,
        f"""
        DELETE FROM {table} WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM {table} WHERE {column} < current_date - 367 LIMIT :size))
        RETURNING account_id
        """,
    )
    for table, column in (("ledger.daily_usage", "day"), ("ledger.failed_calls", "at"))
]
DELETE_OLD_DELIVERIES = Query(
    UUID,
    """
    DELETE FROM admin.webhook_deliveries WHERE id = ANY (ARRAY(
        SELECT id
        FROM (VALUES ('delivered', 3), ('pending', 30), ('retrying', 30), ('failed', 30))
                 AS kept (status, days),
             LATERAL (SELECT id FROM admin.webhook_deliveries
                      WHERE status = kept.status AND created_at < now() - days * interval '1 day'
                      ORDER BY created_at LIMIT :size FOR UPDATE SKIP LOCKED) expired
        LIMIT :size))
    RETURNING id
    """,
)


async def prune(store: Store, account_id: UUID) -> int:
    """Delete in batches, each in its own transaction. Return the number of rows deleted."""
    pruned = 0
    for delete in (DELETE_OLD_RUNS, *DELETE_OLD_USAGE, DELETE_OLD_DELIVERIES):
        deleted = DELETE_BATCH_SIZE
        while deleted == DELETE_BATCH_SIZE:
            async with store.unit_of_work(account_id) as uow:
                deleted = len(await uow.rows(delete, size=DELETE_BATCH_SIZE))
                await uow.commit()
            pruned += deleted
    return pruned
