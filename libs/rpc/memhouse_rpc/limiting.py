"""Refuses calls at once, when a credential makes too many or a process already has too many."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache

from memhouse.errors import Overloaded, RateLimited

MOST_CREDENTIALS = 100_000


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
                f"This credential may make {self._per_second:g} calls a second. Slow down.",
                math.ceil(wait),
            )
        self._full_at[actor] = full_at + 1 / self._per_second


@dataclass
class Slots:
    """Those of one RPC or route, so that a flood of searches never keeps a message out."""

    free: float

    def __enter__(self) -> None:
        if self.free < 1:
            raise Overloaded("The service is too busy for this call, and did not begin it.")
        self.free -= 1

    def __exit__(self, *_: object) -> None:
        self.free += 1


@dataclass(frozen=True)
class CallLimits:
    most_calls: float = math.inf  # under way at once, for each RPC
    rate: RateLimit | None = None
