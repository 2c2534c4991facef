"""The short cut to a worker in the same process.

The transaction that queues a job, or makes it due, also claims it, so the job skips the relay and
its stream. It is an ordinary lease: if the process dies, it expires and the relay delivers the job.
"""

import asyncio
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Protocol
from uuid import UUID

from memhouse_jobs.leases import Claim


class LocalWorker(Protocol):
    """A lane's worker, as `Broker.local_workers` offers it while it runs."""

    def spare_slots(self, account_id: UUID, count: int) -> AbstractContextManager[timedelta | None]:
        """Hold slots for live jobs during the block, and yield the length of their leases.

        It yields None, and holds nothing, if the lane and the process are busy, unless that is
        other Accounts' doing.
        """

    def hand_off(self, claim: Claim, traceparent: str | None) -> asyncio.Task[None]:
        """Start the attempt of a claim that was committed within `spare_slots`."""
