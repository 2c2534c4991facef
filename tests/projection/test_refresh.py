"""The refresh, and the limits and widths of real embedders."""

import asyncio
import json

import numpy as np
import pytest

from memhouse_models.vector_space import PROBES
from tests.support.client import turn
from tests.support.model import error
from tests.support.waiting import eventually

VECTORS = (
    "SELECT content, embedding::text FROM projection.vectors JOIN ingest.messages ON id = item_id"
)


async def test_it_indexes_messages_and_knowledge_once(site, account, model):
    model.claims("I keep bees.", "Orla keeps bees.")
    await account.extract("I keep bees.")
    await site.settle()
    await account.extract("Hello")
    await site.settle()

    embedded = [text for body in model.embeddings for text in body["input"] if text not in PROBES]
    assert sorted(embedded) == ["Hello", "I keep bees.", "Orla keeps bees."]
    assert await site.count("projection.postings WHERE term = 'bee'") == 2


async def test_what_arrives_during_a_refresh_is_not_missed(site, model):
    await site.start(lanes=["projection"])
    account = await site.account()
    model.hold()
    await account.say("First")
    await site.skip_delays()
    await eventually(lambda: model.embeddings)

    await account.say("Second")
    model.release()
    await site.settle("projection")

    assert await site.count("projection.postings") == await site.count("projection.vectors") == 2


async def test_an_embedders_batch_limit_is_learnt(site, account, model):
    model.on_embed = lambda body: error(400) if len(body["input"]) > 3 else None

    await account.batch([turn(f"shelf {n} holds crate {40 + n}") for n in range(7)])
    await site.settle()

    stored = await site.rows(VECTORS)
    assert len(stored) == 7
    for text, vector in stored:
        expected = np.array(model.vector(text))
        assert json.loads(vector) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)


async def test_a_long_text_is_embedded_in_parts_to_its_end(site, account, model):
    accepted = []

    def short_only(body):
        if any(len(text.split()) > 100 for text in body["input"]):
            return error(400, "Too many tokens")
        return accepted.extend(body["input"])

    model.on_embed = short_only
    await account.say("The ferry was late again. " * 60 + "My locker is number 731.", "wren")
    await site.settle()

    assert " ".join(accepted).count("ferry") == 60
    assert accepted[-1].endswith("731.")
    assert (await account.found("Wren's locker", "wren"))[0].endswith("731.")


async def test_widths_never_mix_and_a_new_one_is_embedded_again(site, account, model):
    model.width = 12
    await account.say("I collect maps.")
    await site.settle()

    model.width = 8
    assert await account.found("maps") == ["I collect maps."]
    await account.say("I collect coins.")
    await site.settle()

    assert await site.rows("""
        SELECT embedder = projection.embedder_key('openai:hashed-words:8'), vector_dims(embedding),
               count(*) FROM projection.vectors
        GROUP BY 1, 2 ORDER BY 2
    """) == [(True, 8, 2)]


async def test_a_failing_embedder_delays_only_the_vectors(site, account, model):
    model.on_embed = lambda body: error(503)
    await account.say("I collect maps.")
    await site.skip_delays()
    await eventually(lambda: site.count("projection.postings"))

    answer = await account.call("POST", "search", query="maps", scope_path="/team", peer_key="orla")

    assert [candidate["text"] for candidate in answer["candidates"]] == ["I collect maps."]
    assert "only keywords" in answer["warnings"][0]
    model.on_embed = lambda body: None
    await site.settle()
    assert await site.count("projection.vectors") == 1


async def test_a_search_misses_nothing_that_leaves_the_index_meanwhile(site, account):
    await account.say("The boiler is broken")
    await site.settle()

    async with site.pool.acquire() as other, other.transaction():
        await other.execute("LOCK projection.keyword_segments")
        search = asyncio.create_task(account.found("boiler"))
        await eventually(lambda: site.count("pg_locks WHERE NOT granted"))
        for table in ("keyword_segments", "vectors", "cursors"):
            await other.execute(f"DELETE FROM projection.{table}")

    assert await search == ["The boiler is broken"]
