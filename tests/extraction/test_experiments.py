"""Batching and the compact contract, each behind its own setting."""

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
    ]


async def test_adjacent_messages_of_one_session_share_a_call(site, idle_account, model):
    await idle_account.batch([*KEEPING, turn("Elsewhere", session_id="s2")])

    await work_in_batches(site)
    await site.settle("ingest")

    assert sorted(map(len, batches(model))) == [1, 4]
    assert statements(await idle_account.knowledge()) == FACTS
    runs = "SELECT state, attempt - snoozes FROM ledger.runs WHERE lane = 'ingest'"
    assert await site.rows(runs) == [("completed", 1)] * 5


async def test_each_anchor_has_its_own_allowlist_and_outcome(site, idle_account, model):
    model.claims("Hello", "Orla keeps ducks.", span="I keep ducks", source_ids=["m5"])
    first, *_ = await idle_account.batch([turn("Hello"), *KEEPING])

    await work_in_batches(site)
    await site.settle("ingest")

    status = await idle_account.status(first)
    assert (status["status"], status["refused"]) == ("terminal", {"unknown_source": 1})
    assert statements(await idle_account.knowledge()) == FACTS
    assert batches(model)[1:] == [["Hello"]] * 8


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
        UNION SELECT prompt_version FROM ledger.usage WHERE role = 'ingest_extractor'
    """) == [("extract-compact-exp-1",)]
