"""Search, context and ask on real streaming replicas. The tests share one primary and standby."""

import asyncio
import os
import shutil
from contextlib import AsyncExitStack
from dataclasses import replace
from urllib.parse import urlsplit
from uuid import UUID

import pytest

from memhouse_cli.commands.deployment.doctor_checks import run_checks
from memhouse_deploy import connections
from memhouse_deploy.embedded.child import free_port
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_projection.search import quantized_index, vector_candidates
from memhouse_store import replicas
from memhouse_store.audit import AuditEntry
from memhouse_store.pool import open_pool
from memhouse_store.replicas import ReplicaSet
from memhouse_store.sql import Statement
from tests.chaos.servers import pgbouncer
from tests.store.replica_cluster import (
    IN_RECOVERY,
    Outcomes,
    everything_about,
    falls_back,
    from_the_replica,
    outrun,
    reading,
    running_cluster,
    states,
)
from tests.support.client import listed_grants, refusal
from tests.support.servers import LOGIN, PASSWORD, TEMPLATE
from tests.support.waiting import eventually

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture(scope="module")
async def running(tmp_path_factory):
    async with running_cluster(tmp_path_factory.mktemp("replicas")) as started:
        yield started


@pytest.fixture
async def cluster(running, monkeypatch):
    """The standby has caught up. Every read tries it, and a slow machine causes no timeout."""
    monkeypatch.setattr(replicas, "BACKOFF_SECONDS", dict.fromkeys(replicas.BACKOFF_SECONDS, 0))
    monkeypatch.setattr(replicas, "BEGIN_SECONDS", 60)
    monkeypatch.setattr(replicas, "TRANSACTION_SECONDS", 60)
    await running.standby.catch_up(running.primary)
    return running


@pytest.fixture
async def stack():
    async with AsyncExitStack() as opened:
        yield opened


async def test_a_paused_replica_never_hides_a_completed_message(cluster):
    await cluster.standby.pause()
    await states(cluster, "bees")
    outcomes = Outcomes()

    answers = await everything_about(cluster.reader, "Who keeps bees?")

    assert outcomes.new() == {"behind"}
    assert all("Orla keeps bees." in each for each in answers[1:3])
    assert "Orla keeps bees." in (await from_the_replica(cluster, "Who keeps bees?"))[1]


async def test_a_read_on_a_replica_costs_the_primary_one_round_trip(cluster):
    await states(cluster, "hens")
    await cluster.site.settle()
    await from_the_replica(cluster, "hens")  # a new connection first sets up its codecs

    async def on_replica():
        outcomes = Outcomes()
        cluster.trips.clear()
        assert await cluster.reader.search("hens")
        return outcomes.new() == {"ok"}

    await eventually(on_replica)
    primary, standby = (urlsplit(cluster.url(n)).port for n in (cluster.primary, cluster.standby))

    assert cluster.trips == [
        (primary, "api_key"),
        *((standby, each) for each in ("begin_search", "load_candidates", "read_items")),
    ]


async def test_a_search_gives_up_a_frozen_replica(cluster, monkeypatch):
    await from_the_replica(cluster, "bees")
    monkeypatch.setattr(replicas, "TRANSACTION_SECONDS", 0.2)
    outcomes = Outcomes()

    with cluster.standby.frozen():
        await cluster.reader.search("bees")

    assert outcomes.new() == {"unavailable"}


@pytest.mark.parametrize("removal", ["erased", "forgotten", "unshared"])
async def test_a_paused_replica_never_shows_what_was_taken_away(cluster, monkeypatch, removal):
    # As in a large scope, the reading process caches sketches. It also misses their eviction.
    monkeypatch.setattr(vector_candidates, "MAX_EXACT_VECTORS", 0)
    monkeypatch.setattr(quantized_index.TLRUCache, "pop", lambda *_: None)
    thing = {"erased": "goats", "forgotten": "ferrets", "unshared": "llamas"}[removal]
    writer, peer = cluster.writer, "ben" if removal == "unshared" else "orla"
    message_id, fact_id = await states(cluster, thing)
    await cluster.site.settle()
    assert all(
        f"keeps {thing}" in each for each in (await from_the_replica(cluster, thing, peer))[:3]
    )
    await cluster.standby.pause()

    if removal == "erased":
        await writer.admin.call("POST", "erasures", message_id=message_id)
    elif removal == "forgotten":
        await writer.forget(fact_id)
    else:
        await writer.share("/team", False, include_past=True)
    outcomes = Outcomes()
    answers = await everything_about(cluster.reader, thing, peer)

    assert outcomes.new() == {"behind"}
    answers += await from_the_replica(cluster, thing, peer)
    assert not [each for each in answers if f"keeps {thing}" in each or f"keep {thing}" in each]


