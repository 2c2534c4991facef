"""Waits for something that the product does in the background."""

import asyncio
import inspect


async def eventually(probe, seconds=60):
    """Poll until the probe returns a true value, and return it. `seconds` only prevents a hang."""
    async with asyncio.timeout(seconds):
        while True:
            answer = probe()
            if inspect.isawaitable(answer):
                answer = await answer
            if answer:
                return answer
            await asyncio.sleep(0.03)
