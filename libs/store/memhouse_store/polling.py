"""Waits between polls, and wakes early on a signal."""

import asyncio
from contextlib import suppress


async def wait_for_signal(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set or `seconds` have passed, then clear the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
