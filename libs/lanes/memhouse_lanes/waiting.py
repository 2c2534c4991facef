"""Lets a call wait for a run to end."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from uuid import UUID

from memhouse_lanes.broker import Broker
from memhouse_store import leases
from memhouse_store.pausing import pause

POLL_SECONDS = 1

Answer = TypeVar("Answer")


async def once_settled(
    broker: Broker,
    run_id: UUID,
    seconds: float,
    read: Callable[[], Awaitable[Answer]],
    settled: Callable[[Answer], bool],
) -> Answer:
    """Return the first answer that is settled, or the last one when the time is up."""
    deadline = time.monotonic() + seconds
    async with broker.listen(leases.ended(run_id)) as ended:
        while True:
            answer, left = await read(), deadline - time.monotonic()
            if settled(answer) or left <= 0:
                return answer
            await pause(ended, min(left, POLL_SECONDS))
