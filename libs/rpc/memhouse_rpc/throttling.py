"""Rate limits, concurrency limits, and the load gauge that slows background work."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from memhouse.errors import Overloaded, RateLimited

MAX_TRACKED_CREDENTIALS = 100_000
HIGH_LOAD_CALLS = 8
BYTES_PER_CALL = 8 * 2**10  # a request counts as one more call for each this many bytes
SAMPLE_SECONDS = 0.125
CROWD_SECONDS = 0.1  # calls that share a commit end together, and their senders are soon back
# The share of time on the CPU below which calls are mostly waiting, as for a model.
BUSY_CPU_SHARE = 0.2
# A lull is a few quiet ticks in a row: longer than a nearby client takes to send its next request.
TICK_SECONDS = 0.002
LULL_TICKS = 3
MAX_TICKS = 50
FULL_CPU_SHARE = 0.6  # above this, a process has no room for work that can wait


class RateLimit:
    """A token bucket for each credential, kept as the time at which it will be full again."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._burst = burst
        self._clock = clock
        self._full_at: LRUCache[str, float] = LRUCache(MAX_TRACKED_CREDENTIALS)
        self._unreported: Counter[str] = Counter()
        self._has_unreported = asyncio.Event()

    def consume(self, actor: str) -> None:
        """Take one token, or raise `RateLimited` with the time to wait."""
        now = self._clock()
        full_at = max(self._full_at.get(actor, now), now)
        if (wait := full_at - now - (self._burst - 0.999) / self._per_second) > 0:
            raise RateLimited.for_seconds(
                f"This credential is past its limit of calls, {self._per_second:g} a second.",
                math.ceil(wait),
            )
        self._full_at[actor] = full_at + 1 / self._per_second
        self._unreported[actor] += 1
        self._has_unreported.set()

    def charge(self, actor: str, calls: int, seconds_ago: float = 0) -> None:
        """Take the tokens for calls that another process let through, even if none is left."""
        at = self._clock() - seconds_ago
        self._full_at[actor] = max(self._full_at.get(actor, at), at) + calls / self._per_second

    async def unreported_calls(self) -> Counter[str]:
        """Wait until calls have been let through, and return each credential's count once."""
        await self._has_unreported.wait()
        self._has_unreported.clear()
        calls, self._unreported = self._unreported, Counter()
        return calls


class ConcurrencyLimit:
    """Limits the calls in progress of one RPC or route, so a flood of one never blocks another."""

    def __init__(self, count: float) -> None:
        self._free = count
        self._held: Counter[str] = Counter()

    @contextmanager
    def taken_by(self, holder: str) -> Iterator[None]:
        """Hold a slot, or raise `Overloaded`. No holder may have more slots than remain free."""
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


async def _cpu_share(seconds: float) -> float:
    """The share of the next `seconds` that the event loop spends on the CPU."""
    cpu_before, before = time.thread_time(), time.monotonic()
    await asyncio.sleep(seconds)
    return (time.thread_time() - cpu_before) / max(time.monotonic() - before, seconds)


@dataclass
class LoadGauge:
    """Counts the calls in progress in this process, so that background work can yield to them."""

    calls: int = 0
    crowded_until: float = 0  # on the monotonic clock

    @property
    def is_high(self) -> bool:
        return self.calls >= HIGH_LOAD_CALLS or time.monotonic() < self.crowded_until

    @contextmanager
    def track(self, request_bytes: int) -> Iterator[None]:
        """Count a call during the block. A large request, such as a batch, counts as many."""
        weight = 1 + request_bytes // BYTES_PER_CALL
        if self.calls + 1 >= HIGH_LOAD_CALLS:
            self.crowded_until = time.monotonic() + CROWD_SECONDS
        self.calls += weight
        try:
            yield
        finally:
            self.calls -= weight

    async def give_way(self, max_seconds: float) -> None:
        """Wait while many calls keep the event loop busy, but no longer than `max_seconds`."""
        for _ in range(int(max_seconds / SAMPLE_SECONDS)):
            if not self.is_high or await _cpu_share(SAMPLE_SECONDS) < BUSY_CPU_SHARE:
                return

    async def wait_for_room(self) -> None:
        """Wait for a lull with no call in progress, or else until the event loop has time to spare.

        The lull lets a request that follows straight on another's answer go first.
        """
        quiet = 0
        for _ in range(MAX_TICKS):
            is_quiet = await _cpu_share(TICK_SECONDS) < BUSY_CPU_SHARE and not self.calls
            if (quiet := (quiet + 1) * is_quiet) == LULL_TICKS:
                return
        while True:
            share = await _cpu_share(SAMPLE_SECONDS)
            if share < (BUSY_CPU_SHARE if self.is_high else FULL_CPU_SHARE):
                return


@dataclass(frozen=True)
class CallLimits:
    """The limits that a process applies to public RPCs."""

    max_calls: float = math.inf  # under way at once, for each RPC
    rate: RateLimit | None = None
    load: LoadGauge = field(default_factory=LoadGauge)
