"""What statements and chunks inherit, what a filter leaves, and what other readers learn."""

import json
from uuid import UUID

from memhouse.governance.v1.filter_pb2 import Filter
from memhouse.projection.v1.projection_pb2 import Candidate
from memhouse.wire.json_codec import request_of
from memhouse.wire.metadata import metadata_from_proto
from memhouse_projection.items import ItemType
from memhouse_projection.result_tags import add_tags, read_tags
from memhouse_projection.search.search_view import SearchView
from memhouse_rpc.item_filter import (
    ItemFilter,
    matching_ids,
)
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.sql import Query
from tests.support.archives import exported, forged, imported, packed, send, unpacked
from tests.support.client import refusal, statements
from tests.support.deployment import deployment_on
from tests.support.traces import traces_of

BEES, TEA = "Orla keeps bees.", "Orla prefers tea."
BINS, OFFICE = "The bins go out on Tuesday.", "The office opens at nine."
OF_A_THING = {"subject": None, "target": "scope"}


def at(session_id, day=1, scope_path="/home", **fields):
    said_at = f"2026-03-{day:02}T09:00:00+00:00"
    return {"session_id": session_id, "scope_path": scope_path, "occurred_at": said_at, **fields}


async def listed(team, peer="orla", path="/home", **conditions):
    """The statements that a filter leaves. A list of one state finds them by other SQL."""
    asked = {"filter": json.dumps(conditions)}
    found = await team.agent.knowledge(peer, path, **asked)
    assert found == await team.agent.knowledge(peer, path, state="active", **asked)
    return statements(found)


async def inherited(team, knowledge_id, peer, path="/home"):
    """A statement's tags and metadata, if a list and an explanation agree on them."""
    (fact,) = [k for k in await team.agent.knowledge(peer, path) if k["id"] == knowledge_id]
    explained = await team.agent.explain(knowledge_id, peer)
    assert explained["knowledge"] == fact
    assert {tag for source in explained["sources"] for tag in source["tags"]} == {*fact["tags"]}
    return fact["tags"], fact["metadata"]


async def furnish(team):
    """Orla says one thing three times and another once, is answered, and uploads a document."""
    first = at("a", 1, tags=["hobby", "garden"], metadata={"n": 1, "app": "web"})
    bees = await team.states("I keep bees.", BEES, place=first)
    await team.agent.extract("I keep bees.", **at("b", 5))
    await team.agent.extract("I keep bees.", **at("b", 9, tags=["honey"], metadata={"n": 2}))
    await team.states("I prefer tea.", TEA, place=at("a", 3, tags=["hobby"]), kind="preference")
    await team.agent.say("Noted.", None, **at("a", 3, role="assistant", tags=["hobby"]))
    team.model.claims(OFFICE, OFFICE, subject=None)
    fields = {"scope_path": "/home", "peer_key": "orla", "occurred_at": "2026-03-07"}
    uploaded = await team.agent.upload(OFFICE, tags="hobby", metadata='{"n": 1.0}', **fields)
    await team.agent.document(uploaded, "orla")
    return bees


async def test_a_statement_matches_if_one_of_its_sources_does(team):
    bees = await furnish(team)

    assert await inherited(team, bees, "orla") == (
        ["honey", "hobby", "garden"],
        {"n": 2, "app": "web"},
    )
    for conditions, expected in [
        ({}, [BEES, TEA, OFFICE]),
        ({"tags": ["hobby"]}, [BEES, TEA, OFFICE]),
        ({"tags": ["garden", "hobby"]}, [BEES]),
        ({"tags": ["garden", "honey"]}, []),
        ({"tags": ["Hobby"]}, []),
        ({"metadata": {"n": 1}}, [BEES, OFFICE]),
        ({"metadata": {"n": "1"}}, []),
        ({"metadata": {"n": True}}, []),
        ({"session_id": "a"}, [BEES, TEA]),
        ({"session_id": "b", "tags": ["hobby"]}, []),
        ({"role": "user"}, [BEES, TEA]),
        ({"role": "assistant"}, []),
        ({"kind": "preference"}, [TEA]),
        ({"kind": "fact", "tags": ["hobby"]}, [BEES, OFFICE]),
        ({"since": "2026-03-07"}, [BEES, OFFICE]),
        ({"until": "2026-03-03T09:00:00Z"}, [BEES, TEA]),
        ({"since": "2026-03-02", "until": "2026-03-04"}, [TEA]),
        ({"since": "2026-03-04", "until": "2026-03-06"}, [BEES]),
    ]:
        assert await listed(team, **conditions) == expected, conditions
        own = await team.orla.call("GET", "me/knowledge", filter=json.dumps(conditions))
        assert statements(own["knowledge"]) == expected, conditions
        assert await listed(team, "bram", **conditions) == []


