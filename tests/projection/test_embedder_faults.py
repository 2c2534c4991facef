"""An embedder's fault holds up the vectors alone, and only while it lasts."""

from memhouse_projection.indexing import refresh
from memhouse_projection.search.searcher import LACKS_VECTORS
from tests.projection.test_rebuild import indexes
from tests.support.client import turn
from tests.support.model import error
from tests.support.waiting import eventually


async def choose(site, account, name):
    await account.admin.call("PUT", "models/embedder", provider="openai", model=name)
    await site.settle()


async def test_a_corrected_setting_takes_up_all_that_the_wrong_one_stopped(site, account, model):
    model.on_embed = lambda body: error(404) if body["model"] == "typo" else None
    await account.say("I collect maps.")
    await site.settle()
    await choose(site, account, "typo")
    await account.say("I collect stamps.", scope_path="/new")
    await site.settle()
    assert (await indexes(account))["failed"]

    await choose(site, account, "other")

    state = await indexes(account)
    assert (state["vectors"], state["last_error_class"]) == ((2, 2), None)
    assert await site.count("ledger.runs WHERE state <> 'completed'") == 0


async def test_the_other_indexes_finish_without_it(site, account, model, monkeypatch):
    monkeypatch.setattr(refresh, "TIME_SLICE_SECONDS", 0.001)
    monkeypatch.setattr(refresh, "PAGE_CHANGES", 10)
    model.on_embed = lambda _: error(401)

    await account.batch([turn(f"Crate {n}") for n in range(50)])
    await site.settle()

    state = await indexes(account)
    assert (state["keywords"], state["entities"]) == ((50, 50), (50, 50))
    assert state["last_error_class"] == "credential"


async def test_search_warns_of_overdue_vectors_and_has_them_made(site, account, model):
    model.on_embed = lambda _: error(401)
    await account.say("I collect maps.")
    await site.settle()
    await site.pool.execute("UPDATE ledger.audit_rows SET at = at - interval '2 minutes'")
    model.on_embed = lambda _: None

    for peer, expected in (("bram", []), ("orla", [LACKS_VECTORS]), ("orla", [])):
        asked = {"query": "maps", "scope_path": "/team", "peer_key": peer}
        answer = await account.call("POST", "search", **asked)
        assert answer["warnings"] == expected
        await site.settle()


async def test_a_text_that_it_refuses_holds_up_no_other(site, account, model):
    model.on_embed = lambda body: error(400) if "poison ivy" in body["input"] else None

    await account.batch([turn(text) for text in ("a canoe", "poison ivy", "a tent", "a map")])
    await site.settle()

    assert await site.count("projection.vectors") == 3
    assert await account.found("ivy") == ["poison ivy"]
    assert not (await indexes(account))["failed"]


async def test_its_retry_after_pauses_no_lane(site, account, model):
    model.on_embed = lambda _: error(429, headers={"Retry-After": "60"})

    await account.say("I collect maps.")
    await site.skip_delays()

    await eventually(lambda: site.count("ledger.runs WHERE last_error_class = 'rate_limited'"))
    assert await site.count("ledger.pauses") == 0


async def test_one_that_ignores_the_encoding_gives_the_same_vectors(site, account, model):
    for model.knows_base64 in (True, False):
        await account.say("I collect maps.", session_id=str(model.knows_base64))
        await site.settle()

    first, second = await site.rows("SELECT embedding::text FROM projection.vectors")
    assert first == second


async def test_one_that_refuses_the_encoding_is_asked_without_it(site, account, model):
    model.on_embed = lambda body: error(400) if "encoding_format" in body else None

    await account.say("I collect maps.")
    await site.settle()

    assert await site.count("projection.vectors") == 1
    assert sum("encoding_format" in body for body in model.embeddings) == 1
