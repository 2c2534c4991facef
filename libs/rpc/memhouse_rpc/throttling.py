"""Rate limits and concurrency limits."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from memhouse.errors import Overloaded, RateLimited
from memhouse_rpc.load_gauge import LoadGauge

MAX_TRACKED_CREDENTIALS = 100_000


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


@dataclass(frozen=True)
class CallLimits:
    """The limits that a process applies to public RPCs."""

    max_calls: float = math.inf  # under way at once, for each RPC
    rate: RateLimit | None = None
    load: LoadGauge = field(default_factory=LoadGauge)
