"""Making the projections again: all of them, or the vectors for another embedder."""

from unittest.mock import AsyncMock

import pytest

from memhouse_document.parse_job import VersionParser
from memhouse_workers.job_failures import LimitedRetry
from tests.support.client import turn
from tests.support.model import error
from tests.support.waiting import eventually

QUERIES = ["bees", "Bob", "When is the depot open?", "What did Orla say?", "Galway hives"]


async def indexes(account):
    answer = await account.admin.call("GET", "operations/indexes")
    return answer | {each["name"]: (each["done"], each["total"]) for each in answer["indexes"]}


async def answers(account):
    found = [await account.search(query, peer) for query in QUERIES for peer in ("orla", "bram")]
    asked = {"scope_path": "/team", "peer_key": "orla", "session_id": "s1"}
    return found, await account.call("POST", "context", **asked)


@pytest.mark.parametrize("lost", [False, True])
async def test_a_rebuild_gives_the_same_results(site, team, lost):
    account = team.agent
    await team.states("I keep bees in Galway.", "Orla keeps bees in Galway.")
    await team.states("I am diabetic.", "Orla is diabetic.", sensitivity="personal")
    await team.orla_does("redact", await team.states("I row.", "Orla rows."))
    await account.say("Robert, also known as Bob, sold me the hives.", "bram")
    await account.add("The depot is shut.")
    await account.add("The depot is open on Monday.\n\nRobert has the key.")
    await site.settle()
    before = await answers(account)
    tables = [table for table in await site.tables() if table.startswith("projection.")]
    counted = [table.replace("keyword_segments", "postings") for table in tables]
    sizes = [await site.count(table) for table in counted]
    if lost:
        await site.pool.execute(f"TRUNCATE document.chunks, {', '.join(tables)}")
    else:
        await site.pool.execute("UPDATE projection.keyword_segments SET postings = '{}'")
    chats = len(team.model.chats)

    await account.admin.call("POST", "operations/rebuild")
    await site.settle()

    assert all(before[0][::2])
    assert await answers(account) == before
    assert [await site.count(table) for table in counted] == sizes
    assert len(team.model.chats) == chats
    assert not (await indexes(account))["rebuilding"]


async def test_a_rebuild_leaves_other_accounts_alone(site, account):
    other = await site.account()
    await other.say("I collect maps.")
    await site.settle()
    written = await site.rows("SELECT xmin::text FROM projection.keyword_segments")

    await account.admin.call("POST", "operations/rebuild")
    await site.settle()

    assert await site.rows("SELECT xmin::text FROM projection.keyword_segments") == written


async def test_another_embedder_takes_over_in_the_background(site, account, model):
    await account.batch([turn(f"Crate {n} holds maps") for n in range(100)])
    await site.settle()
    embedded, quota = [], 64

    def within_quota(body):
        """However often the refresh tries, it gets no more than the quota."""
        texts = [text for text in body["input"] if text.startswith("Crate")]
        if len(embedded) + len(texts) > quota:
            return error(429, headers={"Retry-After": "60"})
        return embedded.extend(texts)

    async def is_rate_limited():
        await site.skip_delays()
        return await site.count("ledger.runs WHERE last_error_class = 'rate_limited'")

    model.on_embed = within_quota
    await account.admin.call("PUT", "models/embedder", provider="openai", model="other")
    await eventually(is_rate_limited)

    under_way = await indexes(account)
    answer = await account.call("POST", "search", query="77", scope_path="/team", peer_key="orla")
    assert (under_way["vectors"], under_way["keywords"]) == ((64, 100), (100, 100))
    assert (under_way["rebuilding"], under_way["embedder"]) == (True, "openai:other:64")
    assert answer["candidates"][0]["text"] == "Crate 77 holds maps"
    assert "keywords" in answer["warnings"][0]

    quota = 100  # so nothing may be embedded twice
    await site.settle()
    answer = await account.call("POST", "search", query="77", scope_path="/team", peer_key="orla")
    assert ((await indexes(account))["vectors"], answer["warnings"]) == ((100, 100), [])
    assert await site.rows("SELECT DISTINCT embedder FROM projection.vectors") == await site.rows(
        "SELECT projection.embedder_key('openai:other:64')"
    )


async def test_a_search_alone_starts_the_work_for_a_new_width(site, account, model):
    await account.say("I collect maps.")
    await site.settle()
    model.width = 32

    assert await account.found("maps") == ["I collect maps."]
    await site.settle()

    assert await site.rows("SELECT vector_dims(embedding) FROM projection.vectors") == [(32,)]


async def test_a_document_that_fails_costs_the_other_vectors_once(
    site, account, model, monkeypatch
):
    await account.say("I collect maps.")
    await account.add("The depot is shut.")
    await site.settle()
    await site.pool.execute("TRUNCATE document.chunks")
    failing = AsyncMock(side_effect=LimitedRetry("parser_timeout", "repairable"))
    monkeypatch.setattr(VersionParser, "_parse", failing)
    model.embeddings.clear()

    await account.admin.call("POST", "operations/rebuild")
    await site.settle()

    assert sum("I collect maps." in body["input"] for body in model.embeddings) == 1
    assert (await indexes(account))["last_error_class"] == "parser_timeout"
