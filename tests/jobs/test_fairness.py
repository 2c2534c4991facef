"""While one Account's jobs fill a lane and never end, another Account's work is done."""

import asyncio
import json
import threading
from types import SimpleNamespace
from uuid import UUID

import pytest

from memhouse_document.connectors.folder import FolderSource
from memhouse_document.parsing.pool import ParserProcess
from memhouse_jobs.kinds import Lane
from memhouse_store.database import ERASURE_LOCK
from memhouse_workers import worker
from memhouse_workers.streams import held_runs
from tests.support.client import statements, turn
from tests.support.connectors import connect, keys, synced
from tests.support.waiting import eventually

SLOW = "Slow"  # a call that has this word in it gets no answer


@pytest.fixture
async def stall(site, model):
    """A hook for the model, which holds the slow calls until the test ends."""
    ended = asyncio.Event()

    async def hook(body):
        if SLOW in json.dumps(body):
            hook.held += 1
            await ended.wait()

    hook.held, hook.end = 0, ended.set
    model.claims("I keep bees.", "Orla keeps bees.")
    yield hook
    ended.set()


@pytest.fixture
def no_polling(monkeypatch):
    """Only the relay's signal can then tell a full worker of another Account's job."""
    monkeypatch.setattr(worker, "POLL_SECONDS", 3600)


def slow_turns(count):
    return [turn(f"{SLOW} note {n}", session_id=f"s{n}") for n in range(count)]


def folder(path):
    return SimpleNamespace(fields={"kind": "folder", "location": str(path)})


async def leased(site, account, lane):
    rows = "ledger.outbox WHERE account_id = $1 AND lane = $2 AND state = 'leased'"
    return await site.count(rows, account.id, lane)


async def fills(site, account, lane, slots=2):
    async def is_full():
        return await leased(site, account, lane) == slots

    await eventually(is_full)


async def test_a_slow_model_holds_up_only_its_own_account(site, model, stall, no_polling):
    """The lane, the extractor's calls, the server's limit and the connections are all full."""
    await site.start(lanes=["ingest"], model_stream_pool_size=10, drain_seconds=0.01)
    model.on_chat = stall
    first, second, other = [await site.account() for _ in range(3)]
    await first.batch(slow_turns(30))
    await eventually(lambda: stall.held == 10)
    await second.batch(slow_turns(10))
    await eventually(lambda: stall.held == 15)

    done = [await other.extract("I keep bees.")]
    for priority in ("live", "backfill"):
        ids = await other.batch([turn(f"Note {n}") for n in range(6)], priority=priority)
        done += [await other.status(message_id, wait=60) for message_id in ids]

    assert {each["status"] for each in done} == {"completed"}
    assert statements(await other.knowledge()) == ["Orla keeps bees."]
    assert stall.held == 15
    in_stream = await held_runs(site.broker.jetstream, Lane.INGEST)
    assert UUID(done[0]["message_id"]) not in in_stream

    stall.end()
    await site.settle("ingest")  # no job that was overtaken is left behind


async def test_a_worker_that_starts_late_finds_the_job_behind_a_backlog(site, model, stall):
    await site.start(lanes=())
    model.on_chat = stall
    hog, other = await site.account(), await site.account()
    await hog.batch(slow_turns(20))
    await eventually(lambda: held_runs(site.broker.jetstream, Lane.INGEST))
    message_id = await other.say("I keep bees.")
    released = "ledger.outbox WHERE state = 'released' AND run_id = $1"
    await eventually(lambda: site.count(released, message_id))

    await site.start(["extraction"], drain_seconds=0.01)

    assert (await other.status(message_id, wait=60))["status"] == "completed"


