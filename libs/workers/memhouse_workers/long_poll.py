"""Lets a call wait for a run to end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from uuid import UUID

from memhouse_jobs import leases
from memhouse_store.polling import wait_for_signal
from memhouse_workers.broker import Broker

POLL_SECONDS = 1

Result = TypeVar("Result")


async def long_poll(
    broker: Broker,
    run_id: UUID,
    seconds: float,
    read: Callable[[], Awaitable[Result]],
    is_final: Callable[[Result], bool],
    attempt: asyncio.Task[None] | None = None,
) -> Result:
    """Repeat `read` until its result `is_final` or the time is up, and return the last result.

    If the run's `attempt` is given, it is waited for first, so that one read is mostly enough.
    """
    deadline = time.monotonic() + seconds
    if attempt and seconds:
        await asyncio.wait([attempt], timeout=min(seconds, POLL_SECONDS))
    if not seconds or (attempt and attempt.done()):
        result = await read()
        if is_final(result) or not seconds:
            return result
    async with broker.listen(leases.ended_topic(run_id)) as ended:
        while True:
            result, left = await read(), deadline - time.monotonic()
            if is_final(result) or left <= 0:
                return result
            await wait_for_signal(ended, min(left, POLL_SECONDS))
