"""A request's `filter` in search and context, and the tags that results carry."""

import pytest

from memhouse_projection.search import vector_candidates
from tests.support.chats import reply, said

WORK = {"tags": ["work", "q1"], "metadata": {"ticket": 7}}


@pytest.fixture(params=["indexed", "not yet indexed"])
async def account(request, site, model):
    lanes = ["ingest", "governance", *["projection"] * (request.param == "indexed")]
    await site.start(lanes=lanes)
    account = await site.account()
    model.claims("I keep bees.", "Orla keeps bees.")
    home = said("The bees swarmed.", "2024-05-01", tags=["home"])
    await account.batch([said("I keep bees.", **WORK), reply("Your bees need water."), home])
    await site.settle(lanes[-1])
    await site.settle("ingest")
    return account


async def test_search_returns_only_what_matches(account):
    for item_filter, expected in [
        ({"tags": ["q1", "work"]}, {"I keep bees.", "Orla keeps bees."}),
        ({"tags": ["work", "home"]}, set()),
        ({"metadata": {"ticket": 7}, "kind": "fact"}, {"Orla keeps bees."}),
        ({"role": "assistant"}, {"Your bees need water."}),
        ({"session_id": "2024-05-01"}, {"The bees swarmed."}),
        ({"since": "2024-04-01"}, {"The bees swarmed."}),
    ]:
        assert set(await account.found("bees", filter=item_filter)) == expected, item_filter


@pytest.mark.parametrize("query", [None, "bees"])
async def test_a_context_has_only_what_matches(account, query):
    asked = {"scope_path": "/team", "peer_key": "orla", "session_id": "2024-05-01", "query": query}

    work = await account.call("POST", "context", **asked, filter={"tags": ["work"]})
    home = await account.call("POST", "context", **asked, filter={"tags": ["home"]})

    assert ("keeps bees" in work["text"], "swarmed" in work["text"]) == (True, False)
    assert ("keeps bees" in home["text"], "swarmed" in home["text"]) == (False, True)
    entries = [entry for card in work["cards"] for entry in card["entries"]]
    assert [{name: entry[name] for name in WORK} for entry in entries] == [WORK] * len(entries)


async def test_results_carry_their_tags(account):
    found = {each["text"]: each["tags"] for each in await account.search("bees")}

    assert found == {
        "I keep bees.": WORK["tags"],
        "Orla keeps bees.": WORK["tags"],
        "Your bees need water.": [],
        "The bees swarmed.": ["home"],
    }


@pytest.mark.parametrize("max_exact", [1, 10])
async def test_a_rare_tag_loses_nothing_among_better_matches(site, monkeypatch, max_exact):
    """With 1 the tagged items are found by their sketches, and with 10 by their whole vectors."""
    monkeypatch.setattr(vector_candidates, "MAX_EXACT_VECTORS", max_exact)
    await site.start()
    account = await site.account()
    await account.admin.call("PUT", "models/embedder", provider="local")
    rare = ["My puppy chewed a shoe.", "The vet saw our beagle."]
    better = [said(f"My dog is dog number {n}.") for n in range(300)]
    await account.batch([*(said(text, tags=["rare"]) for text in rare), *better])
    await site.settle()

    assert set(await account.found("my dog", filter={"tags": ["rare"]})) == set(rare)
