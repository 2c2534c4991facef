"""A wait that a signal may cut short."""

import asyncio
from contextlib import suppress


async def wait_for_signal(heard: asyncio.Event, seconds: float) -> None:
    """Wait for a signal, or until it is time to poll anyway."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await heard.wait()
    heard.clear()
