"""A deployment with a primary and a standby, and ways to read through its replicas."""

from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from uuid import UUID

import pytest
from prometheus_client import REGISTRY

from memhouse_deploy.embedded.nats import Nats
from memhouse_deploy.settings import SERVICES
from memhouse_rpc import authentication
from memhouse_store.database import Store
from memhouse_store.pool import open_pool
from memhouse_store.replicas import ReplicaSet
from memhouse_store.sql import Query
from tests.support.client import Client
from tests.support.deployment import Deployment, deployment_on
from tests.support.model import ScriptedModel
from tests.support.round_trips import round_trips_of_reads
from tests.support.servers import LOGIN, PASSWORD
from tests.support.standby import Node
from tests.support.waiting import eventually

IN_RECOVERY = Query(bool, "SELECT pg_is_in_recovery()")
OUTCOMES = ("ok", "behind", "conflict", "diverged", "unavailable")


class Outcomes:
    """The outcomes that the metric has counted for the first replica."""

    def __init__(self):
        self._seen = {}
        self.new()

    def new(self):
        """Those since the last call."""
        name, before = "memhouse_replica_reads_total", self._seen
        self._seen = {
            each: REGISTRY.get_sample_value(name, {"replica": "1", "outcome": each})
            for each in OUTCOMES
        }
        return {each for each in OUTCOMES if self._seen[each] != before.get(each)}


@dataclass
class Cluster:
    primary: Node
    standby: Node
    database: str
    site: Deployment
    model: ScriptedModel
    writer: Client  # through a process that knows of no replica
    reader: Client  # through another, which does
    trips: list

    def url(self, node):
        return node.servers.url(self.database, LOGIN)


@asynccontextmanager
async def running_cluster(folder):
    async with AsyncExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(authentication, "CACHE_SECONDS", 600)
        trips = round_trips_of_reads(patch)
        model = await stack.enter_async_context(ScriptedModel())
        primary, nats = (
            await Node(stack, folder / "primary").start(),
            Nats(folder / "nats", PASSWORD),
        )
        stack.push_async_callback((child := await nats.server()).stop)
        await child.start()
        servers = replace(primary.servers, nats_url=nats.url)
        await servers.prepare()
        site = await deployment_on(servers, model, stack, folder)
        database = await site.value("SELECT current_database()")
        standby = await primary.copy("standby")
        await site.start()
        url = standby.servers.url(database, LOGIN)
        second = await site.start(SERVICES, lanes=(), database_replica_urls=url)
        writer = await site.account()
        yield Cluster(
            primary, standby, database, site, model, writer, replace(writer, url=second.url), trips
        )


async def everything_about(client, query, peer="orla"):
    """The answers to a search, both kinds of context and an ask, as one text."""
    reader = {"scope_path": "/team", "peer_key": peer}
    answers = [await client.call("POST", "context", **reader)]
    for route in ("search", "context", "ask"):
        answers.append(await client.call("POST", route, query=query, **reader))
    return [str(each) for each in answers]


async def from_the_replica(cluster, query, peer="orla"):
    """Read until the replica has served every call, since background work may be ahead of it."""
    await cluster.standby.catch_up(cluster.primary)

    async def read():
        outcomes, answers = Outcomes(), await everything_about(cluster.reader, query, peer)
        return outcomes.new() == {"ok"} and answers

    return await eventually(read)


async def states(cluster, thing):
    """Orla says that she keeps it. Returns the message's and the statement's ids."""
    cluster.model.claims(f"I keep {thing}.", f"Orla keeps {thing}.")
    status = await cluster.writer.extract(f"I keep {thing}.")
    (fact,) = [each for each in await cluster.writer.knowledge() if thing in each["statement"]]
    return status["message_id"], fact["id"]


async def reading(stack, cluster, *urls, primary=None, size=2, **options):
    """A function that runs some work through these replicas, by default `is_on_replica`."""
    urls = (cluster.url(primary or cluster.primary), *urls)
    pools = [await open_pool(url, size, **options) for url in urls]
    for pool in pools:
        stack.callback(pool.terminate)
    store, account_id = Store(pools[0], "projection", print), UUID(cluster.writer.id)
    replica_set = ReplicaSet(pools[1:])

    def read(meanwhile=None):
        async def is_on_replica(given):
            async with given.unit_of_work(account_id, snapshot=True) as uow:
                if await uow.one(IN_RECOVERY) and meanwhile:
                    await meanwhile(uow)
                return await uow.one(IN_RECOVERY)

        return replica_set.read(store, account_id, is_on_replica)

    read.primary, read.replicas = store, replica_set
    return read


async def falls_back(read, meanwhile=None):
    """Read until a try is not refused for lag alone, and return why the primary answered it."""

    async def attempt():
        outcomes, on_replica = Outcomes(), await read(meanwhile)
        assert not on_replica
        return outcomes.new() - {"behind"}

    return await eventually(attempt)


async def outrun(cluster, node):
    """Put the standby's WAL location ahead of the node's, so that it alone would let it pass."""
    lsn = await node.value("SELECT pg_current_wal_flush_lsn()::text")
    while not await cluster.primary.value(f"SELECT pg_switch_wal() > '{lsn}'::pg_lsn + 1e6"):
        await cluster.primary.value("SELECT pg_logical_emit_message(true, 'test', '')")
    await cluster.standby.catch_up(cluster.primary)
