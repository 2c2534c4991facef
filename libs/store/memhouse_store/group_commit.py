"""Lets concurrent writes, or reads, of one Account share a transaction."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence, Sized
from contextvars import Context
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
        self._queues: dict[UUID, tuple[deque[Pending[Item, Result]], asyncio.Event]] = {}
        self._writers: set[asyncio.Task[None]] = set()

    def submit(self, account_id: UUID, item: Item) -> asyncio.Future[Result]:
        """Queue the item, and return the future of its result."""
        if account_id not in self._queues:
            self._queues[account_id] = (deque(), asyncio.Event())
            # The task serves many callers, so an empty context keeps it out of this one's trace.
            writer = asyncio.create_task(self._drain(account_id), context=Context())
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        queue, next_may_begin = self._queues[account_id]
        result, weight = asyncio.get_running_loop().create_future(), self._weight(item)
        queue.append((item, result, weight))
        if weight >= 1:
            next_may_begin.set()
        return result

    async def _drain(self, account_id: UUID) -> None:
        queue, next_may_begin = self._queues[account_id]
        commits: list[asyncio.Task[None]] = []
        while (commits := [each for each in commits if not each.done()]) or queue:
            if queue and len(commits) < 2:
                await _wait_while_growing(queue)
                group = self._take_group(queue)
                commits.append(asyncio.create_task(self._commit(account_id, group)))
                commits[-1].add_done_callback(lambda _: next_may_begin.set())
            if not queue or queue[0][2] < 1 or len(commits) == 2:
                await wait_for_signal(next_may_begin, SLOW_COMMIT_SECONDS)
        del self._queues[account_id]

    def _take_group(self, queue: deque[Pending[Item, Result]]) -> list[Pending[Item, Result]]:
        group, filled = [], 0.0
        while queue and filled < 1:
            _, result, weight = pending = queue.popleft()
            if not result.cancelled():
                group.append(pending)
                filled += weight
        return group

    async def _commit(self, account_id: UUID, group: list[Pending[Item, Result]]) -> None:
        if not group:
            return
        try:
            values = await self._write(account_id, [item for item, _, _ in group])
        except Exception as error:
            if len(group) > 1 and not _is_outage(error):
                # Halving finds the bad item, which then fails alone.
                await self._commit(account_id, group[: len(group) // 2])
                await self._commit(account_id, group[len(group) // 2 :])
                return
            for _, result, _ in group:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result, _), value in zip(group, values, strict=True):
                if not result.done():
                    result.set_result(value)
