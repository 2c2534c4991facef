"""Batching, and the compact contract."""

import json

import pytest

from tests.support.client import statements, turn
from tests.support.model import completion, error
from tests.support.waiting import eventually

ANIMALS = ["bees", "goats", "hens", "ducks"]
KEEPING = [turn(f"I keep {animal}.") for animal in ANIMALS]
FACTS = sorted(f"Orla keeps {animal}." for animal in ANIMALS)


@pytest.fixture(autouse=True)
def script(model):
    for animal in ANIMALS:
        model.claims(f"I keep {animal}.", f"Orla keeps {animal}.")


async def work_in_batches(site, slots=1):
    """With one slot, no other job can take a neighbour first."""
    batching = {"experimental_extraction_batching": True, "ingest_queue_limit": slots}
    return await site.start(["extraction"], **batching)


def batches(model):
    return [
        [m["text"] for m in p["messages"] if m["id"] in {a["anchor_id"] for a in p["anchors"]}]
        for p in model.payloads
        if "anchors" in p
    ]


async def test_adjacent_messages_of_one_session_share_a_call(site, idle_account, model):
    await idle_account.batch([*KEEPING, turn("Elsewhere", session_id="s2")])

    await work_in_batches(site)
    await site.settle("ingest")

    assert sorted(map(len, batches(model))) == [1, 4]
    assert statements(await idle_account.knowledge()) == FACTS
    runs = "SELECT state, attempt - snoozes FROM ledger.runs WHERE lane = 'ingest'"
    assert await site.rows(runs) == [("completed", 1)] * 5


@pytest.mark.parametrize(("priority", "sizes"), [("backfill", [4]), ("live", [1, 1, 1, 1])])
async def test_by_default_only_a_backfill_is_batched(site, idle_account, model, priority, sizes):
    for animal in ANIMALS:
        model.claims(f"I keep {animal}.", f"Orla has {animal}.")
    await idle_account.call("POST", "ingest/batch", messages=KEEPING, priority=priority)

    await site.start(["extraction"], ingest_queue_limit=2)
    await site.settle("ingest")

    assert list(map(len, batches(model))) == list(map(len, model.verified)) == sizes


async def test_a_filtered_message_does_not_fail_its_batch(site, idle_account, model):
    model.on_chat = lambda body: completion(None, "content_filter") if "gore" in str(body) else None
    await idle_account.batch([*KEEPING[:2], turn("gore"), *KEEPING[2:]])

    await work_in_batches(site)
    await site.settle("ingest")

    assert statements(await idle_account.knowledge()) == FACTS
    assert await site.count("ledger.runs WHERE state = 'terminal'") == 1


async def test_each_anchor_has_its_own_allowlist_and_outcome(site, idle_account, model):
    model.claims("Anyway", "Orla keeps ducks.", span="I keep ducks", source_ids=["m5"])
    first, *_ = await idle_account.batch([turn("Anyway"), *KEEPING])

    await work_in_batches(site)
    await site.settle("ingest")

    status = await idle_account.status(first)
    assert (status["status"], status["refused"]) == ("completed", {"unknown_source": 1})
    assert statements(await idle_account.knowledge()) == FACTS
    assert batches(model)[1:] == [["Anyway"]]


async def test_finished_siblings_are_skipped_after_an_interruption(site, idle_account, model):
    await idle_account.batch(KEEPING)
    await site.break_writes("governance.knowledge", "NEW.statement LIKE '%hens%'")
    worker = await work_in_batches(site)
    await eventually(lambda: site.value("SELECT count(*) = 3 FROM governance.knowledge"))
    await worker.aclose()
    await site.mend_writes()

    await work_in_batches(site)
    await site.settle("ingest")

    assert batches(model)[-1] == ["I keep hens."]
    assert statements(await idle_account.knowledge()) == FACTS


async def test_an_outage_leaves_every_anchor_of_a_batch_retryable(site, idle_account, model):
    await idle_account.batch(KEEPING)
    model.replies(error(503), error(503))

    await work_in_batches(site, slots=10)
    await site.settle("ingest")

    assert statements(await idle_account.knowledge()) == FACTS


async def test_the_compact_contract_derives_what_it_does_not_ask(site, model):
    await site.start(experimental_compact_extraction=True)
    account = await site.account()
    claim = {
        "statement": "Orla signed the lease yesterday.",
        "span": "I signed the lease yesterday",
        "source_ids": ["m1"],
        "subject": "orla",
        "from_text": "yesterday",
        "until_text": None,
    }
    model.replies(completion(json.dumps({"anchors": [{"anchor_id": "m1", "candidates": [claim]}]})))

    status = await account.extract("I signed the lease yesterday.", occurred_at="2020-03-01T12:00Z")

    [fact] = status["knowledge"]
    assert [fact[name] for name in ("sensitivity", "target", "state", "evidence")] == [
        "restricted",
        "peer",
        "provisional",
        "direct",
    ]
    assert fact["relevant_from"] == "2020-02-29T00:00:00+00:00"
    assert "sensitivity" not in json.dumps(model.chats[0])
    assert await site.rows("""
        SELECT prompt_version FROM governance.provenance
        UNION SELECT prompt_version FROM ledger.daily_usage WHERE role = 'ingest_extractor'
    """) == [("extract-compact-exp-1",)]
