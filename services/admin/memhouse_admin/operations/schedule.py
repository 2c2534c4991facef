"""Queues the hourly runs. Their ids are deterministic, so several replicas queue each only once."""

import asyncio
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

HOURLY_JOBS = (JobKind.RECONCILE, JobKind.GARBAGE_COLLECT, JobKind.REEMBED, *SWEEPS)
TICK_SECONDS = 30


@dataclass(frozen=True)
class Schedule:
    """Queues every Account's maintenance and dream-time runs at the start of each hour."""

    store: Store

    async def run_forever(self) -> None:
        last_fired_hour = None
        while True:
            hour = int(self.store.clock().timestamp() // 3600)
            if hour != last_fired_hour:
                with suppress(Unavailable):
                    await self.fire(hour)
                    last_fired_hour = hour
            await asyncio.sleep(TICK_SECONDS)

    async def fire(self, hour: int) -> None:
        """Queue the runs of one hour, which is counted from the Unix epoch."""
        for account_id in await account_ids(self.store):
            due = [Run(uuid5(account_id, f"{kind}:{hour}"), kind) for kind in HOURLY_JOBS]
            async with self.store.unit_of_work(account_id) as uow:
                await queue.enqueue(uow, due)
                await queue_dreams(uow, DreamTrigger("hourly"))
                await uow.commit()
