"""Reports on a long step while it runs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from memhouse.portability.v1 import portability_pb2 as pb

REPORT_SECONDS = 0.5

Result = TypeVar("Result")


def begin(progress: pb.Progress, stage: "pb.Stage.ValueType", total: int = 0) -> None:
    progress.CopyFrom(pb.Progress(stage=stage, total=total))


@asynccontextmanager
async def started(
    turns: asyncio.Semaphore, work: Callable[[], Awaitable[Result]]
) -> AsyncIterator[asyncio.Task[Result]]:
    """In a task of its own, a transaction never waits for a slow reader of reports."""

    async def in_turn() -> Result:
        async with turns:
            return await work()

    task = asyncio.create_task(in_turn())
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def moments(task: asyncio.Task[Any]) -> AsyncIterator[None]:
    while not task.done():
        yield
        await asyncio.wait([task], timeout=REPORT_SECONDS)
