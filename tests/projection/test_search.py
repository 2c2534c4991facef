"""Search by keywords and by meaning."""

from unittest.mock import AsyncMock

from hypothesis import given, settings
from hypothesis import strategies as st

from memhouse_models.passages import passages_of
from memhouse_projection.indexing.recall_documents import TextFeatures
from memhouse_projection.language.folding import folded
from memhouse_projection.search import retrieval, search_start, searcher
from memhouse_projection.search.query_words import words_in
from memhouse_projection.search.unindexed_candidates import fragments_of
from tests.projection.test_languages import FINDS
from tests.support.client import refusal, turn


async def test_a_completed_message_and_its_fact_are_found_before_any_refresh(site, model):
    await site.start(lanes=["ingest"])
    account = await site.account()
    model.claims("I keep bees.", "Orla keeps bees.")
    message_id = (await account.extract("I keep bees."))["message_id"]

    found = await account.search("Who keeps bees?")

    assert sorted((c["type"], c["text"], c["source_message_ids"]) for c in found) == [
        ("knowledge", "Orla keeps bees.", [message_id]),
        ("message", "I keep bees.", [message_id]),
    ]
    assert await account.found("bees", types=["message"]) == ["I keep bees."]
    assert len(await account.search("bees", limit=1)) == 1


async def test_ranking_knows_the_same_of_an_item_before_and_after_its_refresh(site, monkeypatch):
    await site.start(lanes=["projection"])
    account = await site.account()
    await account.say("I got 3 crates on 5 May 2023. Are they any good?")
    await account.say("Die Kiste ist in der Garage, mit dem crate")
    loaded, load_candidates = [], retrieval.load_candidates

    async def watched(*arguments):
        found = await load_candidates(*arguments)
        loaded.append(found.items[list(TextFeatures._fields)].tolist())
        return found

    monkeypatch.setattr(retrieval, "load_candidates", watched)
    for indexed in (0, 2):
        assert await site.count("projection.recall_documents") == indexed
        await account.search("crate")
        await site.settle("projection")

    before, after = loaded
    assert before == after
    assert [(since < until, *rest) for since, until, _, *rest in after] == [
        (True, True, True, True, 0.5),
        (False, False, False, False, 0),
    ]


async def test_a_rare_word_outranks_a_common_one(idle_account):
    await idle_account.batch([turn("A heron"), *(turn(f"Meeting {n}") for n in range(20))])

    assert (await idle_account.found("heron meeting"))[0] == "A heron"


async def test_the_local_embedder_finds_by_meaning(site, local_account):
    account = local_account
    await account.batch([turn("My puppy chewed the sofa."), turn("The invoice is overdue.")])
    await site.settle()

    assert await account.found("dog damaging furniture") == ["My puppy chewed the sofa."]
    assert await account.found("volcanic geology") == []


async def test_as_of_leaves_out_what_came_later(idle_account):
    await idle_account.say("Rent is 900", occurred_at="2020-01-01T00:00:00Z")
    await idle_account.say("Rent is 950", occurred_at="2022-01-01T00:00:00Z")

    assert await idle_account.found("rent", as_of="2021-01-01") == ["Rent is 900"]


async def test_a_query_is_held_to_its_limits(idle_account):
    assert "8 KiB" in (await refusal(idle_account.search("x" * 8193))).error
    assert "100" in (await refusal(idle_account.search("x", limit=101))).error
    assert await idle_account.search("?! \0 & | :* " + "x" * 8000) == []


async def test_python_and_sql_fold_text_alike(site):
    for text in [*FINDS, "İstanbul ΟΔΟΣ ﬁn Ｗｉｄｅ ẞ 한국어 ﾊﾟﾝ Ǆ", "$500¹ 1½2 km² Café⁴ CO₂"]:
        assert await site.value("SELECT projection.folded($1)", text) == folded(text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.from_regex(r"[a-z]{1,6}(y|ies|ing|ed|ly|ness|ational|s|e)?", fullmatch=True))
def test_the_prefilter_keeps_a_text_that_has_the_querys_word(word):
    words = words_in(word)

    assert not words or any(fragment in word for fragment in fragments_of(words))


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab .\n語。", max_size=200), st.integers(4, 40))
def test_passages_are_bounded_and_lose_nothing(text, size):
    passages = passages_of(text, size)

    assert all(len(passage) <= size for passage in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())


async def test_a_private_scopes_statement_sways_no_score_outside_it(site, team):
    async def close(private):
        members = ["orla", "cleo", "ada"] * private
        await team.ada.call(
            "PUT", "scopes/access", scope_path="/hr", private=private, member_keys=members
        )
        await site.settle()

    await team.agent.batch([turn(word, "bram", session_id=word) for word in ("layoffs", "picnic")])
    await team.agent.share("/hr")  # or what is said there could not rise to the Account
    await close(True)
    before = await team.agent.search("layoffs picnic", "bram")
    await team.rule("account", "internal")
    secret = "The layoffs start soon."
    await team.states(secret, secret, subject=None, target="account", place={"scope_path": "/hr"})
    await site.settle()
    assert await team.agent.search("layoffs picnic", "bram") == before

    await close(False)
    assert secret in await team.agent.found("layoffs", "bram")

    await close(True)
    assert await team.agent.search("layoffs picnic", "bram") == before


async def test_chunks_are_found_or_warned_of_while_their_index_is_empty(site, account, monkeypatch):
    """As after an upgrade or an import, and during a rebuild."""
    await account.upload("The depot is shut.", peer_key="orla")
    await site.settle()

    async def search(peer="orla"):
        asked = {"query": "depot", "scope_path": "/team", "peer_key": peer}
        answer = await account.call("POST", "search", **asked)
        return [each["text"] for each in answer["candidates"]], answer["warnings"]

    monkeypatch.setattr(searcher.Searcher, "_request_reembedding", AsyncMock())
    monkeypatch.setattr(search_start, "MAX_UNINDEXED", 0)
    await site.pool.execute("DELETE FROM projection.cursors")  # only its refresh is outstanding
    await site.pool.execute("UPDATE ledger.audit_rows SET at = at - interval '2 minutes'")
    assert await search() == (["The depot is shut."], [])

    tables = [table for table in await site.tables() if table.startswith("projection.")]
    await site.pool.execute(f"TRUNCATE {', '.join(tables)}")
    assert await search() == ([], [searcher.LACKS_VECTORS, searcher.MISSES_ITEMS])
    assert await search("bram") == ([], [])

    monkeypatch.setattr(search_start, "MAX_UNINDEXED", 10)
    assert await search() == (["The depot is shut."], [searcher.LACKS_VECTORS])
    assert await search("bram") == ([], [])
