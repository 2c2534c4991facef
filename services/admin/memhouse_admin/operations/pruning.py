"""Deletes old completed runs, and usage that no report reaches. A job goes as its run ends.

A replay stays safe without its run: a message has its stamp, and a refresh its cursors.
"""

from uuid import UUID

from sqlalchemy import text

from memhouse_store.database import Store

PAGE_ROWS = 5000

# A scope's latest refresh stays, since it holds the scope's plan.
RUNS = text("""
    DELETE FROM ledger.runs WHERE id = ANY (ARRAY(
        SELECT id FROM ledger.runs r
        WHERE state = 'completed' AND finished_at < now() - interval '1 day'
          AND (kind <> 'refresh' OR EXISTS (
              SELECT FROM ledger.runs later WHERE later.kind = 'refresh'
                 AND later.scope_id = r.scope_id AND later.created_at > r.created_at))
        LIMIT :size FOR UPDATE SKIP LOCKED))
    RETURNING id
""")
USAGE = text("""
    DELETE FROM ledger.usage WHERE id = ANY (ARRAY(
        SELECT id FROM ledger.usage WHERE at < now() - interval '367 days' LIMIT :size))
    RETURNING id
""")


async def prune(store: Store, account_id: UUID) -> int:
    pruned = 0
    for delete in (RUNS, USAGE):
        page = PAGE_ROWS
        while page == PAGE_ROWS:
            async with store.unit_of_work(account_id) as uow:
                page = len(await uow.rows(delete, size=PAGE_ROWS))
                await uow.commit()
            pruned += page
    return pruned
