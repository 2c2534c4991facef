"""Lets concurrent writes, or reads, of one Account share a transaction."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence, Sized
from contextvars import Context
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from uuid import UUID

from asyncpg import TransactionRollbackError

from memhouse.errors import Unavailable
from memhouse_store.polling import wait_for_signal

Item = TypeVar("Item")
Result = TypeVar("Result")
Pending = tuple[Item, asyncio.Future[Result], float]  # the last is its weight

# Iterations of the event loop that a group waits for more items: in all, and since the last one.
MAX_LOOP_ITERATIONS = 50
IDLE_LOOP_ITERATIONS = 8
LONE_LOOP_ITERATIONS = 3  # for an item that is still alone
SLOW_COMMIT_SECONDS = 0.25  # after this long, a second commit starts beside the first


async def _wait_while_growing(queue: Sized) -> None:
    """Yield to tasks that are ready to run, as they may add items. An idle loop adds no delay."""
    size, idle = len(queue), 0
    for _ in range(MAX_LOOP_ITERATIONS):
        await asyncio.sleep(0)
        size, idle = len(queue), (idle + 1) * (len(queue) == size)
        if idle == (IDLE_LOOP_ITERATIONS if size > 1 else LONE_LOOP_ITERATIONS):
            return


def _is_outage(error: Exception) -> bool:
    is_deadlock = isinstance(error.__cause__, TransactionRollbackError)
    return isinstance(error, Unavailable) and not is_deadlock


@dataclass(slots=True)
class _Queue(Generic[Item, Result]):
    """One Account's waiting items, and its commits with the times at which they began."""

    items: deque[Pending[Item, Result]] = field(default_factory=deque)
    commits: dict[asyncio.Task[None], float] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def seconds_until_slow(self) -> float:
        return min(self.commits.values()) + SLOW_COMMIT_SECONDS - time.monotonic()

    def may_begin(self) -> bool:
        if not self.items or len(self.commits) != 1:
            return bool(self.items) and not self.commits
        return self.seconds_until_slow() <= 0 or any(weight >= 1 for _, _, weight in self.items)

    def take_group(self) -> list[Pending[Item, Result]]:
        group, filled = [], 0.0
        while self.items and filled < 1:
            _, result, weight = pending = self.items.popleft()
            if not result.cancelled():
                group.append(pending)
                filled += weight
        return group

    def end(self, commit: asyncio.Task[None]) -> None:
        del self.commits[commit]
        self.changed.set()


class GroupCommit(Generic[Item, Result]):
    """Batches items by Account: those that arrive during one commit go into the next.

    A lone write never waits. A second commit starts beside the first if that is slow, as when it
    waits for a lock, or if an item is a full group by itself.

    `write` returns a result for each item. `weight` is the fraction of a full group that an item
    takes.
    """

    def __init__(
        self,
        write: Callable[[UUID, Sequence[Item]], Awaitable[Sequence[Result]]],
        weight: Callable[[Item], float],
    ) -> None:
        self._write = write
        self._weight = weight
        self._queues: dict[UUID, _Queue[Item, Result]] = {}
        self._writers: set[asyncio.Task[None]] = set()

    def submit(self, account_id: UUID, item: Item) -> asyncio.Future[Result]:
        """Queue the item, and return the future of its result."""
        if account_id not in self._queues:
            self._queues[account_id] = _Queue()
            # The task serves many callers, so an empty context keeps it out of this one's trace.
            writer = asyncio.create_task(self._drain(account_id), context=Context())
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        queue = self._queues[account_id]
        result, weight = asyncio.get_running_loop().create_future(), self._weight(item)
        queue.items.append((item, result, weight))
        if weight >= 1:
            queue.changed.set()
        return result

    async def _drain(self, account_id: UUID) -> None:
        queue = self._queues[account_id]
        while queue.items or queue.commits:
            if queue.may_begin():
                await _wait_while_growing(queue.items)
                self._begin(account_id)
            else:
                left = queue.seconds_until_slow()
                await wait_for_signal(queue.changed, left if left > 0 else SLOW_COMMIT_SECONDS)
        del self._queues[account_id]

    def _begin(self, account_id: UUID) -> None:
        queue = self._queues[account_id]
        if len(queue.commits) < 2 and (group := queue.take_group()):
            commit = asyncio.create_task(self._commit(account_id, group))
            queue.commits[commit] = time.monotonic()
            commit.add_done_callback(queue.end)

    async def _commit(
        self, account_id: UUID, group: list[Pending[Item, Result]], *, is_part: bool = False
    ) -> None:
        try:
            values = await self._write(account_id, [item for item, _, _ in group])
        except Exception as error:
            if len(group) > 1 and not _is_outage(error):
                # Halving finds the bad item, which then fails alone.
                await self._commit(account_id, group[: len(group) // 2], is_part=True)
                await self._commit(account_id, group[len(group) // 2 :], is_part=True)
                return
            for _, result, _ in group:
                if not result.done():
                    result.set_exception(error)
        else:
            # The database can work on the next group while this one's callers are answered. A much
            # smaller one is left to grow, as those callers may soon be back.
            if not is_part and len(self._queues[account_id].items) >= len(group) / 2:
                self._begin(account_id)
            for (_, result, _), value in zip(group, values, strict=True):
                if not result.done():
                    result.set_result(value)
