"""How long one Account waits for a fact and a vector while another fills the lanes.

python -m benchmarks.fairness. Two stacks run side by side, and only one has the busy Account. They
are measured in turn, so that whatever else the machine does slows both alike. Both times begin
with the request.
"""

import asyncio
import json
from statistics import median

import asyncpg

from benchmarks.stack import Stopwatch, throwaway_stack
from tests.support.client import turn
from tests.support.model import ScriptedModel

BUSY = "Busy"  # in each of the busy Account's messages
SLOW_SECONDS = 60
BACKLOG = 100_000
ROUNDS = 5
FACTS_PER_ROUND = 6
SCOPES = 8
HAS_VECTOR = "SELECT EXISTS (SELECT FROM projection.vectors WHERE item_id = $1)"


class Provider(ScriptedModel):
    """Answers at once, except that the busy Account's calls are slow until `hurry`."""

    def __init__(self):
        super().__init__()
        self.slow_chats, self._hurry = 0, asyncio.Event()
        self.on_chat = self.on_embed = self._delay

    async def _delay(self, body):
        self.chats.clear()
        self.embeddings.clear()
        if BUSY in json.dumps(body) and not self._hurry.is_set():
            self.slow_chats += "messages" in body
            try:
                await asyncio.wait_for(self._hurry.wait(), SLOW_SECONDS)
            except TimeoutError:
                pass
            finally:
                self.slow_chats -= "messages" in body

    def hurry(self):
        self._hurry.set()


class Probe:
    """A quiet Account. Each fact is from a new person, so that every one costs the same."""

    def __init__(self, client, database, provider):
        self.client, self.database, self.provider, self.said = client, database, provider, 0

    async def fact(self):
        self.said += 1
        peer = f"person{self.said}"
        self.provider.forget_claims()
        self.provider.claims("I keep bees.", f"{peer.title()} keeps bees.")
        status = await self.client.extract("I keep bees.", peer, session_id=peer)
        assert (status["status"], status["refused"]) == ("completed", {}), status
        return status["knowledge"][0]["id"]

    async def vector(self):
        """Store a fact, and wait until it has its vector."""
        fact_id = await self.fact()
        while not await self.database.fetchval(HAS_VECTOR, fact_id):  # noqa: ASYNC110
            await asyncio.sleep(0.005)


async def lane_of(account, name):
    lanes = (await account.admin.call("GET", "operations/lanes"))["lanes"]
    return next(each for each in lanes if each["name"] == name)


async def measure(title, probes, busy):
    facts, vectors = [Stopwatch() for _ in probes], [Stopwatch() for _ in probes]
    held = []
    for _ in range(ROUNDS):
        for _ in range(FACTS_PER_ROUND):
            for watch, probe in zip(facts, probes, strict=True):
                await watch.time(probe.fact())
            held.append(probes[0].provider.slow_chats)
        for watch, probe in zip(vectors, probes, strict=True):
            await watch.time(probe.vector())
    pending = (await lane_of(busy, "ingest"))["pending"]
    print(f"{title}\n  its slow chat calls in flight: median {median(held)}. Left: {pending:,}")
    for name, (idle, beside) in (("fact", facts), ("vector", vectors)):
        ratio = median(beside.milliseconds) / median(idle.milliseconds)
        print(f"  {name}: {ratio:.2f} times\n    idle: {idle}\n    beside: {beside}", flush=True)


async def fill(account, numbers):
    for at in range(0, len(numbers), 1000):
        await account.batch(
            [
                turn(f"{BUSY} note {n}", scope_path=f"/{n % SCOPES}", session_id=f"s{n % 800}")
                for n in numbers[at : at + 1000]
            ]
        )


async def main():
    async with (
        Provider() as provider,
        throwaway_stack(**provider.settings) as idle,
        throwaway_stack(**provider.settings) as shared,
        asyncpg.create_pool(idle.database_url, min_size=1) as idle_database,
        asyncpg.create_pool(shared.database_url, min_size=1) as shared_database,
    ):
        probes = [
            Probe(await idle.account("quiet"), idle_database, provider),
            Probe(await shared.account("quiet"), shared_database, provider),
        ]
        for probe in probes * 3:
            await probe.fact()
        busy = await shared.account("busy")
        await fill(busy, range(58))
        await measure(f"58 messages, with models that take {SLOW_SECONDS} s", probes, busy)
        await fill(busy, range(58, BACKLOG))
        await measure(f"{BACKLOG:,} messages, with the same models", probes, busy)
        provider.hurry()
        await measure(f"{BACKLOG:,} messages, with models that answer at once", probes, busy)


if __name__ == "__main__":
    asyncio.run(main())
