"""How busy this process is, and for which Accounts, so that background work can yield to calls."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import UUID

HIGH_LOAD_CALLS = 8
BYTES_PER_CALL = 8 * 2**10  # a request counts as one more call for each this many bytes
SAMPLE_SECONDS = 0.125
CROWD_SECONDS = 0.1  # calls that share a commit end together, and their senders are soon back
# The share of time on the CPU below which calls are mostly waiting, as for a model.
BUSY_CPU_SHARE = 0.2
# A lull is a few idle ticks in a row: longer than a nearby client takes to send its next request.
TICK_SECONDS = 0.002
LULL_TICKS = 3
MAX_TICKS = 50
FULL_CPU_SHARE = 0.6  # above this, a process has no room for work that can wait


async def _cpu_share(seconds: float) -> float:
    """The share of the next `seconds` that the event loop spends on the CPU."""
    cpu_before, before = time.thread_time(), time.monotonic()
    await asyncio.sleep(seconds)
    return (time.thread_time() - cpu_before) / max(time.monotonic() - before, seconds)


def _is_below_share(account_id: UUID, counts: Counter[UUID], total: int) -> bool:
    """Whether the Account has less than an equal share. A lone Account never has."""
    return counts[account_id] * (len(counts) + (account_id not in counts)) < total


class RecentWork:
    """Counts each Account's calls and jobs. The counts are halved every second."""

    def __init__(self) -> None:
        self._counts: Counter[UUID] = Counter()
        self._total = self._halved_at = 0

    def add(self, account_id: UUID, count: int = 1) -> None:
        self._decay()
        self._counts[account_id] += count
        self._total += count

    def is_below_share(self, account_id: UUID) -> bool:
        self._decay()
        return _is_below_share(account_id, self._counts, self._total)

    def _decay(self) -> None:
        if seconds := int(time.monotonic()) - self._halved_at:
            self._counts = +Counter({each: n >> seconds for each, n in self._counts.items()})
            self._total = self._counts.total()
            self._halved_at += seconds


@dataclass
class LoadGauge:
    """Counts the calls in progress. A quiet Account's work does not wait for the others' calls."""

    calls: int = 0
    crowded_until: float = 0  # on the monotonic clock
    recent: RecentWork = field(default_factory=RecentWork)
    _calls_of: Counter[UUID] = field(default_factory=Counter)

    @property
    def is_high(self) -> bool:
        return self.calls >= HIGH_LOAD_CALLS or time.monotonic() < self.crowded_until

    def is_quiet(self, account_id: UUID) -> bool:
        """Whether it has less than its share of recent work, or of a crowd of calls in progress."""
        is_crowd = self.calls >= HIGH_LOAD_CALLS
        return self.recent.is_below_share(account_id) or (
            is_crowd and _is_below_share(account_id, self._calls_of, self.calls)
        )

    def holds_back(self, account_id: UUID | None) -> bool:
        """Whether the Account's background work is to wait. None is any Account's."""
        return self.is_high and not (account_id and self.is_quiet(account_id))

    @contextmanager
    def track(self, request_bytes: int, account_id: UUID | None) -> Iterator[None]:
        """Count a call during the block. A large request, such as a batch, counts as many."""
        weight = 1 + request_bytes // BYTES_PER_CALL
        if account_id:
            self.recent.add(account_id, weight)
            self._calls_of[account_id] += weight
        if self.calls + 1 >= HIGH_LOAD_CALLS:
            self.crowded_until = time.monotonic() + CROWD_SECONDS
        self.calls += weight
        try:
            yield
        finally:
            self.calls -= weight
            if account_id:
                self._calls_of[account_id] -= weight
                if not self._calls_of[account_id]:
                    del self._calls_of[account_id]

    async def give_way(self, max_seconds: float, account_id: UUID | None = None) -> None:
        """Wait while many calls keep the event loop busy, but no longer than `max_seconds`."""
        for _ in range(int(max_seconds / SAMPLE_SECONDS)):
            if not self.holds_back(account_id) or await _cpu_share(SAMPLE_SECONDS) < BUSY_CPU_SHARE:
                return

    async def wait_for_room(self) -> None:
        """Wait for a lull with no call in progress, or else until the event loop has time to spare.

        The lull lets a request that follows straight on another's answer go first.
        """
        idle_ticks = 0
        for _ in range(MAX_TICKS):
            is_idle = await _cpu_share(TICK_SECONDS) < BUSY_CPU_SHARE and not self.calls
            if (idle_ticks := (idle_ticks + 1) * is_idle) == LULL_TICKS:
                return
        while True:
            share = await _cpu_share(SAMPLE_SECONDS)
            if share < (BUSY_CPU_SHARE if self.is_high else FULL_CPU_SHARE):
                return