async def test_a_date_alone_includes_all_of_that_day(team):
    account, day = team.agent, "2024-05-03"
    await team.states("I keep bees.", BEES, place={"occurred_at": f"{day}T15:00:00Z"})

    for asked, expected in [
        ({"filter": {"since": day, "until": day}}, [BEES]),
        ({"filter": {"since": f"{day}T12:00", "until": day}}, [BEES]),
        ({"filter": {"until": f"{day}T00:00"}}, []),
        ({"filter": {"until": "2024-05-02"}}, []),
        ({"as_of": day}, [BEES]),
        ({"as_of": "2024-05-02"}, []),
    ]:
        query = {n: json.dumps(value) if n == "filter" else value for n, value in asked.items()}
        assert statements(await account.knowledge(**query)) == expected, asked
        assert await account.found("bees", types=["knowledge"], **asked) == expected, asked


async def test_a_query_string_takes_json_or_dotted_names_and_filters_before_paging(team):
    await furnish(team)

    async def page(query, route="knowledge"):
        path = f"{route}?scope_path=/home&peer_key=orla&{query}"
        return json.loads(await team.agent.request("GET", path))["data"]

    last = await page("filter.kind=preference&page_size=1")
    assert (statements(last["knowledge"]), last["next_page_token"]) == ([TEA], "")
    both = await page("filter.tags=hobby&filter.tags=garden&filter.metadata.n=1")
    assert statements(both["knowledge"]) == [BEES]
    assert not (await page('filter.metadata.n="1"'))["knowledge"]
    for query, count in [
        ("filter.tags=hobby&filter.since=2026-03-07", 1),
        ("filter.tags=garden", 0),
        ("filter.until=2026-03-06", 0),
        ("filter.kind=fact", 0),
        ("filter.role=user", 0),
        ("filter.session_id=a", 0),
    ]:
        assert len((await page(query, "documents"))["documents"]) == count, query
    for query, field in [
        ("filter=hobby", "filter"),
        ("filter.tag=hobby", "tag"),
        ("filter.role=boss", "filter.role"),
        ("filter.since=soon", "filter.since"),
        ("filter.since=2026-03-02&filter.until=2026-03-01", "filter.since"),
    ]:
        assert (await refusal(page(query))).field == field


async def test_search_is_given_the_ids_and_columns_of_all_three_kinds_of_item(team):
    await furnish(team)
    await team.agent.say("Mine.", "bram", **at("a", 3, tags=["hobby"]))
    site, items = team.site, {}
    ((scope, orla),) = await site.rows("""
        SELECT s.id, p.id FROM ingest.scopes s, ingest.peers p WHERE path = '/home' AND key = 'orla'
    """)
    access = ReadAccess(orla, {scope: "/home"})

    view = SearchView(site.store("projection"), UUID(team.agent.id), access)
    for kind, item_type, function in [
        ("message", ItemType.MESSAGE, "ingest.messages_for"),
        ("statement", ItemType.KNOWLEDGE, "governance.knowledge_for"),
        ("chunk", ItemType.CHUNK, "document.chunks_for"),
    ]:
        async with view.store.unit_of_work(view.account_id) as uow:
            visible = Query(UUID, f"SELECT id FROM {function}(:reader, :scopes, NULL)")
            ids = await uow.rows(visible, **view.argument)
        results = [Candidate(id=str(each), type=item_type) for each in ids]
        add_tags(results, await read_tags(view, results))
        items |= {
            UUID(each.id): (kind, list(each.tags), metadata_from_proto(each.metadata))
            for each in results
        }

    async with view.store.unit_of_work(view.account_id) as uow:

        async def kinds(**conditions):
            ids = await matching_ids(uow, access, ItemFilter.parse(request_of(Filter, conditions)))
            return sorted(items[each][0] for each in ids)

        assert await kinds(tags=["hobby"]) == ["chunk", *["message"] * 3, *["statement"] * 3]
        assert await kinds(role="assistant") == ["message"]
        assert await kinds(kind="fact") == ["statement"] * 2
        assert await kinds(session_id="b") == ["message", "message", "statement"]
        assert await kinds(since="2026-03-06", until="2026-03-08") == ["chunk", "statement"]
    assert ("chunk", ["hobby"], {"n": 1.0}) in items.values()
    assert ("message", [], {}) in items.values()
    assert ItemFilter.parse(Filter()) is None


async def test_two_people_who_say_the_same_keep_their_own(team):
    ids = {
        peer: await team.states(BINS, BINS, peer, at("s", tags=[peer]), subject=None)
        for peer in ("orla", "bram")
    }
    (message_id,) = (await team.agent.explain(ids["orla"], "orla"))["knowledge"][
        "source_message_ids"
    ]
    document = await team.agent.upload("Mine.", peer_key="orla", tags="orla")

    for peer, other in (("orla", "bram"), ("bram", "orla")):
        assert await inherited(team, ids[peer], peer) == ([peer], {})
        assert await listed(team, peer, tags=[other]) == []
    # A key that speaks for many people may follow their uploads and messages, but not read them.
    assert (await team.agent.status(message_id, None))["tags"] == []
    assert (await team.agent.document(document))["tags"] == []


