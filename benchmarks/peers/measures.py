"""One run of one system, on a new database."""

import asyncio
import statistics
import time
from itertools import islice

from benchmarks.stack import Stopwatch
from tests.support.waiting import eventually

CLIENTS = 32
WARM_UP = 10
BURST_SECONDS = 10
LONE_MESSAGES = 20
VECTOR_WAITS = 5


async def until(system, query, is_enough, pause=0.25):
    async def reached():
        await asyncio.sleep(pause)
        return is_enough(await system.count(query))

    await eventually(reached, 3600)


async def idle(system):
    await until(system, system.UNFINISHED, lambda left: left == 0)


async def send(system, turns):
    """`turns` is an iterator, which the clients share."""

    async def client():
        for said in turns:
            await system.accept(said)

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


async def backlog(system, script, messages):
    """From the first request until the last fact has its vector."""
    before, began = await system.count(system.FACTS), time.perf_counter()
    await send(system, islice(script, messages))
    await until(system, system.FACTS, lambda facts: facts >= before + messages)
    return messages / (time.perf_counter() - began)


async def searches(system, script):
    watch = Stopwatch()
    for asked in script.questions * 2:
        await watch.time(system.search(asked.conversation, asked.reader, asked.text))
    return statistics.median(watch.milliseconds[len(script.questions) :])


async def lone_messages(system, script):
    """Each system is told to wait for the fact in its own way, and is then searched once."""

    async def round_trip(said):
        await system.remember(said)
        found = await system.search(said.conversation, said.speaker, said.thing)
        assert any(f"owns {said.thing}" in text for text in found), found

    watch = Stopwatch()
    for said in islice(script, LONE_MESSAGES):
        await asyncio.sleep(0.7)
        await watch.time(round_trip(said))
    return watch.median


async def vector_waits(system, script):
    """They are sent at even steps through the ten seconds between two refreshes."""
    watch = Stopwatch()

    async def stored(said, facts):
        await system.remember(said)
        await until(system, system.FACTS, lambda now: now > facts, pause=0)

    for step, said in enumerate(islice(script, VECTOR_WAITS)):
        await idle(system)
        await asyncio.sleep(((step + 0.5) * 10 / VECTOR_WAITS - time.time()) % 10)
        await watch.time(stored(said, await system.count(system.FACTS)))
    return watch.median


async def burst(system, script):
    before, began = script.said, time.perf_counter()
    in_time = iter(lambda: time.perf_counter() < began + BURST_SECONDS and next(script), False)
    await send(system, in_time)
    return (script.said - before) / (time.perf_counter() - began)


async def with_memory(system, load, samples):
    task = asyncio.create_task(load)
    while not (await asyncio.wait([task], timeout=1))[0]:
        samples.append(system.megabytes())
    return task.result()


async def measured(system, script, messages):
    for said in islice(script, WARM_UP):
        await system.remember(said)
    await idle(system)
    figures, samples = {}, []
    figures["facts"] = await with_memory(system, backlog(system, script, messages), samples)
    await idle(system)
    await system.database.execute("VACUUM ANALYZE")  # or autovacuum would, at some moment
    figures["search"] = await searches(system, script)
    figures["lone"] = await lone_messages(system, script)
    figures["vector"] = await vector_waits(system, script)
    figures["accepted"] = await with_memory(system, burst(system, script), samples)
    return figures | {"memory": max(samples)}
