"""Cancels tasks reliably, even if a library swallows a cancellation."""

import asyncio
from collections.abc import Iterable


async def cancel_and_wait(tasks: Iterable[asyncio.Task[None]], patience: float) -> None:
    """Cancel the tasks every `patience` seconds, until all have ended.

    Libraries call `asyncio.wait_for`, which drops a cancellation that arrives with its result.
    """
    pending = set(tasks)
    while pending:
        for task in pending:
            task.cancel()
        _, pending = await asyncio.wait(pending, timeout=patience)
