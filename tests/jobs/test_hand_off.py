"""An idle process starts a message's job without the relay, and only if nothing is ahead of it."""

import asyncio

from memhouse_ingest.message_status import StatusReader
from memhouse_jobs.kinds import Lane
from memhouse_workers.streams import stream_name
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
