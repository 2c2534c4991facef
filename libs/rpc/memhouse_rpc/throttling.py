"""Refuses calls at once, when a credential makes too many or a process already has too many."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from memhouse.errors import Overloaded, RateLimited

MOST_CREDENTIALS = 100_000
CROWDED = 8
CALL_BYTES = 8 * 2**10
LOOK_SECONDS = 0.125
BUSY = 0.2  # of the time. Calls that only wait, as for a model, leave room for everything else.


class RateLimit:
    """A token bucket for each credential, kept as the time at which it will be full again."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._burst = burst
        self._clock = clock
        self._full_at: LRUCache[str, float] = LRUCache(MOST_CREDENTIALS)

    def spend(self, actor: str) -> None:
        now = self._clock()
        full_at = max(self._full_at.get(actor, now), now)
        if (wait := full_at - now - (self._burst - 0.999) / self._per_second) > 0:
            raise RateLimited.for_seconds(
                f"This credential is past its limit of calls, {self._per_second:g} a second.",
                math.ceil(wait),
            )
        self._full_at[actor] = full_at + 1 / self._per_second


class ConcurrencyLimit:
    """Those of one RPC or route, so that a flood of searches never keeps a message out."""

    def __init__(self, count: float) -> None:
        self._free = count
        self._held: Counter[str] = Counter()

    @contextmanager
    def taken_by(self, holder: str) -> Iterator[None]:
        """Nobody holds more than are left, so one credential leaves half of them to the others."""
        if self._held[holder] >= self._free:
            raise Overloaded("The service is too busy for this call, and did not begin it.")
        self._free -= 1
        self._held[holder] += 1
        try:
            yield
        finally:
            self._free += 1
            self._held[holder] -= 1
            if not self._held[holder]:
                del self._held[holder]


@dataclass
class LoadGauge:
    """The calls that this process is working on. Background work gives way to a crowd of them."""

    size: int = 0

    @contextmanager
    def joined(self, request_bytes: int) -> Iterator[None]:
        """A large request, such as a batch, counts as many."""
        weight = 1 + request_bytes // CALL_BYTES
        self.size += weight
        try:
            yield
        finally:
            self.size -= weight

    async def give_way(self, most_seconds: float) -> None:
        """Wait while a crowd keeps the event loop busy. Background work slows, but goes on."""
        for _ in range(int(most_seconds / LOOK_SECONDS)):
            if self.size < CROWDED:
                return
            worked = time.thread_time()
            await asyncio.sleep(LOOK_SECONDS)
            if time.thread_time() - worked < BUSY * LOOK_SECONDS:
                return


@dataclass(frozen=True)
class CallLimits:
    most_calls: float = math.inf  # under way at once, for each RPC
    rate: RateLimit | None = None
    load: LoadGauge = field(default_factory=LoadGauge)
