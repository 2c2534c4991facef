"""The storm: random faults under steady load, and then a check of every guarantee."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict

import asyncpg

from tests.chaos import faults
from tests.chaos.cluster import running_cluster
from tests.chaos.run_checker import violations
from tests.chaos.workload import SHARED, Workload
from tests.support.waiting import eventually

ACCOUNTS = 4
PER_SECOND = 40
MAX_BACKLOG = 300
# Shorter than the defaults, so that more of the run is work and less is waiting.
SETTINGS = {"lease_seconds": 10, "model_timeout_seconds": 8, "model_circuit_open_seconds": 2}
# Keep dream-time off: it would change knowledge while projections are compared with a rebuild.
SETTINGS |= {"dream_idle_seconds": 86_400}


async def _limit_backlog(cluster, has_room):
    """Pause the senders while the backlog is long, or most work would run after the last fault."""
    while True:
        backlog = await cluster.value("SELECT count(*) FROM ledger.outbox WHERE lane = 'ingest'")
        has_room.clear() if (backlog or 0) > MAX_BACKLOG else has_room.set()
        await asyncio.sleep(1)


async def _inject_faults(planned, workload, messages):
    """Spread the faults evenly over the messages. Those with different targets may overlap."""
    locks, began = defaultdict(asyncio.Lock), time.monotonic()

    async def inject(fault):
        try:
            async with fault.injection:
                await asyncio.sleep(fault.seconds)
        finally:
            locks[fault.target].release()

    async with asyncio.TaskGroup() as injections:
        for at, fault in enumerate(planned):
            due = messages * (at + 0.5) / len(planned)
            await eventually(lambda due=due: workload.messages >= due, 300)
            await locks[fault.target].acquire()
            print(
                f"{time.monotonic() - began:6.0f} s, {workload.messages:6} messages: "
                f"{fault.kind} ({fault.target}) for {fault.seconds:.1f} s"
            )
            injections.create_task(inject(fault))


def _logged_errors(cluster):
    """Crashes and error logs. A fault may cause a warning, but an error means an unhandled case."""
    for replica in cluster.replicas:
        if replica.ended:
            yield f"{replica.log.stem} ended by itself"
        for line in replica.log.read_text().splitlines():
            if not line.startswith("{") or json.loads(line)["level"] == "error":
                yield f"{replica.log.name}: {line}"


async def run_storm(folder, options):
    """Print a report, and return whether every guarantee held."""
    layout = {"nats_nodes": options.nats_nodes, "pgbouncer": options.pgbouncer}
    async with running_cluster(folder, **layout, **SETTINGS) as cluster:
        accounts = [await cluster.account(f"account-{at}") for at in range(ACCOUNTS)]
        for account in accounts:
            await account.share(SHARED)
        workload, has_room = Workload(accounts, cluster.urls, options.seed), asyncio.Event()
        rng = random.Random(options.seed)
        planned = faults.schedule(cluster, options.faults, SETTINGS["lease_seconds"], rng)
        async with asyncio.TaskGroup() as tasks:
            backpressure = tasks.create_task(_limit_backlog(cluster, has_room))
            tasks.create_task(_inject_faults(planned, workload, options.messages))
            await workload.run(options.messages, PER_SECOND, has_room)
            backpressure.cancel()
        await cluster.settle()
        print(
            f"Seed {options.seed}: {workload.messages} messages, "
            f"{len(workload.history.documents)} documents and {workload.searches} searches.\n"
            f"Faults: {dict(Counter(fault.kind for fault in planned))}\n"
            f"Requests that were sent again: {dict(workload.refusals)}"
        )
        async with asyncpg.create_pool(cluster.database_url, min_size=1) as db:
            found = await violations(db, workload, cluster.settle)
        found["apart"] += [
            f"one model call held {tags}" for tags in cluster.provider.mixed_account_calls
        ]
        found["expected"] = [*workload.history.unexpected_errors, *_logged_errors(cluster)]
        if {reader for reader, _ in workload.history.search_results} != {*workload.history.tags}:
            found["expected"].append("an Account's searches found nothing")
    for guarantee, broken in found.items():
        print(f"{guarantee:12} {f'BROKEN {len(broken)} times' if broken else 'holds'}")
        for violation in broken[:5]:
            print(f"    {violation}")
    return not any(found.values())
