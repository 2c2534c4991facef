"""Relays due jobs from the outbox to their lanes' streams. Any number of replicas may run."""

import asyncio
import itertools
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from opentelemetry.trace import SpanKind

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import Lane
from memhouse_jobs.queue import JOBS_DUE
from memhouse_store.database import Store
from memhouse_store.polling import wait_for_signal
from memhouse_store.sql import Query
from memhouse_telemetry import metrics, tracing
from memhouse_workers import streams
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.streams import JobMessage

log = logging.getLogger(__name__)

MAX_UNCLAIMED_JOBS = 16  # for one Account, on one lane, at one priority
POLL_SECONDS = 0.5
# Signals that keep finding nothing to release, as behind a full lane, must not make the relay spin.
MAX_FUTILE_PASSES = 3
FUTILE_SLEEP_SECONDS = 0.04
LOSS_CHECK_SECONDS = 3
PUBLISH_GRACE = timedelta(seconds=5)  # how long a released job may take to reach its stream


class ReleasedJob(NamedTuple):
    """A job that is marked as released in the outbox, and is to be published."""

    account_id: UUID
    run_id: UUID
    lane: str
    priority: str
    traceparent: str | None


RELEASE_JOBS = Query(ReleasedJob, "SELECT * FROM routines.release_jobs(:service, :share)")
LANES_WITH_UNCLAIMED_JOBS = Query(
    str, "SELECT * FROM routines.lanes_with_unclaimed_jobs(:service, :lanes)"
)
RECALL_LOST_JOBS = Query(int, "SELECT routines.recall_lost_jobs(:service, :lane, :held, :grace)")


@dataclass(frozen=True)
class OutboxRelay:
    """Publishes due jobs to JetStream, and releases again those that a stream has lost."""

    store: Store
    broker: Broker

    async def release_forever(self) -> None:
        async with self.broker.listen(JOBS_DUE, group="relays") as due:
            futile_passes = 0
            while True:
                futile_passes = 0 if await self.release() else futile_passes + 1
                if futile_passes > MAX_FUTILE_PASSES:
                    await asyncio.sleep(FUTILE_SLEEP_SECONDS)
                if not await wait_for_signal(due, POLL_SECONDS):
                    futile_passes = 0

    async def release(self) -> int:
        """Publish the due jobs and return their number. `recall_lost` repairs a failed publish."""
        if not self.broker.client.is_connected:
            return 0
        try:
            jobs = await self.store.call(None, RELEASE_JOBS, share=MAX_UNCLAIMED_JOBS)
            for job in jobs:
                await self._publish(job)
        except (Unavailable, *NatsFailure):
            return 0
        for lane, account_id in {(job.lane, job.account_id) for job in jobs}:
            self.broker.signal(streams.released_topic(lane, account_id))
        return len(jobs)

    async def _publish(self, job: ReleasedJob) -> None:
        with tracing.span(f"relay {job.lane}", SpanKind.PRODUCER, job.traceparent) as span:
            span.set_attribute("messaging.system", "nats")
            await self.broker.client.publish(
                streams.subject(Lane(job.lane), job.priority, job.run_id),
                JobMessage(job.account_id, job.run_id).encode(),
                headers=tracing.headers() or None,
            )

    async def recall_lost_forever(self) -> None:
        """Check the lanes that have released jobs.

        So that a lost stream is made again, all are checked after a reconnection, and else in turn.
        """
        checked = self.broker.client.stats["reconnects"]
        in_use: set[Lane] = set()
        for in_turn in itertools.cycle(Lane):
            with suppress(Unavailable, *NatsFailure):
                reconnects = self.broker.client.stats["reconnects"]
                names = await self.store.call(None, LANES_WITH_UNCLAIMED_JOBS, lanes=list(Lane))
                before, in_use = in_use, set(map(Lane, names))
                for lane in before & in_use:
                    self.broker.signal(streams.overdue_topic(lane))
                for lane in {in_turn, *in_use} if reconnects == checked else Lane:
                    await self.recall_lost(lane)
                checked = reconnects
            await asyncio.sleep(LOSS_CHECK_SECONDS)

    async def recall_lost(self, lane: Lane) -> None:
        """Set released jobs that their stream does not hold back to waiting."""
        held = await streams.held_runs(self.broker.jetstream, lane, self.broker.replicas)
        (lost,) = await self.store.call(
            None, RECALL_LOST_JOBS, lane=lane, held=held, grace=PUBLISH_GRACE
        )
        if lost:
            metrics.RECALLED_JOBS.labels(lane).inc(lost)
            log.warning("%d lost jobs are relayed again", lost, extra={"lane": lane})
