"""The worker loop of one lane."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

from nats.aio.msg import Msg

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.runs import Priority
from memhouse_telemetry import tracing
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.cancellation import cancel_and_wait
from memhouse_workers.pull_consumer import PullConsumer
from memhouse_workers.runner import Handler, JobRunner
from memhouse_workers.streams import JobMessage

MAX_LOAD_WAIT_SECONDS = 0.75  # how long a busy process may put off taking more jobs


class Worker:
    """Pulls and runs a lane's jobs, at most `limit` at once."""

    def __init__(
        self,
        lane: Lane,
        limit: int,
        handlers: Mapping[JobKind, Handler],
        runner: JobRunner,
        broker: Broker,
    ) -> None:
        self._lane = lane
        self._handlers = handlers
        self._runner = runner
        self._broker = broker
        # Backfill leaves a fifth of the slots, and at least one if there are two, to live work.
        self._limits = {Priority.LIVE: limit, Priority.BACKFILL: max(limit * 4 // 5, 1)}
        self._running: set[asyncio.Task[None]] = set()
        self._claiming = 0
        self._slot_freed = asyncio.Event()

    async def run(self, drain_seconds: float) -> None:
        """Work until cancelled, then drain. Attempts that outlast the drain are requeued."""
        pulls = [asyncio.create_task(self._pull(priority)) for priority in Priority]
        try:
            failed, _ = await asyncio.wait(pulls, return_when=asyncio.FIRST_EXCEPTION)
            failed.pop().result()
        finally:
            await cancel_and_wait(pulls, patience=0.5)
            if self._running:
                await asyncio.wait(self._running, timeout=drain_seconds)
            await cancel_and_wait(self._running, patience=2)

    async def _pull(self, priority: Priority) -> None:
        consumer = await PullConsumer.open(self._broker, self._lane, priority)
        try:
            while True:
                await self._runner.load.give_way(MAX_LOAD_WAIT_SECONDS)
                messages = await consumer.next(await self._free_slots(priority))
                # The other priority may have taken some of the slots meanwhile.
                while messages:
                    free = await self._free_slots(priority)
                    await self._start(messages[:free])
                    messages = messages[free:]
        finally:
            await consumer.close()

    async def _free_slots(self, priority: Priority) -> int:
        while (free := self._limits[priority] - len(self._running) - self._claiming) <= 0:
            self._slot_freed.clear()
            await self._slot_freed.wait()
        return free

    async def _start(self, messages: list[Msg]) -> None:
        traceparents: dict[UUID, dict[UUID, str | None]] = defaultdict(dict)
        for message in messages:
            payload = JobMessage.decode(message.data)
            headers = message.headers or {}
            traceparents[payload.account_id][payload.run_id] = headers.get(tracing.HEADER)
        self._claiming += len(messages)
        try:
            for account_id, by_run in traceparents.items():
                for job in await self._runner.claim(account_id, self._lane, list(by_run)):
                    handler = self._handlers[job.claim.lease.kind]
                    attempt = asyncio.create_task(
                        self._runner.run(job, handler, by_run[job.run_id])
                    )
                    self._running.add(attempt)
                    attempt.add_done_callback(self._finished)
            for message in messages:
                await message.ack()
        except (Unavailable, *NatsFailure):
            pass  # An unacknowledged message comes again, and one for a claimed run is dropped.
        finally:
            self._claiming -= len(messages)
            self._slot_freed.set()

    def _finished(self, attempt: asyncio.Task[None]) -> None:
        self._running.discard(attempt)
        self._slot_freed.set()
