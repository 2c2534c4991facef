"""A stack to measure, and the waiting and timing that benchmarks share."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.client import Client
from tests.support.commands import client_file, up


@dataclass
class Stack:
    operator: Client
    database_url: str

    async def account(self, name):
        made = await self.operator.call("POST", "accounts", name=name)
        return replace(self.operator, key=made["api_key"], admin_key=made["admin_key"])


@asynccontextmanager
async def throwaway_stack(**settings):
    with TemporaryDirectory() as folder:
        async with up(Path(folder), **settings) as (_, first):
            found = client_file(Path(folder))
            yield Stack(replace(first, key=found["operator_key"]), found["database_url"])


async def load(client, turns, unreadable=0):
    """Return their ids once no lane has work left."""
    ids = []
    for at in range(0, len(turns), 1000):
        ids += await client.batch(turns[at : at + 1000])
    await until_idle(client, unreadable)
    return ids


async def until_idle(client, unreadable=0):
    """Wait until no lane has work left. Only the runs of `unreadable` files may have failed."""
    while True:
        await asyncio.sleep(0.25)
        lanes = (await client.admin.call("GET", "operations/lanes"))["lanes"]
        assert sum(lane["failed"] for lane in lanes) <= unreadable, lanes
        if not any(lane["pending"] or lane["running"] for lane in lanes):
            return


class Stopwatch:
    def __init__(self):
        self.milliseconds = []

    async def time(self, call):
        started = time.perf_counter()
        answer = await call
        self.milliseconds.append((time.perf_counter() - started) * 1000)
        return answer

    @property
    def median(self):
        return statistics.median(self.milliseconds)

    def __str__(self):
        p95 = statistics.quantiles(self.milliseconds, n=20)[-1]
        return (
            f"median {self.median:.1f} ms, p95 {p95:.1f} ms, most {max(self.milliseconds):.0f} ms"
        )
