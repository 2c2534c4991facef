"""A message's job starts without the relay, if its Account has a slot and no earlier job."""

import asyncio

import pytest

from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_ingest.message_status import StatusReader
from memhouse_jobs.kinds import Lane
from memhouse_workers.streams import stream_name
from memhouse_workers.worker import Worker
from tests.support.client import turn
from tests.support.waiting import eventually


async def published(site):
    return (await site.broker.jetstream.stream_info(stream_name(Lane.INGEST))).state.last_seq


async def attempts(site, message_id):
    return await site.value("SELECT attempt FROM ledger.runs WHERE id = $1", message_id)


async def test_the_job_skips_the_stream_and_its_status_is_read_once(site, model, monkeypatch):
    await site.start(lanes=["ingest"])
    account, read, reads = await site.account(), StatusReader._row, []
    monkeypatch.setattr(StatusReader, "_row", lambda each: reads.append(each) or read(each))
    monkeypatch.setattr("memhouse_workers.long_poll.POLL_SECONDS", 60)
    model.hold()
    message_id = await account.say("A note")
    waiting = asyncio.create_task(account.status(message_id, wait=60))
    await eventually(lambda: model.chats)
    model.release()

    assert (await waiting)["status"] == "completed"
    assert (len(reads), await published(site)) == (1, 0)


async def test_the_relay_delivers_it_if_its_lease_ends(site, model):
    await site.start(lanes=["ingest"])
    account = await site.account()
    model.hold()
    message_id = await account.say("A note")
    await eventually(lambda: model.chats)

    await site.pool.execute("UPDATE ledger.outbox SET due_at = now() WHERE state = 'leased'")
    await eventually(lambda: len(model.chats) == 2)
    model.release()

    status = await account.status(message_id, wait=60)
    assert (status["status"], status["attempt_count"], await published(site)) == ("completed", 2, 1)


async def test_it_overtakes_no_pause_and_no_earlier_job(site):
    await site.start(lanes=["ingest"])
    account = await site.account()
    pause = "INSERT INTO ledger.pauses VALUES ($1, 'ingest', now() + interval '1 hour')"
    await site.pool.execute(pause, account.id)
    paused = await account.say("First")
    assert await attempts(site, paused) == 0

    async with site.pool.acquire() as relay, relay.transaction():
        await relay.execute("SELECT pg_advisory_xact_lock(hashtext('memhouse.relay'))")
        await site.pool.execute("DELETE FROM ledger.pauses")
        assert await attempts(site, await account.say("Second")) == 0
    await site.settle("ingest")

    await account.batch([turn("Third")], priority="backfill")
    await site.settle("ingest")
    assert await published(site) == 3


async def test_another_accounts_backlog_does_not_send_it_the_long_way(site, model):
    await site.start(lanes=["ingest"])
    busy, quiet = await site.account(), await site.account()
    model.hold()
    await busy.batch([turn(f"Note {n}") for n in range(12)])
    await eventually(lambda: len(model.chats) == 10)
    last = await published(site)

    assert await attempts(site, await quiet.say("A note")) == 1
    assert await attempts(site, await busy.say("A note")) == 0

    model.release()
    await site.settle("ingest")
    assert await published(site) == last + 1


@pytest.mark.parametrize("priority", ["live", "backfill"])
async def test_a_stopping_worker_waits_for_a_claim_in_flight(site, model, monkeypatch, priority):
    """A live job is claimed by its accept, and any other by the worker."""
    stopping, pull = asyncio.Event(), Worker._pull

    async def pulling(worker, priority):
        try:
            await pull(worker, priority)
        finally:
            stopping.set()

    monkeypatch.setattr(Worker, "_pull", pulling)
    replica = await site.start(GRPC_SERVICES, ["ingest"], drain_seconds=60)
    await site.start(["gateway"])
    account = await site.account()
    await site.pool.execute("""
        CREATE FUNCTION public.pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        GRANT EXECUTE ON FUNCTION public.pause TO PUBLIC;
        CREATE TRIGGER pause BEFORE UPDATE ON ledger.runs FOR EACH ROW
        EXECUTE FUNCTION public.pause()
    """)
    model.hold()
    async with site.pool.acquire() as blocker, blocker.transaction():
        await blocker.execute("SELECT pg_advisory_xact_lock(1)")
        accept = asyncio.create_task(account.batch([turn("A note")], priority=priority))
        await eventually(lambda: site.count("pg_locks WHERE objid = 1 AND NOT granted"))
        stopped = asyncio.create_task(replica.aclose())
        await stopping.wait()
    [message_id] = await accept
    await asyncio.wait([stopped], timeout=0.2)
    model.release()
    await stopped

    run = "SELECT state, attempt FROM ledger.runs WHERE id = $1"
    assert await site.rows(run, message_id) == [("completed", 1)]
