"""Deletes old completed runs. A job leaves the outbox as its run ends, so needs no pruning.

A replay stays safe without its run: a message has its stamp, and a refresh its cursors.
"""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse_store.database import Store

KEEP = timedelta(days=1)
PAGE_RUNS = 5000

# A scope's latest refresh stays, since it holds the scope's plan.
PRUNE = text("""
    DELETE FROM ledger.runs WHERE id = ANY (ARRAY(
        SELECT id FROM ledger.runs r
        WHERE state = 'completed' AND finished_at < now() - :keep ::interval
          AND (kind <> 'refresh' OR EXISTS (
              SELECT FROM ledger.runs later WHERE later.kind = 'refresh'
                 AND later.scope_id = r.scope_id AND later.created_at > r.created_at))
        LIMIT :size FOR UPDATE SKIP LOCKED))
    RETURNING id
""")


async def prune(store: Store, account_id: UUID) -> int:
    pruned = 0
    while True:
        async with store.unit_of_work(account_id) as uow:
            page = len(await uow.rows(PRUNE, keep=KEEP, size=PAGE_RUNS))
            await uow.commit()
        pruned += page
        if page < PAGE_RUNS:
            return pruned