async def test_an_erasure_that_blocks_claims_holds_up_only_its_own_account(site):
    await site.start(lanes=())
    erasing, other = await site.account(), await site.account()
    await erasing.batch(slow_turns(12))
    async with site.pool.acquire() as erasure, erasure.transaction():
        await erasure.execute("SELECT set_config('memhouse.account', $1, true)", erasing.id)
        await erasure.execute(f"SELECT pg_advisory_xact_lock({ERASURE_LOCK})")
        await site.start(["extraction"], ["ingest"])
        await eventually(lambda: site.count("pg_locks WHERE NOT granted"))

        assert (await other.extract("I keep bees."))["status"] == "completed"


async def test_a_slow_embedder_holds_up_only_its_own_account(site, model, stall, no_polling):
    await site.start(lanes=["projection"], drain_seconds=0.01)
    model.on_embed = stall
    hog, other = await site.account(), await site.account()
    for n in range(1, 7):  # one by one, or a single job would claim them all
        await hog.say(f"{SLOW} note", scope_path=f"/{n}", session_id=f"{n}")
        await site.skip_delays()
        await eventually(lambda n=n: stall.held == min(n, 2))

    await other.say("I keep bees.")
    await site.skip_delays()

    await eventually(lambda: site.count("projection.vectors WHERE account_id = $1", other.id))
    assert stall.held == 2


async def test_slow_dreams_hold_up_only_their_own_account(site, model, stall, no_polling):
    await site.start(lanes=["ingest", "dream"], drain_seconds=0.01)
    hog, other = await site.account(), await site.account()
    for name in ("Rex", "Bailey"):
        model.claims(f"I have a pet named {SLOW} {name}.", f"Orla has a pet named {SLOW} {name}.")
    model.claims("I live in Cork.", "Orla lives in Cork.")
    for n in range(3):
        for text in (f"I have a pet named {SLOW} Rex.", "I live in Cork."):
            await hog.extract(text, scope_path=f"/{n}", session_id=f"{n}")
    for text in ("I keep bees.", "I live in Cork."):
        await other.extract(text)
    model.on_chat = model.on_embed = stall
    await hog.admin.call("POST", "operations/dream", force=True)
    await eventually(lambda: stall.held == 2)

    (run_id,) = (await other.admin.call("POST", "operations/dream", force=True))["run_ids"]

    await eventually(
        lambda: site.count("ledger.runs WHERE id = $1 AND state = 'completed'", run_id)
    )
    assert await leased(site, hog, "dream") == 2


async def test_slow_files_hold_up_only_their_own_account(site, monkeypatch, no_polling):
    send, parsing = ParserProcess.send, []

    async def send_unless_slow(process, header, content):
        if SLOW in header["name"]:
            parsing.append(process)
            await asyncio.Event().wait()
        await send(process, header, content)

    monkeypatch.setattr(ParserProcess, "send", send_unless_slow)
    await site.start(lanes=["ingest"], drain_seconds=0.01)
    hog, other = await site.account(), await site.account()
    for n in range(4):
        await hog.upload(f"File {n}", f"{SLOW} {n}.txt")
    await eventually(lambda: len(parsing) == 2)

    assert (await other.add("Herons nest here."))["status"] == "completed"
    assert len(parsing) == 2


async def test_slow_sources_hold_up_only_their_own_account(site, tmp_path, monkeypatch, no_polling):
    pieces, ended = FolderSource.pieces, threading.Event()

    def pieces_unless_slow(source, file):
        if SLOW in repr(file):
            ended.wait()
        return pieces(source, file)

    monkeypatch.setattr(FolderSource, "pieces", pieces_unless_slow)
    for name in (SLOW, "quick"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.txt").write_text("Herons nest here.")
    await site.start(lanes=["connector"], allowed_folders=str(tmp_path), drain_seconds=0.01)
    hog, other = await site.account(), await site.account()
    try:
        for n in range(4):
            await connect(hog, folder(tmp_path / SLOW), name=f"slow-{n}")
        await fills(site, hog, "connector")

        await connect(other, folder(tmp_path / "quick"))
        await synced(other)

        assert (await keys(other), await leased(site, hog, "connector")) == (["quick.txt"], 2)
    finally:
        ended.set()
