"""Each service in a process of its own, against configured servers."""

import asyncio
import json
from contextlib import AsyncExitStack

import grpc
import pytest

from memhouse.ingest.v1 import ingest_pb2, ingest_pb2_grpc
from memhouse.projection.v1 import projection_pb2, projection_pb2_grpc
from memhouse_deploy.embedded.child import free_port
from memhouse_deploy.settings import SERVICES
from tests.support.client import Client, statements, turn
from tests.support.commands import memhouse, started
from tests.support.model import error


async def test_the_main_job_by_rest_and_by_plain_stubs(site, model, tmp_path):
    model.claims("I keep bees.", "Orla keeps bees.", sensitivity="personal")
    model.claims("I row.", "Bram rows.")
    at = {name: f"127.0.0.1:{free_port()}" for name in SERVICES}
    settings = site.settings | {f"{name}_address": at[name] for name in SERVICES[:-1]}
    async with AsyncExitStack() as stack:
        for name in SERVICES:
            listen = {"grpc_listen": at[name], "http_listen": at[name]}
            await stack.enter_async_context(
                started(tmp_path / name, "Serving", "serve", name, **settings | listen)
            )
        keys = json.loads((await memhouse("account", "create", "north", "--json", **settings)).out)
        client = Client(site.http, f"http://{at['gateway']}", keys["api_key"])

        assert statements((await client.extract("I keep bees."))["knowledge"]) == [
            "Orla keeps bees."
        ]
        assert await client.found("bees", types=["knowledge"]) == ["Orla keeps bees."]
        assert await client.found("bees", "bram") == []

        ingest, projection = [
            await stack.enter_async_context(grpc.aio.insecure_channel(at[name]))
            for name in ("ingest", "projection")
        ]
        bearer = {"metadata": [("authorization", f"Bearer {keys['api_key']}")]}
        stub = ingest_pb2_grpc.IngestServiceStub(ingest)
        said = turn("I row.", "bram", session_id="own")
        stored = await stub.Ingest(ingest_pb2.IngestRequest(**said), **bearer)
        await stub.GetIngestStatus(
            ingest_pb2.GetIngestStatusRequest(message_id=stored.message_id, wait=60), **bearer
        )
        found = await projection_pb2_grpc.ProjectionServiceStub(projection).Search(
            projection_pb2.SearchRequest(
                query="Who rows?",
                scope_path="/team",
                peer_key="bram",
                types=[projection_pb2.CANDIDATE_TYPE_KNOWLEDGE],
            ),
            **bearer,
        )
        [fact] = found.candidates
        assert (fact.text, fact.source_message_ids) == ("Bram rows.", [stored.message_id])


async def test_operations_from_the_terminal(site, account, model):
    settings = {"admin_address": site.addresses["admin"], "admin_key": account.admin_key}
    model.replies(error(401))
    message_id = (await account.extract("A note"))["message_id"]

    lanes, failed = await asyncio.gather(
        memhouse("operations", "lanes", "--json", **settings),
        memhouse("operations", "failed", **settings),
    )
    await site.pool.execute("UPDATE ledger.audit_rows SET actor = '' WHERE seq = 2")
    requeue, reconcile, audit = await asyncio.gather(
        memhouse("operations", "requeue", **settings),
        memhouse("operations", "reconcile", **settings),
        memhouse("audit", "verify", **settings),
    )

    assert json.loads(lanes.out)["lanes"][0]["failed"] == 1
    assert failed.out.splitlines()[1].split()[:4] == [
        message_id,
        "extraction",
        "ingest",
        "repairable",
    ]
    assert (requeue.out, reconcile.code) == ("Runs queued again: 1\n", 0)
    assert (audit.code, "broken at entry 2 of" in audit.err) == (1, True)


async def test_migrate_prepares_an_empty_database_and_can_be_repeated(site, servers):
    await servers.execute("CREATE DATABASE empty")
    settings = site.settings | {"database_url": servers.url("empty")}
    await site.wipe_streams()

    assert "run `memhouse migrate`" in (await memhouse("serve", "ingest", **settings)).err
    both = await asyncio.gather(*(memhouse("migrate", **settings) for _ in range(2)))

    assert [ended.code for ended in both] == [0, 0]
    assert (await memhouse("doctor", **settings)).code == 0


@pytest.mark.parametrize(
    ("setting", "scheme", "server"),
    [("database_url", "postgresql", "PostgreSQL"), ("nats_url", "nats", "NATS")],
)
async def test_a_missing_server_gets_one_sentence(site, setting, scheme, server):
    nobody = {setting: f"{scheme}://someone:secret@127.0.0.1:{free_port()}"}

    ended = await memhouse("serve", "ingest", **site.settings | nobody)

    [sentence] = ended.err.splitlines()
    assert (ended.code, server in sentence, "secret" in sentence) == (1, True, False)


async def test_a_password_that_breaks_its_url_is_not_shown(site):
    broken = {"database_url": "postgresql://someone:secret/more@127.0.0.1:1/memhouse"}

    ended = await memhouse("serve", "ingest", "--wait", **site.settings | broken)

    assert (ended.code, "percent-encode" in ended.err, "secret" in ended.err) == (1, True, False)
