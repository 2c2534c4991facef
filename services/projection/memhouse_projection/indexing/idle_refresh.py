"""Starts a waiting refresh early while the process has room, so that its items get their vectors.

A refresh is queued for the end of its time bucket, and runs then at the latest. So a signal that is
lost, or a process that stays busy, only leaves it to index a larger page. A quiet Account does not
wait for the room that other Accounts take up.
"""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_jobs import queue
from memhouse_jobs.kinds import Lane
from memhouse_jobs.leases import ClaimedRun, claims_of
from memhouse_rpc.load_gauge import LoadGauge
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


@dataclass(slots=True)
class TracedRun(ClaimedRun):
    """A claimed run, with the trace that its job belongs to."""

    traceparent: str | None


_LIMITS = {"backlog": BACKLOG_JOBS, "backfill_delay": BACKFILL_DELAY}
_ARGUMENTS = ":service, :account, :backlog, :backfill_delay"
CLAIM_EARLY = Query(TracedRun, f"SELECT * FROM routines.claim_early_refresh({_ARGUMENTS}, :lease)")
EXPEDITE = Query(bool, f"SELECT routines.expedite_refresh({_ARGUMENTS})")


class _Timetable:
    """When each Account wants its refresh to start, on the monotonic clock."""

    def __init__(self) -> None:
        self._times: dict[UUID, float] = {}
        self._changed = asyncio.Event()

    def add(self, account_id: UUID, at: float) -> None:
        if at < self._times.get(account_id, at + 1):
            self._times[account_id] = at
            self._changed.set()

    def discard(self, account_id: UUID) -> None:
        self._times.pop(account_id, None)

    def due(self) -> list[UUID]:
        now = time.monotonic()
        return [account_id for account_id, at in self._times.items() if at <= now]

    async def until_due(self) -> None:
        while (seconds := min(self._times.values(), default=math.inf) - time.monotonic()) > 0:
            await wait_for_signal(self._changed, seconds)


@dataclass
class IdleRefresher:
    """Starts one of an Account's refreshes. That one's job then claims the others."""

    store: Store
    broker: Broker
    load: LoadGauge
    _wanted: _Timetable = field(default_factory=_Timetable)
    _wanted_by_quiet: _Timetable = field(default_factory=_Timetable)

    async def run_forever(self) -> None:
        for_messages = partial(self._want, EXTRACTION_GRACE_SECONDS)
        async with (
            self.broker.on_signal(f"{queue.MESSAGES_ACCEPTED}.*", for_messages, "refreshers"),
            self.broker.on_signal(f"{queue.CHANGED}.*", partial(self._want, 0), "refreshers"),
            asyncio.TaskGroup() as loops,
        ):
            loops.create_task(self._start_when_idle())
            loops.create_task(self._start_for_quiet_accounts())

    def _want(self, seconds: float, account: str) -> None:
        account_id, at = UUID(account), time.monotonic() + seconds
        self._wanted.add(account_id, at)
        if self.load.is_quiet(account_id):
            self._wanted_by_quiet.add(account_id, at)

    async def _start_when_idle(self) -> None:
        while True:
            await self._wanted.until_due()
            await self.load.wait_for_room()
            for account_id in self._wanted.due():
                await self.expedite(account_id)
            await asyncio.sleep(REST_SECONDS)

    async def _start_for_quiet_accounts(self) -> None:
        """One at a time, so that however many they are, they take only a part of a busy process."""
        while True:
            await self._wanted_by_quiet.until_due()
            await self.expedite(self._wanted_by_quiet.due()[0])
            await asyncio.sleep(REST_SECONDS)

    async def expedite(self, account_id: UUID) -> None:
        self._wanted.discard(account_id)
        self._wanted_by_quiet.discard(account_id)
        # A claim commits even if its call is cancelled, so a stopping worker waits for it.
        if await asyncio.shield(self._hand_off(account_id)):
            return
        with suppress(Unavailable):
            (is_due,) = await self.store.call(account_id, EXPEDITE, **_LIMITS)
            if is_due:
                self.broker.signal(queue.JOBS_DUE)

    async def _hand_off(self, account_id: UUID) -> bool:
        """Start a refresh in this process, if it has a slot for it."""
        if not (worker := self.broker.local_workers.get(Lane.PROJECTION)):
            return False
        with suppress(Unavailable), worker.spare_slots(account_id, 1) as lease:
            if lease:
                runs = await self.store.call(account_id, CLAIM_EARLY, **_LIMITS, lease=lease)
                for run, claim in zip(runs, claims_of(account_id, runs), strict=True):
                    worker.hand_off(claim, run.traceparent)
                return bool(runs)
        return False
