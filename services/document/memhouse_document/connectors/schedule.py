"""Starts the syncs that are due. Any number of replicas may run it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_jobs import queue, runs
from memhouse_store.database import Store

TICK_SECONDS = 2

ACCOUNTS = text("SELECT document.accounts_due() AS id")
DUE = text("""
    SELECT id, scope_id FROM document.due_connectors c
    WHERE NOT EXISTS (SELECT FROM ledger.runs r WHERE r.id = c.id AND r.state <> 'completed')
""")


@dataclass(frozen=True)
class Schedule:
    store: Store

    async def keep(self) -> None:
        while True:
            with suppress(Unavailable):
                await self.fire()
            await asyncio.sleep(TICK_SECONDS)

    async def fire(self) -> None:
        async with self.store.unit_of_work(None) as uow:
            accounts = await uow.rows(ACCOUNTS)
        for account in accounts:
            async with self.store.unit_of_work(account.id) as uow:
                await uow.lock(uow.account_id)
                due = await uow.rows(DUE)
                await queue.enqueue(uow, [runs.sync(each.id, each.scope_id) for each in due])
                await uow.commit()
