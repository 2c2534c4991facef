"""The embedded stack: starting, stopping, and surviving kill -9."""

import asyncio
import json
import socket
import stat

import asyncpg
import psutil

from tests.support.client import statements, turn
from tests.support.commands import client_file, memhouse, run, up
from tests.support.model import error
from tests.support.waiting import eventually


def servers_in(folder):
    processes = psutil.process_iter(["cwd", "name"])
    return [p for p in processes if (p.info["cwd"] or "").startswith(str(folder / "data"))]


async def test_a_newcomers_first_minutes(tmp_path):
    here = {"data_dir": tmp_path / "data"}
    async with up(tmp_path) as (process, client):
        printed = (tmp_path / "up.log").read_text()
        pasted = await run("sh", "-c", printed[printed.index("curl") : printed.index("}'") + 2])
        await client.status(json.loads(pasted.out)["data"]["message_id"], wait=60)
        said, doctor, second = await asyncio.gather(
            memhouse(
                "ingest",
                "I live in Oslo. \x1b[2J",
                "--peer=bram",
                "--name=Bram",
                "--session=hello",
                **here,
            ),
            memhouse("doctor", **here),
            memhouse("up", "--port=0", **here),
        )
        signed_in = await memhouse("sign-in", "ada", "--first", typed="my own password\n", **here)
        found, for_bram = await asyncio.gather(
            *(memhouse("search", "bees in Oslo", f"--peer={p}", **here) for p in ("orla", "bram"))
        )

        assert "Extractor: local" in printed
        loaded = " ".join(each.path for each in psutil.Process(process.pid).memory_maps())
        assert ("asyncpg" in loaded, "sqlalchemy" in loaded) == (True, False)  # a child migrated
        assert ("memhouse sign-in" in printed, signed_in.code) == (True, 0)
        assert "Bram lives in Oslo." in said.out
        assert "Orla keeps bees." in found.out
        assert ("Oslo" in found.out, "bees" in for_bram.out) == (False, False)
        assert "\\x1b[2J" in for_bram.out
        assert (doctor.code, doctor.out.count("ok ")) == (0, 14)
        assert second.err.startswith("memhouse: Another `memhouse up` is using")
        assert stat.S_IMODE((tmp_path / "data" / "client.json").stat().st_mode) == 0o600

        shown = json.loads((await memhouse("status", "--json", **here)).out)
        assert (shown["state"], shown["pid"], shown["detached"]) == ("ready", process.pid, False)
        assert (await memhouse("down", **here)).out == "memhouse has stopped.\n"
        await process.wait()

    assert (process.returncode, servers_in(tmp_path)) == (0, [])
    assert (tmp_path / "up.log").read_text() == printed
    assert "is it or `memhouse up` running" in (await memhouse("search", "bees", **here)).err


async def test_an_outage_and_a_kill_leave_each_message_with_its_facts_once(tmp_path, model):
    count, settings = 120, model.settings | {"lease_seconds": 2, "model_circuit_open_seconds": 0.2}
    for n in range(count):
        model.claims(f"I own locker {n}.", f"Orla owns locker {n}.")
    model.on_chat = lambda body: error(503)
    async with up(tmp_path, **settings) as (process, client):
        ids = await client.batch([turn(f"I own locker {n}.") for n in range(count)])
        await client.set_back(ids[0])
        model.on_chat = lambda body: model.hold() if len(model.chats) > count / 2 else None
        await eventually(client.knowledge)
        process.kill()
    model.on_chat = lambda body: None
    model.release()

    async with up(tmp_path, **settings) as (_, client):
        for n, message_id in enumerate(ids):
            [fact] = (await client.status(message_id, wait=60))["knowledge"]
            assert fact["statement"] == f"Orla owns locker {n}."
            assert fact["source_message_ids"] == [message_id]
        database = await asyncpg.connect(client_file(tmp_path)["database_url"])
        commits = "SELECT count(*) FROM ledger.audit_entries WHERE action = 'message.extracted'"
        assert await database.fetchval(commits) == count
        await database.close()
        assert (await memhouse("audit", "verify", data_dir=tmp_path / "data")).code == 0


async def test_a_server_that_dies_is_started_again(tmp_path, model):
    model.claims("I keep bees.", "Orla keeps bees.")
    async with up(tmp_path, **model.settings) as (process, client):
        for server in psutil.Process(process.pid).children():
            server.kill()

        async def accepted():
            [answer] = await asyncio.gather(client.say("I keep bees."), return_exceptions=True)
            return isinstance(answer, str) and answer

        status = await client.status(await eventually(accepted), wait=60)

        assert statements(status["knowledge"]) == ["Orla keeps bees."]


async def test_a_taken_port_gets_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = await memhouse("up", f"--port={port}", data_dir=tmp_path)

    assert (ended.code, ended.err) == (
        1,
        f"memhouse: Cannot listen on port {port} of 127.0.0.1: address already in use.\n",
    )
