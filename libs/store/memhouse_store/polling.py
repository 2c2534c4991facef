"""Waits between polls, and wakes early on a signal."""

import asyncio
from contextlib import suppress


async def wait_for_signal(event: asyncio.Event, seconds: float) -> bool:
    """Wait until the event is set or `seconds` have passed, then clear it. False is a timeout."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    was_set = event.is_set()
    event.clear()
    return was_set
