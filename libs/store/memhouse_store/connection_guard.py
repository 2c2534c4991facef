"""Refuses a slow call while the calling task holds a database connection."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

_holders: set[asyncio.Task[object] | None] = set()


class ConnectionHeld(RuntimeError):
    """A programming error: a task made a slow call inside a unit of work."""


def refuse_if_connection_held(call: str) -> None:
    if asyncio.current_task() in _holders:
        raise ConnectionHeld(f"{call} was attempted inside a unit of work.")


@contextmanager
def holding_connection() -> Iterator[None]:
    """Mark the current task as holding a connection."""
    # A task that waits for a second connection while it holds one can deadlock the pool.
    refuse_if_connection_held("A second unit of work")
    task = asyncio.current_task()
    _holders.add(task)
    try:
        yield
    finally:
        _holders.discard(task)
