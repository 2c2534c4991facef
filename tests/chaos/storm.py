"""Random faults under steady load, and then the checker's verdict."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict

import asyncpg

from tests.chaos import faults
from tests.chaos.cluster import cluster
from tests.chaos.verdict import violations
from tests.chaos.workload import SHARED, Workload
from tests.support.waiting import eventually

ACCOUNTS = 4
PER_SECOND = 40
LONGEST_BACKLOG = 300
# Shorter than the defaults, so that more of the run is work and less is waiting.
SETTINGS = {"lease_seconds": 10, "model_timeout_seconds": 8, "model_circuit_open_seconds": 2}
# No pass may change knowledge between the projections and their rebuild.
SETTINGS |= {"dream_idle_seconds": 86_400}


async def _hold_back(whole, has_room):
    while True:
        backlog = await whole.value("SELECT count(*) FROM ledger.outbox WHERE lane = 'ingest'")
        has_room.clear() if (backlog or 0) > LONGEST_BACKLOG else has_room.set()
        await asyncio.sleep(1)


async def _inflict(planned, workload, messages):
    """The faults are spread evenly over the messages, and may overlap."""
    turns, began = defaultdict(asyncio.Lock), time.monotonic()

    async def hold(fault):
        try:
            async with fault.holding:
                await asyncio.sleep(fault.seconds)
        finally:
            turns[fault.victim].release()

    async with asyncio.TaskGroup() as held:
        for at, fault in enumerate(planned):
            due = messages * (at + 0.5) / len(planned)
            await eventually(lambda due=due: workload.messages >= due, 300)
            await turns[fault.victim].acquire()
            print(
                f"{time.monotonic() - began:6.0f} s, {workload.messages:6} messages: "
                f"{fault.kind} ({fault.victim}) for {fault.seconds:.1f} s"
            )
            held.create_task(hold(fault))


def _surprises(whole):
    """A fault may cause a warning. An error is a case that the code did not expect."""
    for replica in whole.replicas:
        if replica.ended:
            yield f"{replica.log.stem} ended by itself"
        for line in replica.log.read_text().splitlines():
            if not line.startswith("{") or json.loads(line)["level"] == "error":
                yield f"{replica.log.name}: {line}"


async def storm(folder, options):
    layout = {"nats_nodes": options.nats_nodes, "pgbouncer": options.pgbouncer}
    async with cluster(folder, **layout, **SETTINGS) as whole:
        accounts = [await whole.account(f"account-{at}") for at in range(ACCOUNTS)]
        for account in accounts:
            await account.share(SHARED)
        workload, has_room = Workload(accounts, whole.urls, options.seed), asyncio.Event()
        dice = random.Random(options.seed)
        planned = faults.schedule(whole, options.faults, SETTINGS["lease_seconds"], dice)
        async with asyncio.TaskGroup() as tasks:
            brake = tasks.create_task(_hold_back(whole, has_room))
            tasks.create_task(_inflict(planned, workload, options.messages))
            await workload.run(options.messages, PER_SECOND, has_room)
            brake.cancel()
        await whole.settle()
        print(
            f"Seed {options.seed}: {workload.messages} messages, "
            f"{len(workload.record.documents)} documents and {workload.searches} searches.\n"
            f"Faults: {dict(Counter(fault.kind for fault in planned))}\n"
            f"Requests that were sent again: {dict(workload.refusals)}"
        )
        async with asyncpg.create_pool(whole.database_url, min_size=1) as db:
            found = await violations(db, workload, whole.settle)
        found["apart"] += [f"one model call held {tags}" for tags in whole.provider.mixed]
        found["expected"] = [*workload.record.surprises, *_surprises(whole)]
        if {reader for reader, _ in workload.record.served} != {*workload.record.tags}:
            found["expected"].append("an Account's searches found nothing")
    for guarantee, broken in found.items():
        print(f"{guarantee:12} {f'BROKEN {len(broken)} times' if broken else 'holds'}")
        for violation in broken[:5]:
            print(f"    {violation}")
    return not any(found.values())