async def test_doctor_tries_each_replica(cluster):
    closed = f"postgresql://me:hush@127.0.0.1:{free_port()}/db"
    urls = ",".join([cluster.url(cluster.standby), cluster.url(cluster.primary), closed])
    settings = Settings(database_url=cluster.url(cluster.primary), database_replica_urls=urls)

    async def statuses():
        found = [each async for each in run_checks(settings) if "replica" in each.subject]
        assert "hush" not in str(found)
        return [each.status for each in found]

    async def caught_up():
        return await statuses() == ["ok", "FIX", "FIX"]

    await eventually(caught_up)
    await cluster.standby.pause()
    await cluster.writer.say("Thanks")
    assert await statuses() == ["warn", "FIX", "FIX"]


async def test_a_revoked_grant_or_key_stops_working_at_once(cluster):
    admin, grants = cluster.writer.admin, listed_grants([("/team", "reader")])
    made = await admin.call("POST", "keys", name="to revoke", grants=grants)
    reader, key = replace(cluster.reader, key=made["api_key"]), f"keys/{made['key_id']}"
    await cluster.standby.catch_up(cluster.primary)
    for _ in ("found", "cached"):
        await reader.search("bees")
    await cluster.standby.pause()

    await admin.call("PATCH", key, grants=listed_grants([("/other", "reader")]))
    assert (await refusal(reader.search("bees"))).status == 403
    await admin.call("DELETE", key)
    assert (await refusal(reader.search("bees", scope_path="/other"))).status == 401


async def test_with_no_replica_a_read_sends_nothing_more():
    async def work(store):
        return store

    unusable = object()
    assert await ReplicaSet().read(unusable, UUID(int=1), work) is unusable


async def test_a_replica_is_read_whatever_its_default_isolation_level(cluster, stack):
    url = f"{cluster.url(cluster.standby)}&default_transaction_isolation=serializable"
    read, account_id = await reading(stack, cluster, url), UUID(cluster.writer.id)

    async def routine(store):
        await quantized_index.READ_NEW_SKETCHES.call(store, account_id, cursors=[], scopes=[])
        return store is not read.primary

    await eventually(read)
    await eventually(lambda: read.replicas.read(read.primary, account_id, routine))


async def test_a_read_that_a_recovery_conflict_cancels_is_answered_by_the_primary(cluster, stack):
    read = await reading(stack, cluster, cluster.url(cluster.standby))

    async def conflict(uow):
        await uow.execute(Statement("SELECT FROM projection.aliases"))
        sleeping = asyncio.create_task(uow.execute(Statement("SELECT pg_sleep(60)")))
        await eventually(
            lambda: cluster.standby.value(
                "SELECT true FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(60)'"
            )
        )
        await cluster.site.pool.execute("BEGIN; LOCK projection.aliases; COMMIT")
        await sleeping

    assert await falls_back(read, conflict) == {"conflict"}
    await eventually(read)


async def test_a_replica_that_freezes_is_given_up_and_then_left_alone(cluster, stack, monkeypatch):
    read = await reading(stack, cluster, cluster.url(cluster.standby))
    monkeypatch.setattr(replicas, "TRANSACTION_SECONDS", 0.2)

    async with AsyncExitStack() as thaw:

        async def freeze(_):
            thaw.enter_context(cluster.standby.frozen())

        assert await falls_back(read, freeze) == {"unavailable"}
        monkeypatch.setattr(replicas, "BEGIN_SECONDS", 0.1)
        monkeypatch.setitem(replicas.BACKOFF_SECONDS, "unavailable", 600)
        assert await falls_back(read) == {"unavailable"}  # now while it connects
        outcomes = Outcomes()
        assert (await read(), outcomes.new()) == (False, set())


async def test_reads_pass_over_a_dead_replica_and_a_full_one(cluster, stack, monkeypatch):
    monkeypatch.setitem(replicas.BACKOFF_SECONDS, "unavailable", 600)
    dead = f"postgresql://nobody@127.0.0.1:{free_port()}/none"
    read = await reading(stack, cluster, dead, cluster.url(cluster.standby), size=1)
    assert await falls_back(read) == {"unavailable"}
    others = []

    async def read_too(_):
        others.append(await asyncio.create_task(read()))

    await eventually(lambda: read(read_too))
    assert others == [False]


