"""Why a statement is believed, as far as the reader may see."""

from uuid import uuid4

from tests.support.client import refusal


async def test_one_call_gives_sources_producer_decisions_rules_and_history(team):
    bees = await team.hearsay()
    await team.decide(bees, "approve", note="I have seen the hives.")

    explained = await team.cleo.explain(bees)
    as_orla = await team.agent.explain(bees, "orla")

    [source] = as_orla["sources"]
    assert (source["words"], source["speaker_key"]) == ("Orla keeps bees", "bram")
    assert (source["producer"]["model"], source["producer"]["model_version"]) == (
        "scripted",
        "scripted-2026",
    )
    assert source["producer"]["prompt_version"]
    assert [
        (d["gate"], d["verdict"], d["actor_key"], d["note"]) for d in explained["decisions"]
    ] == [
        ("a", "review", None, None),
        ("a", "approve", "cleo", "I have seen the hives."),
        ("b", "place", "cleo", None),
    ]
    assert explained["decisions"][0]["rule"]["minimum_evidence"] == "direct"
    assert [event["to_state"] for event in explained["history"]] == ["provisional", "active"]
    assert "hives" not in str(as_orla)


async def test_words_are_given_only_from_sources_that_the_reader_may_read(team):
    text = "Releases ship on Tuesdays."
    releases = await team.states(text, text, subject=None, target="scope")
    await team.agent.add(f"# Handbook\n\nRead this. {text}", "handbook.md")

    async def words(reader):
        sources = (await team.agent.explain(releases, reader))["sources"]
        return [(s["words"], s["speaker_key"], s["document_key"]) for s in sources]

    from_document = (text[:-1], None, "handbook.md")
    assert await words("orla") == [(text[:-1], "orla", None), from_document]
    assert await words("bram") == [(None, None, None), from_document]


async def test_a_statement_that_the_reader_may_not_see_is_like_an_unknown_one(team):
    bees = await team.bees(sensitivity="personal")

    unknown = await refusal(team.bram.explain(uuid4()))

    for hidden in (team.bram.explain(bees, "orla"), team.ada.explain(bees)):
        assert await refusal(hidden) == unknown
    assert await team.orla.explain(bees)


async def test_an_edit_is_linked_both_ways(team):
    bees = await team.hearsay()
    heir = (await team.decide(bees, "edit", statement="Orla keeps wasps."))["knowledge_id"]

    assert (await team.cleo.explain(bees))["replaced_by"] == heir
    explained = await team.cleo.explain(heir)
    written = explained["decisions"][0]
    assert (explained["replaces"], written["verdict"], written["actor_key"]) == (
        [bees],
        "write",
        "cleo",
    )


async def test_the_text_around_a_documents_words_is_bounded_and_masked(team):
    secret, shown = "Orla keeps bees.", "The office opens at nine."
    await team.agent.say("Hello")
    team.model.claims(shown, shown, subject=None, target="scope")
    team.model.claims(secret, secret, subject="orla")
    added = await team.agent.add(f"{'Früh. ' * 70}{shown} {secret}", peer_key="orla", shared="true")
    (bees,) = (await team.orla.call("GET", "me/knowledge"))["knowledge"]
    await team.orla_does("redact", bees["id"])

    (source,) = (await team.bram.explain(added["knowledge"][0]["id"]))["sources"]

    assert (source["before"], source["words"]) == ("Früh. " * 50, "The office opens at nine")
    assert source["after"] == f". {'█' * 16}"
