"""Has an Account to itself for a moment, so that nothing read before it is written after it."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from uuid import UUID

from asyncpg import LockNotAvailableError
from sqlalchemy import text

from memhouse_jobs.kinds import JobKind
from memhouse_jobs.queue import JOBS_DUE
from memhouse_store.database import ERASURE_LOCK, Store
from memhouse_store.unit_of_work import UnitOfWork

PAUSE_SECONDS = 1
CONTENT_READERS = tuple(kind for kind in JobKind if kind.spec.reads_content)

# The Account's writers queue behind a waiting lock, so it gives way to a long commit.
IMPATIENT = text("SET LOCAL lock_timeout = '500ms'")
PATIENT = text("SET LOCAL lock_timeout TO DEFAULT")
LOCK = text(f"SELECT pg_advisory_xact_lock({ERASURE_LOCK})")
# A commit holds its own run and then queues a refresh or a follow-up, so those come last.
TAKE_BACK = text("""
    WITH taken AS (
        UPDATE ledger.runs SET state = 'pending', snoozes = snoozes + 1
        WHERE id = ANY (ARRAY(
            SELECT id FROM ledger.runs
            WHERE id = ANY (ARRAY(SELECT run_id FROM ledger.outbox))
              AND state = 'running' AND kind = ANY (:kinds)
            ORDER BY kind IN ('refresh', 'follow_up'), id FOR UPDATE))
        RETURNING id)
    UPDATE ledger.outbox SET state = 'waiting', due_at = now()
    WHERE run_id = ANY (ARRAY(TABLE taken))
""")


@asynccontextmanager
async def exclusive_erasure_lock(
    store: Store, account_id: UUID, kinds: Collection[JobKind] = CONTENT_READERS
) -> AsyncIterator[UnitOfWork]:
    """Hold the erasure lock alone, and end the attempts of these kinds that are under way.

    A claim needs that lock too. So each attempt has committed, is fenced out, or begins later.
    """
    while True:
        async with store.unit_of_work(account_id) as uow:
            if await _took_over(uow, kinds):
                yield uow
                return
        await asyncio.sleep(PAUSE_SECONDS)


async def _took_over(uow: UnitOfWork, kinds: Collection[JobKind]) -> bool:
    try:
        await uow.execute(IMPATIENT)
        await uow.execute(LOCK)
        await uow.execute(TAKE_BACK, kinds=list(kinds))
    except LockNotAvailableError:
        return False
    await uow.execute(PATIENT)
    uow.signal(JOBS_DUE)
    return True
