"""Relays due jobs from the outbox to their lanes' streams. Any number of replicas may run."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from opentelemetry.trace import SpanKind
from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import Lane
from memhouse_jobs.queue import JOBS_DUE
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.signals import wait_for_signal
from memhouse_telemetry import metrics, tracing
from memhouse_workers import streams
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.streams import JobMessage

log = logging.getLogger(__name__)

SHARE = 16  # unclaimed jobs that one Account may have on one lane at one priority
POLL_SECONDS = 0.5
IDLE_GAP_SECONDS = 0.02  # after a pass that found nothing, so that signals cannot make it spin
AUDIT_SECONDS = 3
GRACE = timedelta(seconds=5)  # between a job's release and its arrival in the stream

RELEASE = text("SELECT * FROM ledger.release_jobs(:share)")
RECALL = text("SELECT ledger.recall_lost_jobs(:lane, :held, :grace) AS jobs")


@dataclass(frozen=True)
class Relay:
    store: Store
    broker: Broker

    async def relay(self) -> None:
        async with self.broker.listen(JOBS_DUE, group="relays") as due:
            while True:
                if not await self.release():
                    await asyncio.sleep(IDLE_GAP_SECONDS)
                await wait_for_signal(due, POLL_SECONDS)

    async def release(self) -> int:
        """A job that is released but then not published is found by `recall_lost`."""
        if not self.broker.client.is_connected:
            return 0
        try:
            async with self.store.unit_of_work(None) as uow:
                jobs = await uow.rows(RELEASE, share=SHARE)
                await uow.commit()
            for job in jobs:
                await self._publish(job)
        except (Unavailable, *NatsFailure):
            return 0
        return len(jobs)

    async def _publish(self, job: Row) -> None:
        with tracing.span(f"relay {job.lane}", SpanKind.PRODUCER, job.traceparent) as span:
            span.set_attribute("messaging.system", "nats")
            await self.broker.client.publish(
                streams.subject(Lane(job.lane), job.priority, job.run_id),
                JobMessage(job.account_id, job.run_id).encode(),
                headers={"Nats-Msg-Id": str(new_id()), **tracing.headers()},
            )

    async def watch_streams(self) -> None:
        while True:
            with suppress(Unavailable, *NatsFailure):
                await self.recall_lost()
            await asyncio.sleep(AUDIT_SECONDS)

    async def recall_lost(self) -> None:
        for lane in Lane:
            held = await streams.held_runs(self.broker.jetstream, lane, self.broker.replicas)
            async with self.store.unit_of_work(None) as uow:
                lost = await uow.one(RECALL, lane=lane, held=held, grace=GRACE)
                await uow.commit()
            if lost.jobs:
                metrics.RECALLED_JOBS.labels(lane).inc(lost.jobs)
                log.warning("%d lost jobs are relayed again", lost.jobs, extra={"lane": lane})
