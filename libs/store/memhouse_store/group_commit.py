"""Lets concurrent writes, or reads, of one Account share a transaction."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence, Sized
from contextvars import Context
from typing import Generic, TypeVar
from uuid import UUID

from asyncpg import TransactionRollbackError

from memhouse.errors import Unavailable
from memhouse_store.signals import wait_for_signal

Item = TypeVar("Item")
Result = TypeVar("Result")
Waiting = tuple[Item, asyncio.Future[Result]]

MOST_TURNS = 50  # of the event loop
QUIET_TURNS = 8
PATIENCE_SECONDS = 0.25


async def _while_growing(queue: Sized) -> None:
    """Work that is ready to run goes first, as it may join. On an idle loop this is instant."""
    size, quiet = len(queue), 0
    for _ in range(MOST_TURNS):
        await asyncio.sleep(0)
        size, quiet = len(queue), (quiet + 1) * (len(queue) == size)
        if quiet == QUIET_TURNS:
            return


def _is_outage(error: Exception) -> bool:
    is_deadlock = isinstance(error.__cause__, TransactionRollbackError)
    return isinstance(error, Unavailable) and not is_deadlock


class GroupCommit(Generic[Item, Result]):
    """Whatever arrives during one commit goes into the next, so a lone write never waits.

    A second commit begins beside the first if that is slow, as when it waits for a lock, or if an
    item is a full group by itself.

    `write` returns a result for each item. `share` is the part of a full group that an item takes.
    """

    def __init__(
        self,
        write: Callable[[UUID, Sequence[Item]], Awaitable[Sequence[Result]]],
        share: Callable[[Item], float],
    ) -> None:
        self._write = write
        self._share = share
        self._queues: dict[UUID, tuple[deque[Waiting[Item, Result]], asyncio.Event]] = {}
        self._writers: set[asyncio.Task[None]] = set()

    def submit(self, account_id: UUID, item: Item) -> asyncio.Future[Result]:
        if account_id not in self._queues:
            self._queues[account_id] = (deque(), asyncio.Event())
            # It works for every caller, so it belongs in no caller's trace.
            writer = asyncio.create_task(self._drain(account_id), context=Context())
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        queue, next_may_begin = self._queues[account_id]
        queue.append((item, result := asyncio.get_running_loop().create_future()))
        if self._share(item) >= 1:
            next_may_begin.set()
        return result

    async def _drain(self, account_id: UUID) -> None:
        queue, next_may_begin = self._queues[account_id]
        commits: list[asyncio.Task[None]] = []
        while (commits := [each for each in commits if not each.done()]) or queue:
            if queue and len(commits) < 2:
                await _while_growing(queue)
                commits.append(asyncio.create_task(self._commit(account_id, self._group(queue))))
                commits[-1].add_done_callback(lambda _: next_may_begin.set())
            if not queue or self._share(queue[0][0]) < 1 or len(commits) == 2:
                await wait_for_signal(next_may_begin, PATIENCE_SECONDS)
        del self._queues[account_id]

    def _group(self, queue: deque[Waiting[Item, Result]]) -> list[Waiting[Item, Result]]:
        group, filled = [], 0.0
        while queue and filled < 1:
            item, result = queue.popleft()
            if not result.cancelled():
                group.append((item, result))
                filled += self._share(item)
        return group

    async def _commit(self, account_id: UUID, group: list[Waiting[Item, Result]]) -> None:
        if not group:
            return
        try:
            values = await self._write(account_id, [item for item, _ in group])
        except Exception as error:
            if len(group) > 1 and not _is_outage(error):
                # Halving finds the bad item, which then fails alone.
                await self._commit(account_id, group[: len(group) // 2])
                await self._commit(account_id, group[len(group) // 2 :])
                return
            for _, result in group:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result), value in zip(group, values, strict=True):
                if not result.done():
                    result.set_result(value)
