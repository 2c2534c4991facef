"""Pulls job messages from JetStream, each as soon as it arrives."""

import asyncio
import json
import time
from contextlib import suppress

from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from memhouse_jobs.kinds import Lane
from memhouse_jobs.runs import Priority
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.streams import stream_name

PULL_EXPIRY_SECONDS = 2


class PullConsumer:
    """Reads one lane at one priority. The `fetch` of nats-py would delay jobs to fill a batch."""

    def __init__(self, broker: Broker, inbox: Subscription, lane: Lane, priority: Priority) -> None:
        self._client = broker.client
        self._inbox = inbox
        self._pull_subject = f"$JS.API.CONSUMER.MSG.NEXT.{stream_name(lane)}.{priority}"
        self._outstanding = 0
        self._expires = 0.0

    @classmethod
    async def open(cls, broker: Broker, lane: Lane, priority: Priority) -> "PullConsumer":
        return cls(broker, await broker.client.subscribe(broker.client.new_inbox()), lane, priority)

    async def next(self, batch_size: int) -> list[Msg]:
        """Return the jobs that have arrived, or none if a short wait brings none."""
        arrived: list[Msg] = []
        try:
            if self._outstanding <= 0 or time.monotonic() >= self._expires:
                await self._request(batch_size)
            with suppress(TimeoutError):
                arrived.append(await self._inbox.next_msg(self._expires - time.monotonic()))
            while self._inbox.pending_msgs:
                arrived.append(await self._inbox.next_msg())
        except NatsFailure:
            await asyncio.sleep(PULL_EXPIRY_SECONDS)
        # A message without data is a status, such as "no consumer". The pull expires and is resent.
        jobs = [message for message in arrived if message.data]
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
