"""The hourly runs. Their ids are deterministic, so any number of replicas may fire."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid5

from memhouse.errors import Unavailable
from memhouse_admin.identity.accounts import account_ids
from memhouse_admin.operations.dreams import queue_dreams
from memhouse_jobs import queue
from memhouse_jobs.dream_runs import DreamTrigger
from memhouse_jobs.kinds import SWEEPS, JobKind
from memhouse_jobs.runs import Run
from memhouse_store.database import Store

HOURLY = (JobKind.RECONCILE, JobKind.COLLECT, JobKind.REEMBED, *SWEEPS)
TICK_SECONDS = 30


@dataclass(frozen=True)
class Schedule:
    store: Store

    async def keep(self) -> None:
        fired = None
        while True:
            hour = int(time.time() // 3600)
            if hour != fired:
                with suppress(Unavailable):
                    await self.fire(hour)
                    fired = hour
            await asyncio.sleep(TICK_SECONDS)

    async def fire(self, hour: int) -> None:
        for account_id in await account_ids(self.store):
            due = [Run(uuid5(account_id, f"{kind}:{hour}"), kind) for kind in HOURLY]
            async with self.store.unit_of_work(account_id) as uow:
                await queue.enqueue(uow, due)
                await queue_dreams(uow, DreamTrigger("hourly"))
                await uow.commit()
