"""The outbox reaches the streams fairly, within limits, and again after a loss."""

import asyncio
import json
from contextlib import suppress
from unittest.mock import ANY, AsyncMock
from uuid import UUID

from memhouse_ingest import outbox_relay
from memhouse_ingest.outbox_relay import MAX_UNCLAIMED_JOBS
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_workers import pull_consumer, stall_detector
from memhouse_workers.pull_consumer import PullConsumer
from memhouse_workers.streams import LIMITS, held_runs, recreate_consumer, stream_name, subject
from tests.support.client import turn
from tests.support.waiting import eventually


def notes(count, label="Note"):
    return [turn(f"{label} {n}", session_id=f"{label} {n}") for n in range(count)]


def anchors(model):
    return [payload["messages"][-1]["text"] for payload in model.payloads]


async def test_each_lane_has_a_stream_and_a_job_holds_ids_only(site, idle_account):
    message_id = await idle_account.say("A note")
    await eventually(lambda: held_runs(site.broker.jetstream, Lane.INGEST))

    job = await site.broker.jetstream.get_msg(stream_name(Lane.INGEST), 1)

    assert json.loads(job.data) == {"account_id": idle_account.id, "run_id": message_id}
    assert len(await site.broker.jetstream.streams_info()) == len(Lane)


async def test_replicas_work_each_message_once(site, account, model):
    await site.start()
    await site.start(["ingest"])

    await account.batch(notes(150))
    await site.settle("ingest")

    assert sorted(anchors(model)) == sorted(note["content"] for note in notes(150))


async def test_a_wiped_jetstream_loses_nothing(site, idle_account):
    await idle_account.batch(notes(5))
    await eventually(lambda: held_runs(site.broker.jetstream, Lane.INGEST))

    await site.wipe_streams()
    await site.start(["extraction"])
    await site.settle("ingest")

    assert await site.count("ingest.messages WHERE extracted_at IS NOT NULL") == 5


async def test_a_stream_that_delivers_nothing_is_bypassed_and_then_repaired(
    site, model, monkeypatch, caplog
):
    monkeypatch.setattr(outbox_relay, "LOSS_CHECK_SECONDS", 0.2)
    monkeypatch.setattr(pull_consumer, "PULL_EXPIRY_SECONDS", 1)
    monkeypatch.setattr(stall_detector, "recreate_consumer", AsyncMock(side_effect=TimeoutError))
    await site.start(lanes=[])
    jetstream, stream = site.broker.jetstream, stream_name(Lane.INGEST)
    await jetstream.delete_consumer(stream, "live")
    await jetstream.add_consumer(
        stream, durable_name="live", filter_subject=subject(Lane.INGEST, "nothing")
    )
    await (await site.account()).batch(notes(40))

    for _ in range(2):
        await site.start(["extraction"])
    await site.settle("ingest")

    assert len(await held_runs(jetstream, Lane.INGEST)) == 40
    assert "NATS delivers no jobs" in caplog.text

    async def is_drained():
        return not await held_runs(jetstream, Lane.INGEST)

    monkeypatch.setattr(stall_detector, "recreate_consumer", recreate_consumer)
    await eventually(is_drained)
    assert sorted(anchors(model)) == sorted(note["content"] for note in notes(40))


async def test_a_lane_keeps_to_its_limit(site, model):
    await site.start(ingest_queue_limit=3)
    account = await site.account()
    model.hold()

    await account.batch(notes(40))
    await eventually(lambda: len(model.chats) >= 3)
    released = "ledger.outbox WHERE lane = 'ingest' AND state = 'released'"
    await eventually(lambda: site.value(f"SELECT count(*) = {MAX_UNCLAIMED_JOBS} FROM {released}"))

    lanes = (await account.admin.call("GET", "operations/lanes"))["lanes"]
    assert lanes[0] == {
        "name": "ingest",
        "pending": 37,
        "running": 3,
        "failed": 0,
        "oldest_seconds": ANY,
    }
    assert len(model.chats) == 3


async def test_backfill_leaves_slots_for_live_messages(account, model):
    model.hold()
    await account.batch(notes(50), priority="backfill")
    await eventually(lambda: len(model.chats) >= 8)

    await account.say("Live")
    await eventually(lambda: "Live" in anchors(model))

    assert len(model.chats) == 9


async def test_the_reconciler_runs_one_at_a_time_in_the_whole_cluster(site, idle_account):
    for each in (idle_account, idle_account, await site.account()):
        await each.admin.call("POST", "operations/reconcile")
    await idle_account.say("This is released after them")

    await eventually(lambda: held_runs(site.broker.jetstream, Lane.INGEST))

    assert await site.count("ledger.outbox WHERE lane = 'reconciler' AND state <> 'waiting'") == 1
    await site.start(["admin"])
    await site.settle("reconciler")


async def test_imports_are_rebuilt_one_at_a_time_in_the_whole_cluster(site, idle_account):
    for each in (idle_account, await site.account()):
        async with site.store("portability").unit_of_work(UUID(each.id)) as uow:
            await queue.enqueue(uow, [runs.singleton(uow.account_id, JobKind.RESTORE)])
            await uow.commit()
    await idle_account.say("This is released after them")

    await eventually(lambda: held_runs(site.broker.jetstream, Lane.INGEST))

    states = await site.rows("SELECT state FROM ledger.outbox WHERE lane = 'portability'")
    assert sorted(states) == [("released",), ("waiting",)]


def test_the_lanes_and_their_limits():
    assert (
        dict.fromkeys(["parse", "dream", "lifecycle", "projection", "governance", "connector"], 2)
        | {
            "ingest": 10,
            "portability": 1,
            "reconciler": 1,
            "webhook": 64,
        }
        == LIMITS
    )


async def test_a_worker_stops_though_a_library_drops_its_cancellation(site, monkeypatch):
    pulls = []

    async def pull(*_):
        pulls.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    monkeypatch.setattr(PullConsumer, "next", pull)
    replica = await site.start(lanes=["ingest"])
    await eventually(lambda: len(pulls) == 4)  # two priorities of ingest and of parse

    await replica.aclose()

    assert all(task.done() for task in pulls)
