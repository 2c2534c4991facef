"""One run of one system, on a new database."""

import asyncio
import re
import statistics
import time
from itertools import islice

from benchmarks.stack import Stopwatch

CLIENTS = 32
WARM_UP = 10
BURST_SECONDS = 10
LONE_MESSAGES = 20
STEADY_MESSAGES_A_SECOND = 5  # every system stores facts faster than this
STEADY_SEARCHES = 600
SLOW_LONE_MESSAGES = 5


async def until(system, query, is_enough, pause=0.25):
    async with asyncio.timeout(3600):
        while True:
            if is_enough(await system.count(query)):
                return
            await asyncio.sleep(pause)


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


async def searches_beside_ingest(system, script):
    """Messages are sent by the clock, however long earlier ones take."""
    watch = Stopwatch()

    async def ask():
        for at in range(STEADY_SEARCHES):
            asked = script.questions[at % len(script.questions)]
            await watch.time(system.search(asked.conversation, asked.reader, asked.text))
            await asyncio.sleep(0.03)  # so that the fastest system also meets many messages

    async with asyncio.TaskGroup() as tasks:
        asking = tasks.create_task(ask())
        while not (await asyncio.wait([asking], timeout=1 / STEADY_MESSAGES_A_SECOND))[0]:
            tasks.create_task(system.accept(next(script)))
    percentiles = statistics.quantiles(watch.milliseconds, n=100)
    return {f"search_p{n}": percentiles[n - 1] for n in (50, 95, 99)}


async def lone_messages(system, script, messages=LONE_MESSAGES):
    """Each system is told to wait for the fact in its own way, and is then searched once."""

    async def round_trip(said):
        await system.remember(said)
        found = await system.search(said.conversation, said.speaker, said.thing)
        assert any(re.search(f"(owns|possesses) {said.thing}", text) for text in found), found

    watch = Stopwatch()
    for said in islice(script, messages):
        await asyncio.sleep(0.7)
        await watch.time(round_trip(said))
    return watch.median


async def vector_waits(system, script):
    watch = Stopwatch()

    async def stored(said, facts):
        await system.remember(said)
        await until(system, system.FACTS, lambda now: now > facts, pause=0.005)

    for said in islice(script, LONE_MESSAGES):
        await idle(system)
        await asyncio.sleep(0.7)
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


async def warm_up(system, script, messages=WARM_UP):
    for said in islice(script, messages):
        await system.remember(said)
    await idle(system)


async def measured_backlog(system, script, messages):
    """Its speed and the most memory that it takes, and what each message adds to the disk."""
    await warm_up(system, script)
    before, samples = await system.bytes_written(), []
    facts = await with_memory(system, backlog(system, script, messages), samples)
    await idle(system)
    await system.database.execute("VACUUM ANALYZE")  # or autovacuum would, at some moment
    grown = zip(("storage", "wal"), before, await system.bytes_written(), strict=True)
    kilobytes = {name: (now - then) / messages / 1000 for name, then, now in grown}
    return {"facts": facts, "memory": max(samples, default=0), **kilobytes}


async def measured(system, script, messages):
    figures = await measured_backlog(system, script, messages)
    samples = [figures["memory"]]
    figures["search"] = await searches(system, script)
    figures["lone"] = await lone_messages(system, script)
    figures["vector"] = await vector_waits(system, script)
    figures |= await searches_beside_ingest(system, script)
    await idle(system)
    figures["accepted"] = await with_memory(system, burst(system, script), samples)
    return figures | {"memory": max(samples)}


async def measured_with_slow_model(system, script, messages):
    await warm_up(system, script, 2)
    figures = {"slow_facts": await backlog(system, script, messages)}
    await idle(system)
    return figures | {"slow_lone": await lone_messages(system, script, SLOW_LONE_MESSAGES)}
