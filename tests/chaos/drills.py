"""One fault or one load at a time, on the default settings, each timed against its bound."""

import asyncio
import statistics
import time
from itertools import count

from tests.chaos import faults
from tests.chaos.cluster import cluster
from tests.chaos.workload import Workload, name
from tests.support.client import turn
from tests.support.waiting import eventually

OUTAGE_SECONDS = 40  # long enough for every backoff to reach its ceiling
BACKFILL = 50_000
SLOW_SECONDS = 2  # of a slow provider's calls

UNFINISHED = "SELECT count(*) FROM ledger.outbox WHERE lane = 'ingest'"
STAMPED = "SELECT count(*) FROM ingest.messages WHERE extracted_at IS NOT NULL"
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'measured'"

numbers = count(1)


def pets(many):
    texts = (f"I keep a goat called {name('Zqa', next(numbers))}." for _ in range(many))
    return [turn(text, session_id=f"s{at // 20}") for at, text in enumerate(texts)]


async def drained(whole):
    async def is_empty():
        await asyncio.sleep(0.25)
        return await whole.value(UNFINISHED) == 0

    await eventually(is_empty, 300)


async def dead_worker(whole, account):
    whole.provider.fault = "hang"
    (message,) = pets(1)
    await account.batch([message])
    first = await eventually(lambda: whole.provider.asked.get(message["content"]))
    async with faults.killed(*whole.of("extraction")):
        died, whole.provider.fault = time.monotonic(), None
    await eventually(lambda: whole.provider.asked[message["content"]] > first, 120)
    yield "A dead worker's run resumes, s", time.monotonic() - died, "<=", 45


async def outages(whole, account):
    """Work is sent all through the outage. The clock stops when all of it has been processed."""
    for server, fault in {
        "PostgreSQL": faults.crashed(whole.postgres),
        "a wiped NATS": faults.crashed(*whole.nats),
        "the blob store": faults.crashed(whole.minio),
        "the provider": faults.misbehaving(whole.provider, "fail"),
    }.items():
        workload = Workload([account], whole.urls)
        async with asyncio.TaskGroup() as sends:
            whole.provider.hold()  # so that runs are under way when it strikes
            await asyncio.gather(*(workload.say(next(numbers)) for _ in range(30)))
            await workload.upload(next(numbers))
            async with fault:
                whole.provider.release()
                for _ in range(OUTAGE_SECONDS // 2):
                    sends.create_task(workload.say(next(numbers)))
                    sends.create_task(workload.upload(next(numbers)))
                    await asyncio.sleep(2)
                back = time.monotonic()
        await whole.settle()
        yield f"All work is done after {server} returns, s", time.monotonic() - back, "<=", 60
    yield "Runs that failed in the outages", await whole.value(FAILED), "<=", 0


FAILED = "SELECT count(*) FROM ledger.runs WHERE state IN ('repairable', 'terminal')"


async def _throughput(whole, account):
    await account.batch(pets(len(whole.of("extraction")) * 200))
    await asyncio.sleep(2.5 * SLOW_SECONDS)
    before, began = await whole.value(STAMPED), time.monotonic()
    await asyncio.sleep(14 * SLOW_SECONDS)
    rate = (await whole.value(STAMPED) - before) / (time.monotonic() - began)
    await drained(whole)
    return rate


async def replicas(whole, account):
    whole.provider.seconds = SLOW_SECONDS
    one = await _throughput(whole, account)
    more = [await whole.add("extraction") for _ in range(3)]
    four = await _throughput(whole, account)
    for replica in more:
        await replica.kill()
        whole.replicas.remove(replica)
    yield f"Four replicas ({four:.1f}/s) against one ({one:.1f}/s), times", four / one, ">=", 3.5


async def small_pool(whole, account):
    whole.provider.seconds, whole.provider.most_at_once, most = 5, 0, 0
    async with faults.killed(*whole.of("extraction")):
        wide = await whole.add(
            "extraction",
            ingest_queue_limit=100,
            model_stream_pool_size=100,
            database_url=f"{whole.settings['database_url']}&application_name=measured",
        )
        await account.batch(pets(400))
        while await whole.value(UNFINISHED):
            most = max(most, await whole.value(CONNECTIONS))
            await asyncio.sleep(0.25)
        await wide.kill()
        whole.replicas.remove(wide)
    yield "Model calls at once from one process", whole.provider.most_at_once, ">=", 100
    assert most, "Its connections were not found."
    yield "Its database connections", most, "<=", 10


async def backfill(whole, account):
    """A wait lasts from before the message is sent until the provider is asked about it."""
    whole.provider.seconds, waits = 0, {"the same": [], "another": []}
    senders = dict(zip(waits, (account, await whole.account("another")), strict=True))

    async def send_history():
        for _ in range(BACKFILL // 1000):
            await account.batch(pets(1000), priority="backfill")

    async def speak(who):
        (message,), sent = pets(1), time.monotonic()
        await senders[who].batch([message | {"session_id": "live"}])
        asked = await eventually(lambda: whole.provider.asked.get(message["content"]))
        waits[who].append(asked - sent)

    history = asyncio.create_task(send_history())
    for whole.provider.seconds in (0, SLOW_SECONDS):
        for _ in range(20):
            for who in waits:
                await asyncio.gather(speak(who), asyncio.sleep(1.5))
    await history
    yield "Backfill still waiting at the end", await whole.value(UNFINISHED), ">=", 1
    for who, seconds in waits.items():
        median = f"median {statistics.median(seconds):.2f}"
        yield f"Longest wait of {who} Account's live message ({median}), s", max(seconds), "<=", 2


DRILLS = {d.__name__: d for d in (dead_worker, outages, replicas, small_pool, backfill)}


async def drills(folder, options):
    layout, met = {"nats_nodes": options.nats_nodes, "pgbouncer": options.pgbouncer}, []
    async with cluster(folder, replicas=1, **layout) as whole:
        account = await whole.account("drilled")
        for chosen in options.only or DRILLS:
            async for measure, figure, relation, bound in DRILLS[chosen](whole, account):
                met.append(figure <= bound if relation == "<=" else figure >= bound)
                verdict = "ok" if met[-1] else "MISSED"
                print(f"{verdict:7}{measure}: {round(figure, 2)} ({relation} {bound})")
    return all(met)
