"""The worker loop of one lane."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID
from weakref import WeakValueDictionary

from nats.aio.msg import Msg

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.leases import Claim
from memhouse_jobs.runs import Priority
from memhouse_store.polling import wait_for_signal
from memhouse_store.sql import Query
from memhouse_telemetry import tracing
from memhouse_workers import streams
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.cancellation import cancel_and_wait
from memhouse_workers.lane_slots import LaneSlots
from memhouse_workers.pull_consumer import PullConsumer
from memhouse_workers.runner import Handler, Job, JobRunner
from memhouse_workers.stall_detector import StallDetector
from memhouse_workers.streams import JobMessage

MAX_LOAD_WAIT_SECONDS = 0.75  # how long a busy process may put off taking more jobs
SLOW_CLAIM_SECONDS = 0.1  # then the worker goes on without it: it may be waiting for an erasure
GATHER_STEP_SECONDS = 0.01
MAX_GATHER_STEPS = 10
POLL_SECONDS = 1  # for unclaimed jobs whose signal was lost, while the lane is full


class UnclaimedJob(NamedTuple):
    """A job that the relay has released, and no worker has taken."""

    account_id: UUID
    run_id: UUID
    priority: str
    traceparent: str | None


SELECT_UNCLAIMED = Query(
    UnclaimedJob, "SELECT * FROM routines.unclaimed_jobs(:service, :lane, :satisfied, :most)"
)


class _Offer(NamedTuple):
    """A job that has a slot, and is to be claimed."""

    run_id: UUID
    priority: Priority
    traceparent: str | None
    remove_from_stream: Callable[[], Awaitable[None]] | None


class Worker:
    """Runs a lane's jobs in the stream's order, `limit` at once.

    While the lane is full, Accounts with less than their share overtake the stream. While the
    stream is stalled, all jobs do.
    """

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
        self._slots = LaneSlots(limit)
        self._running: set[asyncio.Task[None]] = set()
        self._claims: set[asyncio.Task[None]] = set()
        self._hand_offs: set[asyncio.Future[None]] = set()  # transactions that may hand off a job
        self._claim_locks: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()
        self._slot_freed = asyncio.Event()
        self._maybe_waiting: set[UUID] = set()  # Accounts that may have unclaimed jobs
        self._may_overtake = asyncio.Event()
        self._stalls = StallDetector(lane)

    async def run(self, drain_seconds: float) -> None:
        """Work until cancelled, then drain. Attempts that outlast the drain are requeued."""
        loops = [asyncio.create_task(self._pull(priority)) for priority in Priority]
        loops.append(asyncio.create_task(self._overtake()))
        self._broker.local_workers[self._lane] = self
        try:
            failed, _ = await asyncio.wait(loops, return_when=asyncio.FIRST_EXCEPTION)
            failed.pop().result()
        finally:
            del self._broker.local_workers[self._lane]
            await cancel_and_wait(loops, patience=0.5)
            await self._drain(time.monotonic() + drain_seconds)

    async def _drain(self, deadline: float) -> None:
        """A claim that has been sent commits even if it is cancelled, so it is waited for too."""
        if claiming := self._claims | self._hand_offs:
            await asyncio.wait(claiming, timeout=deadline - time.monotonic())
        await cancel_and_wait(self._claims, patience=0.5)
        if self._running:
            await asyncio.wait(self._running, timeout=deadline - time.monotonic())
        await cancel_and_wait(self._running, patience=2)

    @contextmanager
    def spare_slots(self, account_id: UUID, count: int) -> Iterator[timedelta | None]:
        """See `LocalWorker`."""
        if self._runner.load.holds_back(account_id) or not self._slots.can_spare(account_id, count):
            yield None
            return
        self._slots.add(account_id, Priority.LIVE, count)
        self._hand_offs.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield self._runner.lease
        finally:
            self._hand_offs.remove(ended)
            ended.set_result(None)
            self._release(account_id, Priority.LIVE, count)

    def hand_off(self, claim: Claim, traceparent: str | None) -> asyncio.Task[None]:
        """See `LocalWorker`."""
        self._slots.add(claim.lease.account_id, claim.priority, 1)
        return self._run(self._runner.job_for(claim), claim.priority, traceparent)

    async def _pull(self, priority: Priority) -> None:
        consumer = await PullConsumer.open(self._broker, self._lane, priority)
        try:
            while True:
                await self._runner.load.give_way(MAX_LOAD_WAIT_SECONDS)
                wanted = await self._free_slots(priority)
                messages = await consumer.next(wanted)
                self._stalls.note_pull(priority, delivered=bool(messages))
                await self._stalls.repair(self._broker, priority)
                may_be_backlog = len(messages) >= wanted
                # The other priority may have taken some of the slots meanwhile.
                while messages:
                    free = await self._free_slots(priority)
                    await self._start(self._reserve_delivered(messages[:free], priority))
                    messages = messages[free:]
                if may_be_backlog:
                    await self._gather_slots(priority)
        finally:
            await consumer.close()

    async def _free_slots(self, priority: Priority, at_least: int = 1) -> int:
        while (free := self._slots.free(priority)) < at_least:
            self._slot_freed.clear()
            await self._slot_freed.wait()
        return free

    async def _gather_slots(self, priority: Priority) -> None:
        """Wait for half of the slots, since jobs that start together share their transactions.

        That delays nothing while the event loop is busy anyway, so it ends once the loop is not.
        """
        await self._free_slots(priority)
        for _ in range(MAX_GATHER_STEPS):
            cpu_before = time.thread_time()
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHER_STEP_SECONDS):
                    await self._free_slots(priority, self._slots.half(priority))
                    return
            if time.thread_time() - cpu_before < GATHER_STEP_SECONDS / 2:
                return

    def _reserve_delivered(
        self, messages: list[Msg], priority: Priority
    ) -> dict[UUID, list[_Offer]]:
        payloads = [JobMessage.decode(message.data) for message in messages]
        offers = defaultdict(list)
        for message, job in zip(messages, payloads, strict=True):
            traceparent = (message.headers or {}).get(tracing.HEADER)
            offers[job.account_id].append(_Offer(job.run_id, priority, traceparent, message.ack))
            self._slots.add(job.account_id, priority, 1)
        self._wake_if_owed()
        return offers

    async def _overtake(self) -> None:
        """Take jobs from the outbox, since a stream cannot be read past another Account's."""
        released, overdue = streams.released_topic(self._lane), streams.overdue_topic(self._lane)
        async with (
            self._broker.on_signal(released, lambda token: self._note(UUID(token))),
            self._broker.on_signal(overdue, lambda _: self._note_overdue()),
        ):
            while True:
                await wait_for_signal(self._may_overtake, POLL_SECONDS)
                if self._slots.is_contended or self._stalls.needs_outbox:
                    await self._runner.load.give_way(MAX_LOAD_WAIT_SECONDS)
                    self._maybe_waiting.clear()
                    with suppress(Unavailable):
                        await self._start(self._reserve_owed(await self._unclaimed()))

    async def _unclaimed(self) -> list[UnclaimedJob]:
        satisfied = [] if self._stalls.needs_outbox else self._slots.satisfied()
        jobs = await self._runner.store.call(
            None, SELECT_UNCLAIMED, lane=self._lane, satisfied=satisfied, most=self._slots.ceiling
        )
        self._stalls.note_unclaimed(Priority(job.priority) for job in jobs)
        return jobs

    def _reserve_owed(self, jobs: list[UnclaimedJob]) -> dict[UUID, list[_Offer]]:
        offers = defaultdict(list)
        for job in jobs:
            priority = Priority(job.priority)
            if priority in self._stalls.stalled and self._slots.free(priority):
                remove = None  # its delivery will show that the stall is over
            elif self._slots.is_contended and self._slots.owed(job.account_id, priority):
                remove = partial(self._delete, streams.subject(self._lane, priority, job.run_id))
            else:
                continue
            offers[job.account_id].append(_Offer(job.run_id, priority, job.traceparent, remove))
            self._slots.add(job.account_id, priority, 1)
        return offers

    async def _delete(self, subject: str) -> None:
        """Otherwise the messages of overtaking jobs would pile up while the lane is full.

        A purge by subject would make the consumer skip the messages before it. If the run was
        released again meanwhile, the relay finds it lost and publishes it anew.
        """
        if self._broker.client.is_connected:
            jetstream, stream = self._broker.jetstream, streams.stream_name(self._lane)
            if sequence := (await jetstream.get_last_msg(stream, subject)).seq:
                await jetstream.delete_msg(stream, sequence)

    def _note(self, account_id: UUID) -> None:
        self._maybe_waiting.add(account_id)
        self._wake_if_owed()

    def _note_overdue(self) -> None:
        self._stalls.note_overdue(filter(self._slots.free, Priority))
        self._wake_if_owed()

    def _wake_if_owed(self) -> None:
        """A lone Account is never owed a slot, so its backlog costs no query here."""
        if self._stalls.needs_outbox or (
            self._slots.is_contended
            and any(self._slots.owed(each, Priority.LIVE) for each in self._maybe_waiting)
        ):
            self._may_overtake.set()

    async def _start(self, offers: Mapping[UUID, list[_Offer]]) -> None:
        """Claim and start the jobs. An Account whose claim is blocked holds up no other."""
        awaited = []
        for account_id, own in offers.items():
            lock = self._claim_locks.setdefault(account_id, asyncio.Lock())
            self._claims.add(claim := asyncio.create_task(self._claim(account_id, own, lock)))
            claim.add_done_callback(self._claims.discard)
            if not lock.locked():
                awaited.append(claim)
        if awaited:
            for claim in (await asyncio.wait(awaited, timeout=SLOW_CLAIM_SECONDS))[0]:
                claim.result()

    async def _claim(self, account_id: UUID, offers: list[_Offer], lock: asyncio.Lock) -> None:
        by_run, unused = {offer.run_id: offer for offer in offers}, list(offers)
        # A message that stays in the stream comes again, and one for a claimed run is dropped.
        with suppress(Unavailable, *NatsFailure):
            try:
                async with lock:  # so that blocked claims hold one connection between them
                    jobs = await self._runner.claim(account_id, self._lane, list(by_run))
                for job in jobs:
                    offer = by_run[job.run_id]
                    self._run(job, offer.priority, offer.traceparent)
                    unused.remove(offer)
            finally:
                for offer in unused:
                    self._release(account_id, offer.priority)
            for offer in offers:
                if offer.remove_from_stream:
                    await offer.remove_from_stream()

    def _run(self, job: Job, priority: Priority, traceparent: str | None) -> asyncio.Task[None]:
        """Start an attempt that has a slot."""
        lease = job.claim.lease
        attempt = asyncio.create_task(
            self._runner.run(job, self._handlers[lease.kind], traceparent)
        )
        self._running.add(attempt)
        attempt.add_done_callback(partial(self._finished, lease.account_id, priority))
        return attempt

    def _finished(self, account_id: UUID, priority: Priority, attempt: asyncio.Task[None]) -> None:
        self._running.discard(attempt)
        self._release(account_id, priority)
        self._note(account_id)

    def _release(self, account_id: UUID, priority: Priority, count: int = 1) -> None:
        self._slots.add(account_id, priority, -count)
        self._slot_freed.set()
