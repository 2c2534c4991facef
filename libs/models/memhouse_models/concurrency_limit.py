"""Adapts the number of calls in flight to what one model server can take.

A server that works on one call at a time accepts the others and queues them silently, so it looks
like any other until it answers. The limit therefore starts wide open, and two rules do the rest:

- Time in the server's queue is not a call's own. Each answer restarts the other calls' timeouts.
- When queueing makes an answer slow, the limit falls, and further calls wait here instead.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from uuid import UUID

from memhouse_models.failures import CallBlocked
from memhouse_store.fair_slots import FairSlots

TARGET_SHARE_OF_TIMEOUT = 0.5  # how long a call may take, queueing included, before the limit falls
QUEUED_SLOWDOWN = 1.5  # a call this much slower than one to an idle server may have been queued
TOLERANCE_SHARE_OF_TIMEOUT = 0.01  # shorter differences in time are ignored
BUSY_WAIT_SECONDS = 5


@dataclass(eq=False, slots=True)
class _Call:
    timeout: asyncio.Timeout
    sent_at: float
    position: int  # the calls in flight when it was sent, itself included
    most_others: int  # the most other calls that were in flight at once
    restarts: int = 0
    overtaken: bool = False  # a later call was answered first, so this one was not in a queue


class ConcurrencyLimit:
    """One server's limit. Hold a `slot` for each call, and make the request within `timed`."""

    def __init__(self, maximum: int, timeout_seconds: float) -> None:
        self._maximum = maximum
        self._timeout_seconds = timeout_seconds
        self._slots = FairSlots(maximum)
        self._in_flight: set[_Call] = set()
        self._unqueued_seconds: float | None = None  # the first answer since the server was idle

    @property
    def limit(self) -> int:
        return self._slots.limit

    @limit.setter
    def limit(self, limit: int) -> None:
        self._slots.resize(limit)

    @asynccontextmanager
    async def slot(
        self, deadline: float | None = None, account_id: UUID | None = None
    ) -> AsyncIterator[None]:
        """Wait for a turn. A call with a deadline goes first, and is blocked if that passes."""
        try:
            async with nullcontext() if deadline is None else asyncio.timeout_at(deadline):
                await self._slots.acquire(account_id, urgent=deadline is not None)
        except TimeoutError:
            raise CallBlocked("provider_busy", BUSY_WAIT_SECONDS) from None
        try:
            yield
        finally:
            self._slots.release(account_id)

    @asynccontextmanager
    async def timed(self) -> AsyncIterator[None]:
        """Apply the timeout to one request, and learn from it. Any other error teaches nothing."""
        loop, others = asyncio.get_running_loop(), len(self._in_flight)
        if not others:
            self._unqueued_seconds = None
        for other in self._in_flight:
            other.most_others = max(other.most_others, others)
        call = _Call(asyncio.timeout(self._timeout_seconds), loop.time(), others + 1, others)
        self._in_flight.add(call)
        try:
            async with call.timeout:
                yield
        except TimeoutError:
            if call.most_others and not call.overtaken:
                self.limit = 1  # the server may have been sharing its time among them all
            raise
        finally:
            self._in_flight.remove(call)
        self._restart_timeouts(call, loop.time())
        self._adapt(call, loop.time() - call.sent_at)

    def _restart_timeouts(self, answered: _Call, now: float) -> None:
        """Once for each call that can have been ahead, so that a lost call still times out."""
        tolerance = self._timeout_seconds * TOLERANCE_SHARE_OF_TIMEOUT
        for call in self._in_flight:
            # Calls that are sent together may arrive in any order.
            call.overtaken |= call.sent_at < answered.sent_at - tolerance
            if call.restarts < call.most_others:
                call.restarts += 1
                # With a fast server, moving every timer would cost more than it gains.
                if now - call.sent_at > tolerance and not call.timeout.expired():
                    call.timeout.reschedule(now + self._timeout_seconds)

    def _adapt(self, call: _Call, seconds: float) -> None:
        """Grow by one with each answer, but not past the queue that the target time allows."""
        if self._unqueued_seconds is None:
            self._unqueued_seconds = seconds
        # A call that had few others beside it says little about many.
        limit = self.limit + 1 if self.limit < 2 * call.position else self.limit
        if not call.overtaken and seconds > self._unqueued_seconds * QUEUED_SLOWDOWN:
            target_seconds = self._timeout_seconds * TARGET_SHARE_OF_TIMEOUT
            lowest = 1 if seconds > target_seconds else self.limit
            limit = max(lowest, min(limit, int(call.position * target_seconds / seconds)))
        self.limit = min(limit, self._maximum)