async def test_a_lost_connection_and_a_wrong_url_cost_only_a_fall_back(cluster, stack):
    url = cluster.url(cluster.standby)

    async def disconnect(_):
        await cluster.standby.value(
            f"""SELECT count(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity
                WHERE usename = '{LOGIN}'"""
        )

    assert await falls_back(await reading(stack, cluster, url), disconnect) == {"unavailable"}
    for wrong, outcome in {
        url.replace(PASSWORD, "wrong"): "unavailable",
        url.replace("disable", "verify-full"): "unavailable",
        url.replace(cluster.database, TEMPLATE): "diverged",
        cluster.url(cluster.primary): "diverged",
    }.items():
        assert await falls_back(await reading(stack, cluster, wrong)) == {outcome}


async def test_another_clusters_replica_is_not_read(cluster, stack, servers):
    read = await reading(stack, cluster, cluster.url(cluster.standby))
    other = await open_pool(servers.url(TEMPLATE, LOGIN), 1)
    stack.callback(other.terminate)
    pool = await open_pool(cluster.standby.servers.url(TEMPLATE, LOGIN), 1)
    stack.callback(pool.terminate)

    async def work(store):
        async with store.unit_of_work(None, snapshot=True) as uow:
            return await uow.one(IN_RECOVERY)

    primary = replace(read.primary, pool=other)
    assert await falls_back(lambda _: ReplicaSet([pool]).read(primary, UUID(int=1), work)) == {
        "diverged"
    }


async def test_after_a_promotion_only_a_replica_that_follows_is_read(cluster, stack):
    promoted = await cluster.primary.copy("promoted")
    follower = await promoted.copy("follower")
    assert await promoted.value("SELECT pg_promote()")
    await outrun(cluster, promoted)

    read = await reading(stack, cluster, cluster.url(cluster.standby), primary=promoted)
    assert await falls_back(read) == {"diverged"}

    await promoted.value("CHECKPOINT")
    await follower.catch_up(promoted)
    await follower.value("CHECKPOINT")  # a restartpoint, at which it records its new timeline
    await eventually(await reading(stack, cluster, cluster.url(follower), primary=promoted))


async def test_a_replica_of_a_copy_on_the_same_timeline_is_not_read(cluster, stack):
    restored, account_id = await cluster.primary.copy("restored", False), UUID(cluster.writer.id)
    read = await reading(stack, cluster, cluster.url(cluster.standby), primary=restored)
    async with read.primary.unit_of_work(account_id) as uow:
        uow.audit(AuditEntry("operator", "reader.previewed", account_id, None, {}))
        await uow.commit()
    await outrun(cluster, restored)

    assert await falls_back(read) == {"diverged"}


@pytest.mark.skipif(not PGBOUNCER, reason="It needs pgbouncer on the PATH.")
async def test_a_replica_is_checked_through_pgbouncer(cluster, stack, tmp_path):
    url, pooler = pgbouncer(tmp_path, cluster.url(cluster.standby))
    stack.push_async_callback(pooler.stop)
    await pooler.start()
    read = await reading(stack, cluster, url, prepared_statements=False)
    await eventually(read)

    await cluster.standby.pause()
    await cluster.writer.say("Hello")
    outcomes = Outcomes()
    assert (await read(), outcomes.new()) == (False, {"behind"})

    await cluster.standby.catch_up(cluster.primary)
    await eventually(read)


async def test_a_parameter_that_cannot_be_honoured_stops_the_start():
    settings = Settings(database_replica_urls="postgresql://127.0.0.1/db?sslmode=nonsense")

    with pytest.raises(CommandFailed, match="REPLICA_URLS cannot be used: sslmode can only be"):
        async with connections.replicas(settings):
            pass


def test_the_setting_lists_urls_that_may_hold_commas(monkeypatch):
    urls = ("postgresql://a:1,b:2/db", "postgres://c/db?options=x,y")
    for text, expected in {", ".join(urls): urls, urls[0]: urls[:1], "": ()}.items():
        monkeypatch.setenv("MEMHOUSE_DATABASE_REPLICA_URLS", text)
        assert Settings().database_replica_urls == expected

    with pytest.raises(ValueError, match="a postgresql:// URL"):
        Settings(database_replica_urls="postgresql://a/db,mysql://b/db")
