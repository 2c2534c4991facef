"""How often a search and a context go to the database, counted at the driver."""

import re

import pytest

from memhouse_jobs import leases
from memhouse_projection.search import search_start, vector_candidates
from memhouse_rpc import authentication
from memhouse_store.database import Store
from memhouse_store.read_routine import ReadRoutine
from tests.support.client import turn
from tests.support.round_trips import round_trips_of_reads

SEARCH = ["begin_search", "load_candidates", "read_items"]
READER = {"scope_path": "/team", "peer_key": "orla"}


@pytest.fixture
def trips(monkeypatch):
    monkeypatch.setattr(authentication, "CACHE_SECONDS", 600)
    return round_trips_of_reads(monkeypatch)


async def test_a_search_takes_three_and_a_context_no_more(site, model, trips, monkeypatch):
    await site.start(lanes=["ingest", "projection"])
    account = await site.account()
    model.claims("I keep bees.", "Orla keeps bees.")

    async def counted(route, **asked):
        for _ in ("with cold caches", "with warm ones"):
            trips.clear()
            assert "Orla keeps bees." in str(await account.call("POST", route, **READER, **asked))
        return [name for _, name in trips]

    async def check_each_read():
        assert await counted("search", query="Which bees did Orla keep this year?") == SEARCH
        assert await counted("search", query="bees", include_descendants=True) == SEARCH
        assert await counted("context", query="bees", session_id="s1") == SEARCH
        assert await counted("context", session_id="s1") == ["read_access", "read_items"]

    await account.extract("I keep bees.")
    await check_each_read()
    await site.settle("projection")
    await check_each_read()

    monkeypatch.setattr(vector_candidates, "MAX_EXACT_VECTORS", 0)
    await account.say("Bees make honey.", tags=["hobby"])
    await site.settle("projection")
    assert await counted("search", query="bees") == SEARCH
    assert await counted("context") == ["read_access", "read_items", "read_tags"]


async def test_finding_the_statements_near_a_message_takes_two(site, account, model, monkeypatch):
    boats = [f"I own boat {number}." for number in range(70)]
    for text in boats:
        model.claims(text, text.replace("I own", "Orla owns"))
    await account.extract(" ".join(boats))
    called, call = [], Store.call

    def recorded(store, account_id, routine, **parameters):
        if isinstance(routine, ReadRoutine) or routine is leases.HOLDS_LEASE:
            called.extend(re.findall(r"routines\.(\w+)", routine.sql))
        return call(store, account_id, routine, **parameters)

    monkeypatch.setattr(Store, "call", recorded)
    await account.extract("I sold a boat.", session_id="later")

    assert called == ["texts_to_compare", "nearest_items"]


async def test_a_read_over_many_scopes_finds_the_same(site, model, monkeypatch):
    await site.start(lanes=["projection"])
    account = await site.account()
    said = [(peer, f"/team/{peer}/{n}") for peer in ("orla", "bram") for n in range(3)]
    await account.batch([turn(f"A crate in {path}", peer, scope_path=path) for peer, path in said])
    await site.settle("projection")
    await site.pool.execute(
        "INSERT INTO ledger.pauses SELECT $1, 'projection', now() + '1 hour'", account.id
    )
    await account.say("A new crate", scope_path="/team/orla/new")
    assert await site.count("projection.keyword_items") == len(said)

    async def paths(client):
        found = await client.search("crate", include_descendants=True)
        return [(each["scope_path"].removeprefix("/team/orla/"), each["score"]) for each in found]

    clients = account, await account.with_key(("/team", "reader"), ("/team/orla/1", "deny"))
    before = [await paths(each) for each in clients]
    monkeypatch.setattr(search_start, "MANY_SCOPES", 1)

    assert [await paths(each) for each in clients] == before
    assert [sorted(dict(each)) for each in before] == [["0", "1", "2", "new"], ["0", "2", "new"]]

    await site.pool.execute("""
        WITH job AS (DELETE FROM ledger.outbox WHERE lane = 'projection' RETURNING run_id)
        UPDATE ledger.runs SET state = 'terminal' WHERE id IN (TABLE job)
    """)
    assert [await paths(each) for each in clients] == before, "A refresh was given up."
