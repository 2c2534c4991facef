"""Decides how many more jobs a worker may start, by priority and by Account."""

from collections import Counter
from uuid import UUID

from memhouse_jobs.runs import Priority
from memhouse_store.fair_slots import CEILING_FACTOR, SlotCounts


class LaneSlots:
    """One worker's slots. `memhouse_store.fair_slots` explains how Accounts share them."""

    def __init__(self, limit: int) -> None:
        # Backfill leaves a fifth of the slots, and at least one if there are two, to live work.
        self._limits = {Priority.LIVE: limit, Priority.BACKFILL: max(limit * 4 // 5, 1)}
        self.ceiling = limit * CEILING_FACTOR
        self._counts = SlotCounts()
        self._live: Counter[UUID] = Counter()

    def add(self, account_id: UUID, priority: Priority, count: int) -> None:
        self._counts.add(account_id, count)
        if priority is Priority.LIVE:
            self._live[account_id] += count
            if not self._live[account_id]:
                del self._live[account_id]

    def free(self, priority: Priority) -> int:
        """The slots that any Account's jobs may take."""
        return max(self._limits[priority] - self._counts.total, 0)

    def half(self, priority: Priority) -> int:
        return self._limits[priority] // 2

    def can_spare(self, account_id: UUID, count: int) -> bool:
        """Whether the Account may start this many live jobs ahead of those in the stream.

        Either half of the slots stay free, or it is owed them. The last slots under the ceiling are
        left to the Accounts that wait for their turns.
        """
        if self._counts.total + count <= self.half(Priority.LIVE):
            return True
        spare = self.headroom - self._limits[Priority.LIVE]
        return count <= min(self.owed(account_id, Priority.LIVE), spare)

    @property
    def is_contended(self) -> bool:
        """Whether jobs may be waiting for a slot, while there is room under the ceiling."""
        return not self.free(Priority.BACKFILL) and self.headroom > 0

    @property
    def headroom(self) -> int:
        return self.ceiling - self._counts.total

    def owed(self, account_id: UUID, priority: Priority) -> int:
        """The jobs that the Account may start although other Accounts hold the slots."""
        if not self._counts.others(account_id):
            return 0
        owed = self._counts.owed(account_id, self._limits[priority])
        if priority is Priority.BACKFILL:
            return owed
        # Its own backfill may have used up its share, and others the slots that backfill leaves.
        left_to_live = self._limits[Priority.LIVE] - self._limits[Priority.BACKFILL]
        if self._counts.held[account_id] > self._live[account_id]:
            return max(owed, min(left_to_live - self._live[account_id], self.headroom))
        return owed

    def satisfied(self) -> list[UUID]:
        """The Accounts that are owed nothing."""
        holders = (each for each in self._counts.held if each)
        return [each for each in holders if not self.owed(each, Priority.LIVE)]
