"""The paths that only a large scope takes, with their thresholds lowered."""

import random

import numpy as np
import pytest

from memhouse_models.vector_space import VectorSpace, unit
from memhouse_projection.binary_quantization import rotate
from memhouse_projection.search import (
    quantized_index,
    retrieval,
    search_start,
    searcher,
    vector_candidates,
)
from memhouse_projection.search.load_candidates import LOAD_CANDIDATES
from tests.support.client import turn
from tests.support.waiting import eventually

WORDS = [a + b for a in ("bar", "cor", "dul", "fen", "gav") for b in ("ak", "im", "ot", "up", "yx")]


def use_sketches(monkeypatch):
    monkeypatch.setattr(vector_candidates, "MAX_EXACT_VECTORS", -1)


ENTRIES_READ_BY_DATE = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relname IN ('recall_by_time', 'recall_by_date', 'recall_by_peer')
"""


@pytest.fixture
async def many_messages(site, account, model):
    model.width, draw = 256, random.Random(1)
    texts = [" ".join(["crate", *draw.sample(WORDS, 4)]) for _ in range(300)]
    await account.batch([turn(text, session_id=f"s{at % 7}") for at, text in enumerate(texts)])
    await site.settle()
    return texts


async def test_sketches_find_what_an_exact_search_finds(account, many_messages, monkeypatch):
    queries = many_messages[:20]
    exact = [(await account.found(query))[0] for query in queries]

    use_sketches(monkeypatch)

    assert [(await account.found(query))[0] for query in queries] == exact


async def test_a_reader_in_many_sessions_sees_and_scores_only_their_own(site, monkeypatch):
    await site.start(lanes=["projection"])
    account = await site.account()
    dusty = "A crate of many old and dusty things stood in the corner of the yard."
    hers = [dusty, *(f"Note {n}" for n in range(520))]
    await account.batch([turn(text, session_id=f"s{n}") for n, text in enumerate(hers)])

    async def exact_and_sketched():
        await site.settle("projection")
        exact = await account.search("crate yard")
        with monkeypatch.context() as patch:
            use_sketches(patch)
            return exact, await account.search("crate yard")

    before = await exact_and_sketched()
    await account.batch([turn("crate yard", "bram", session_id=f"s{n}") for n in range(400)])

    assert await exact_and_sketched() == before
    assert [found[0]["text"] for found in before] == [dusty, dusty]


async def test_sketches_give_only_the_readers_own_items(site, local_account, model, monkeypatch):
    account, query = local_account, "dog damaging furniture"

    async def say(peer, text):
        model.claims(text, text, subject=None)
        await account.say(text, peer, session_id="chat", scope_path="/home")
        await account.upload(text, peer_key=peer, scope_path="/home")
        await site.settle()

    await say("orla", "The puppy chewed the sofa.")
    use_sketches(monkeypatch)
    before = await account.search(query, scope_path="/home")
    await say("bram", "The dog is damaging the furniture.")
    await account.batch(
        [turn(f"{query} {n}", "bram", session_id="chat", scope_path="/home") for n in range(60)]
    )
    await site.settle()
    candidates, nearest = [], quantized_index.nearest_by_sketch

    def watched(*arguments):
        candidates.extend(found := nearest(*arguments))
        return found

    monkeypatch.setattr(vector_candidates, "nearest_by_sketch", watched)

    assert await account.search(query, scope_path="/home") == before
    assert sorted(each["type"] for each in before) == ["chunk", "knowledge", "message"]
    assert {*map(str, candidates)} == {each["id"] for each in before}


async def test_sketches_follow_new_items_and_forget_erased_ones(site, account, monkeypatch):
    use_sketches(monkeypatch)
    caches, load = set(), quantized_index.QuantizedIndex.load

    def watched(self, *arguments):
        caches.add(self)
        return load(self, *arguments)

    monkeypatch.setattr(quantized_index.QuantizedIndex, "load", watched)
    await account.admin.call("PUT", "models/embedder", provider="local")
    await account.say("The invoice is overdue.")
    await site.settle()
    assert await account.found("dog damaging furniture") == []

    puppy = await account.say("My puppy chewed the sofa.")
    await site.settle()
    assert await account.found("dog damaging furniture") == ["My puppy chewed the sofa."]

    await account.admin.erase(message_id=puppy)
    (cache,) = caches
    await eventually(lambda: not any(len(scope.ids) for scope in cache._cache.values()))


@pytest.mark.parametrize("width", [8, 384, 512])
def test_rotation_keeps_angles(width):
    first, second = np.random.default_rng(1).normal(size=(2, width))
    space = VectorSpace("any", np.zeros(width), 0, False)

    cosine = unit(rotate(first, space)) @ unit(rotate(second, space))

    assert cosine == pytest.approx(unit(first) @ unit(second), abs=1e-5)


@pytest.mark.parametrize("few_vectors", [True, False])
async def test_nothing_later_than_as_of_is_a_candidate(
    site, account, many_messages, monkeypatch, few_vectors
):
    await account.say("An old crate", occurred_at="2020-01-01T00:00:00Z")
    await site.settle()
    if not few_vectors:
        use_sketches(monkeypatch)
    rounds, load_candidates = [], retrieval.load_candidates

    async def watched(*arguments):
        rounds.append(found := await load_candidates(*arguments))
        return found

    monkeypatch.setattr(retrieval, "load_candidates", watched)

    assert await account.found("crate", as_of="2021-01-01") == ["An old crate"]
    assert [each.is_exhausted for each in rounds] == [True]  # no index gave the 300 later ones


async def test_a_search_by_date_reads_no_other_readers_items(site, account, monkeypatch):
    in_may = {"occurred_at": "2023-05-09T00:00:00Z", "group": False}
    in_june = {"occurred_at": "2023-06-20T00:00:00Z"}
    await account.batch([turn(f"Crate {n} came 5 May 2023", "bram", **in_may) for n in range(40)])
    await account.say("I painted a fence", **in_may)
    await account.say("We sang on 7 May 2023", session_id="choir", group=True, **in_june)
    await site.settle()
    read, fetch = [], LOAD_CANDIDATES.fetch

    async def counting(connection, parameters):
        async with connection.transaction():
            before = await connection.fetchval(ENTRIES_READ_BY_DATE)
            rows = await fetch(connection, parameters)
            read.append(await connection.fetchval(ENTRIES_READ_BY_DATE) - before)
        return rows

    monkeypatch.setattr(LOAD_CANDIDATES, "fetch", counting)

    found = await account.found("What happened in May 2023?")

    assert sorted(found) == ["I painted a fence", "We sang on 7 May 2023"]
    assert read == [2]


async def test_a_backlog_too_long_to_search_gives_a_warning(idle_account, monkeypatch):
    async def warnings(peer):
        asked = {"query": "crate", "scope_path": "/team", "peer_key": peer}
        return (await idle_account.call("POST", "search", **asked))["warnings"]

    monkeypatch.setattr(search_start, "MAX_UNINDEXED", 2)
    for expected in ([], [], [searcher.MISSES_ITEMS]):
        await idle_account.say("A crate")
        assert (await warnings("orla"), await warnings("bram")) == (expected, [])