async def test_a_shared_statement_has_its_tags_for_as_long_as_it_is_shared(team):
    said = at("orlas", tags=["chores"], metadata={"floor": 2})
    bins = await team.states(BINS, BINS, place=said, **OF_A_THING)

    await team.agent.share("/home", include_past=True)

    assert await inherited(team, bins, "bram") == (["chores"], {"floor": 2})
    assert await listed(team, "bram", tags=["chores"]) == [BINS]
    assert await listed(team, "bram", session_id="orlas") == []
    await team.agent.extract(BINS, "bram", **at("brams", 2, tags=["rota"]))
    assert (await inherited(team, bins, "cleo"))[0] == ["rota", "chores"]

    await team.orla.call("POST", f"knowledge/{bins}/make-private")

    assert [k["tags"] for k in await team.agent.knowledge("cleo", "/home")] == [["rota"]]
    assert await listed(team, "bram", tags=["chores"]) == []


async def test_a_curator_has_them_only_while_the_statement_awaits_review(team):
    await team.rule("peer", "internal", gate_b="review")
    bees = await team.bees(place=at("orlas", tags=["hobby"]))

    (review,) = await team.queue(**{"filter.tags": "hobby"})

    assert review["knowledge"]["tags"] == review["sources"][0]["tags"] == ["hobby"]
    assert await team.queue(**{"filter.tags": "other"}) == []
    await team.decide(bees, "reject")
    assert (await team.cleo.explain(bees))["knowledge"]["tags"] == []


async def test_promotion_publishes_the_words_and_not_the_tags(team):
    bees = await team.bees(place=at("orlas", 1, tags=["lawsuit"], metadata={"case": 7}))
    await team.agent.extract("I keep bees.", **at("orlas", 5))
    await team.agent.extract("I keep bees.", **at("orlas", 9))

    await team.orla_does("consent", bees, target="scope")
    await team.decide(bees, "promote", target="scope")

    assert await inherited(team, bees, "orla") == (["lawsuit"], {"case": 7})
    for peer in ("bram", "cleo"):
        assert await inherited(team, bees, peer) == ([], {})
        assert await listed(team, peer, kind="fact", role="user", since="2026-03-09") == [BEES]
        assert await listed(team, peer, tags=["lawsuit"]) == []
        assert await listed(team, peer, metadata={"case": 7}) == []
        assert await listed(team, peer, since="2026-03-04", until="2026-03-06") == []
    assert (await team.cleo.explain(bees))["knowledge"]["tags"] == []


async def test_erasing_a_source_takes_its_tags_and_leaves_no_trace(team):
    bees = await team.states("I keep bees.", BEES, place=at("a", tags=["stays"]))
    tagged = {"tags": ["quokkas"], "metadata": {"quokkas": "quokkas"}}
    said = await team.agent.extract("I keep bees.", **at("a", 2, request_id="r", **tagged))
    await team.agent.add("Notes.", tags="draft")
    document = await team.agent.upload("Notes.", tags="quokkas", metadata='{"a": "quokkas"}')
    await team.site.settle()
    assert await traces_of(team.site, "quokkas") == {"ingest.messages", "ingest.versions"}

    await team.ada.erase(message_id=said["message_id"])
    await team.ada.erase(document_id=document["document_id"])

    assert await inherited(team, bees, "orla") == (["stays"], {})
    assert await traces_of(team.site, "quokkas") == set()


async def test_a_persons_export_has_them(team):
    await furnish(team)

    lines = (await team.ada.request("GET", "peers/orla/export")).splitlines()

    first = {record["record"]: record for record in map(json.loads, reversed(lines))}
    assert first["message"]["tags"] == ["hobby", "garden"]
    assert first["version"]["metadata"] == {"n": 1.0}
    assert first["statement"]["knowledge"]["tags"] == ["honey", "hobby", "garden"]


async def test_they_move_with_an_account(site, servers, model, tmp_path):
    replica = await site.start()
    account = await site.account()
    model.claims("I keep bees.", BEES)
    await account.extract("I keep bees.", tags=["hobby"], metadata={"id": 2**63 - 1})
    await account.add("Notes.", tags="notes")
    archive = await exported(account)
    await replica.aclose()
    other = await deployment_on(servers, model, site.stack, tmp_path / "other")
    await other.start()

    damaged = forged(unpacked(archive), "messages", lambda rows: rows[0].update(tags={"a": 1}))
    assert "not valid" in (await refusal(send(other, packed(damaged)))).error
    moved = await imported(other, archive)

    (fact,) = await moved.knowledge(**{"filter.tags": "hobby"})
    assert fact["metadata"] == {"id": 2**63 - 1}
    assert [document["tags"] for document in await moved.documents()] == [["notes"]]
