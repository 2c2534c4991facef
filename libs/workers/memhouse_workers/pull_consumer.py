"""Pulls job messages from JetStream, each as soon as it arrives."""

import asyncio
import json
import time
from contextlib import suppress

from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from memhouse_jobs.kinds import Lane
from memhouse_jobs.runs import Priority
from memhouse_store.polling import wait_for_signal
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.streams import stream_name

PULL_EXPIRY_SECONDS = 2


class PullConsumer:
    """Reads one lane at one priority. The `fetch` of nats-py would delay jobs to fill a batch."""

    _inbox: Subscription

    def __init__(self, broker: Broker, lane: Lane, priority: Priority) -> None:
        self._client = broker.client
        self._pull_subject = f"$JS.API.CONSUMER.MSG.NEXT.{stream_name(lane)}.{priority}"
        self._jobs: list[Msg] = []
        self._has_jobs = asyncio.Event()
        self._outstanding = 0
        self._expires = 0.0

    @classmethod
    async def open(cls, broker: Broker, lane: Lane, priority: Priority) -> "PullConsumer":
        consumer, client = cls(broker, lane, priority), broker.client
        consumer._inbox = await client.subscribe(client.new_inbox(), cb=consumer._receive)
        return consumer

    async def _receive(self, message: Msg) -> None:
        # A message without data is a status, such as "no consumer". The pull expires and is resent.
        if message.data:
            self._jobs.append(message)
            self._has_jobs.set()

    async def next(self, batch_size: int) -> list[Msg]:
        """Return the jobs that have arrived, or none if a short wait brings none."""
        try:
            if self._outstanding <= 0 or time.monotonic() >= self._expires:
                await self._request(batch_size)
        except NatsFailure:
            await asyncio.sleep(PULL_EXPIRY_SECONDS)
        await wait_for_signal(self._has_jobs, self._expires - time.monotonic())
        jobs, self._jobs = self._jobs, []
        self._outstanding -= len(jobs)
        return jobs

    async def _request(self, batch_size: int) -> None:
        self._outstanding, self._expires = batch_size, time.monotonic() + PULL_EXPIRY_SECONDS
        if self._client.is_connected:
            request = json.dumps({"batch": batch_size, "expires": PULL_EXPIRY_SECONDS * 10**9})
            await self._client.publish(self._pull_subject, request.encode(), self._inbox.subject)

    async def close(self) -> None:
        with suppress(*NatsFailure):
            await self._inbox.unsubscribe()
