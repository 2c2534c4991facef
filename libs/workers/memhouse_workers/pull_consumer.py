"""Pulls one consumer's jobs. The client's own `fetch` would hold a job back to fill its batch."""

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

PULL_SECONDS = 2


class PullConsumer:
    def __init__(self, broker: Broker, inbox: Subscription, lane: Lane, priority: Priority) -> None:
        self._client = broker.client
        self._inbox = inbox
        self._pull = f"$JS.API.CONSUMER.MSG.NEXT.{stream_name(lane)}.{priority}"
        self._owed = 0
        self._expires = 0.0

    @classmethod
    async def open(cls, broker: Broker, lane: Lane, priority: Priority) -> "PullConsumer":
        return cls(broker, await broker.client.subscribe(broker.client.new_inbox()), lane, priority)

    async def next(self, most: int) -> list[Msg]:
        """Return the jobs that have arrived, or none if a short wait brings none."""
        arrived: list[Msg] = []
        try:
            if self._owed <= 0 or time.monotonic() >= self._expires:
                await self._ask(most)
            with suppress(TimeoutError):
                arrived.append(await self._inbox.next_msg(self._expires - time.monotonic()))
            while self._inbox.pending_msgs:
                arrived.append(await self._inbox.next_msg())
        except NatsFailure:
            await asyncio.sleep(PULL_SECONDS)
        # The rest are statuses, such as a missing consumer. The pull then runs out and is renewed.
        jobs = [message for message in arrived if message.data]
        self._owed -= len(jobs)
        return jobs

    async def _ask(self, most: int) -> None:
        self._owed, self._expires = most, time.monotonic() + PULL_SECONDS
        if self._client.is_connected:
            request = json.dumps({"batch": most, "expires": PULL_SECONDS * 10**9})
            await self._client.publish(self._pull, request.encode(), self._inbox.subject)

    async def close(self) -> None:
        with suppress(*NatsFailure):
            await self._inbox.unsubscribe()
