"""Runs steps at the same time, and lets every one finish even if another fails."""

import asyncio
from collections.abc import Awaitable


async def failures_of(*steps: Awaitable[None]) -> list[BaseException]:
    """Wait for all of the steps, and return what they raised, in their order."""
    outcomes = await asyncio.gather(*steps, return_exceptions=True)
    return [each for each in outcomes if each is not None]


async def finish_all(*steps: Awaitable[None]) -> None:
    """Wait for all of the steps, then raise the first failure. A `TaskGroup` would cancel them."""
    if failures := await failures_of(*steps):
        raise failures[0]
