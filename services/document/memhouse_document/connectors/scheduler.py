"""Queues the syncs that are due. Any number of replicas may run it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_jobs import queue, runs
from memhouse_store.database import Store
from memhouse_store.sql import Query

POLL_SECONDS = 2


class DueConnector(NamedTuple):
    """A connector whose next sync is due."""

    id: UUID
    scope_id: UUID


SELECT_ACCOUNTS_DUE = Query(UUID, "SELECT document.accounts_due()")
SELECT_CONNECTORS_DUE = Query(
    DueConnector,
    """
    SELECT id, scope_id FROM document.due_connectors c
    WHERE NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = c.id AND r.state <> 'completed')
    """,
)


@dataclass(frozen=True)
class SyncScheduler:
    """Polls for connectors that are due, in every Account."""

    store: Store

    async def run_forever(self) -> None:
        while True:
            with suppress(Unavailable):
                await self.enqueue_due()
            await asyncio.sleep(POLL_SECONDS)

    async def enqueue_due(self) -> None:
        async with self.store.unit_of_work(None) as uow:
            account_ids = await uow.rows(SELECT_ACCOUNTS_DUE)
        for account_id in account_ids:
            async with self.store.unit_of_work(account_id) as uow:
                await uow.lock(account_id)
                due = await uow.rows(SELECT_CONNECTORS_DUE)
                await queue.enqueue(uow, [runs.sync(each.id, each.scope_id) for each in due])
                await uow.commit()
