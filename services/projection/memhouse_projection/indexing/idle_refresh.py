"""Starts a waiting refresh early while the process has room, so that its items get their vectors.

A refresh is queued for the end of its time bucket, and runs then at the latest. So a signal that is
lost, or a process that stays busy, only leaves it to index a larger page.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_jobs import queue
from memhouse_rpc.throttling import LoadGauge
from memhouse_store.database import Store
from memhouse_store.polling import wait_for_signal
from memhouse_store.sql import Query
from memhouse_workers.broker import Broker

# A new message waits this long for its facts, so that a quick extraction is not slowed down and
# shares the message's refresh.
EXTRACTION_GRACE_SECONDS = 0.25
REST_SECONDS = 0.1  # between early starts, so that steady traffic still shares refreshes
BACKLOG_JOBS = 16  # with more extractions than this not yet released to a worker, it is a backlog
BACKFILL_DELAY = timedelta(seconds=1)

EXPEDITE = Query(
    bool, "SELECT routines.expedite_refresh(:service, :account, :backlog, :backfill_delay)"
)


@dataclass
class IdleRefresher:
    """Makes one of an Account's refreshes due. That one's job then claims the others."""

    store: Store
    broker: Broker
    load: LoadGauge
    _wanted_at: dict[UUID, float] = field(default_factory=dict)  # by Account
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def run_forever(self) -> None:
        for_messages = partial(self._want, EXTRACTION_GRACE_SECONDS)
        async with (
            self.broker.on_signal(f"{queue.MESSAGES_ACCEPTED}.*", for_messages, "refreshers"),
            self.broker.on_signal(f"{queue.CHANGED}.*", partial(self._want, 0), "refreshers"),
        ):
            while True:
                await self._until_wanted()
                await self.load.wait_for_room()
                now = time.monotonic()
                for account_id in [each for each, at in self._wanted_at.items() if at <= now]:
                    del self._wanted_at[account_id]
                    await self.expedite(account_id)
                await asyncio.sleep(REST_SECONDS)

    def _want(self, seconds: float, account: str) -> None:
        account_id, at = UUID(account), time.monotonic() + seconds
        if at < self._wanted_at.get(account_id, at + 1):
            self._wanted_at[account_id] = at
            self._changed.set()

    async def _until_wanted(self) -> None:
        while not self._wanted_at:
            self._changed.clear()
            await self._changed.wait()
        while (seconds := min(self._wanted_at.values()) - time.monotonic()) > 0:
            await wait_for_signal(self._changed, seconds)

    async def expedite(self, account_id: UUID) -> None:
        with suppress(Unavailable):
            (is_due,) = await self.store.call(
                account_id, EXPEDITE, backlog=BACKLOG_JOBS, backfill_delay=BACKFILL_DELAY
            )
            if is_due:
                self.broker.signal(queue.JOBS_DUE)
