"""Notices that a JetStream consumer has stopped delivering what its stream holds, and replaces it.

NATS has faults that leave a consumer so, as when a cluster resets a stream's state.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress

from memhouse_jobs.kinds import Lane
from memhouse_jobs.runs import Priority
from memhouse_workers.broker import Broker, NatsFailure
from memhouse_workers.streams import recreate_consumer

log = logging.getLogger(__name__)


class StallDetector:
    """A consumer is stalled if a pull brings nothing although its jobs are overdue."""

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self.stalled: set[Priority] = set()  # each until its consumer delivers again
        self._starved: set[Priority] = set()  # those whose last pull brought nothing
        self._suspected: set[Priority] = set()
        self._unrepaired: set[Priority] = set()  # stalled, and not yet created again

    @property
    def needs_outbox(self) -> bool:
        return bool(self.stalled or self._suspected)

    def note_pull(self, priority: Priority, *, delivered: bool) -> None:
        if delivered:
            for priorities in (self.stalled, self._starved, self._suspected, self._unrepaired):
                priorities.discard(priority)
        else:
            self._starved.add(priority)

    def note_overdue(self, with_free_slots: Iterable[Priority]) -> None:
        self._suspected = self._starved.intersection(with_free_slots) - self.stalled

    def note_unclaimed(self, priorities: Iterable[Priority]) -> None:
        """The priorities of the jobs that the outbox has released and nobody has claimed."""
        if confirmed := self._suspected.intersection(priorities):
            self.stalled |= confirmed
            self._unrepaired |= confirmed
            log.warning(
                "NATS delivers no jobs, so they are taken from the outbox until it does",
                extra={"lane": self._lane},
            )
        self._suspected.clear()

    async def repair(self, broker: Broker, priority: Priority) -> None:
        """Create the consumer again, once for each stall. After a failure, the next call tries."""
        if priority in self._unrepaired and broker.client.is_connected:
            with suppress(*NatsFailure):
                await recreate_consumer(broker.jetstream, self._lane, priority, broker.replicas)
                self._unrepaired.discard(priority)
                log.warning("A silent NATS consumer was created again", extra={"lane": self._lane})
