"""Lets a call wait for a run to end."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from uuid import UUID

from memhouse_jobs import leases
from memhouse_store.signals import wait_for_signal
from memhouse_workers.broker import Broker

POLL_SECONDS = 1

Answer = TypeVar("Answer")


async def long_poll(
    broker: Broker,
    run_id: UUID,
    seconds: float,
    read: Callable[[], Awaitable[Answer]],
    settled: Callable[[Answer], bool],
) -> Answer:
    """Return the first answer that is settled, or the last one when the time is up."""
    deadline = time.monotonic() + seconds
    async with broker.listen(leases.ended_topic(run_id)) as ended:
        while True:
            answer, left = await read(), deadline - time.monotonic()
            if settled(answer) or left <= 0:
                return answer
            await wait_for_signal(ended, min(left, POLL_SECONDS))
