"""Dream-time keeps one person's private statements apart from everybody else's."""

import json

import pytest

from memhouse_extraction.dream.dream_runs import MAX_OWNERS
from tests.support.dreams import CORK, context, counted, known, on, says
from tests.support.model import completion, payload_of

GALWAY, DUBLIN = "The office is in Galway.", "The office is in Dublin."
RAMP, STEPS = "The depot has a ramp.", "The depot has only steps."
PEOPLE = ("orla", "bram", "cleo", "dara", "emil", "finn")


def alone(scope_path="/home", day="2025-03-01"):
    return {"scope_path": scope_path, "session_id": "chat"} | on(day)


async def claims(team, statement, peer, place):
    return await team.states(statement, statement, peer, place, subject=None, target="scope")


async def formerly_private(team, said):
    """Each is said in /team while that is not shared. It is shared again afterwards."""
    await team.agent.share("/team", False)
    ids = [await claims(team, statement, peer, alone("/team")) for statement, peer in said]
    await team.agent.share("/team")
    return ids


def calls(model):
    return [{each["text"] for each in shown} for shown in model.dreams]


async def marks(team, peer, query="office"):
    found = await team.agent.search(query, peer, types=["knowledge"])
    return [(each["text"], each["contradicted_by"], each["contradicts"]) for each in found]


async def test_no_call_shows_two_owners_private_statements(team_with, model):
    assert len(PEOPLE) > MAX_OWNERS
    team = await team_with(dream_synthesis=True)
    await claims(team, GALWAY, "ada", {})
    owners = {}
    for floor in (10, 20):  # the second time, the first ones are there as neighbours
        said = {f"The office is on floor {floor + at}.": peer for at, peer in enumerate(PEOPLE)}
        await formerly_private(team, said.items())
        await team.site.settle()
        await team.dream()
        owners |= said

    assert set().union(*calls(model)) == {GALWAY, *owners}
    assert max(len({owners[text] for text in shown - {GALWAY}}) for shown in calls(model)) == 1
    for peer in PEOPLE:
        assert {GALWAY, *(text for text in owners if owners[text] == peer)} in calls(model)


async def test_a_new_shared_statement_is_shown_beside_nothing_private(team, model):
    await formerly_private(team, [(DUBLIN, "orla")])
    await claims(team, RAMP, "bram", {})
    await team.dream()
    model.chats.clear()
    await claims(team, GALWAY, "orla", {})

    await team.dream()

    assert calls(model) == [{GALWAY, RAMP}]


async def test_only_one_owners_duplicates_are_merged(team):
    again = "The office is currently in Galway."
    for statement, peer in ((GALWAY, "orla"), (again, "bram"), (GALWAY, "cleo"), (again, "cleo")):
        await claims(team, statement, peer, alone())

    assert counted(await team.dream())["merged"] == 1

    left = {
        peer: [
            (each["statement"], each["corroboration"], len(each["source_message_ids"]))
            for each in await team.agent.knowledge(peer, "/home")
        ]
        for peer in ("orla", "bram", "cleo")
    }
    assert left == {"orla": [(GALWAY, 1, 1)], "bram": [(again, 1, 1)], "cleo": [(GALWAY, 1, 2)]}


async def test_an_aggregate_has_only_one_owners_members(team):
    """They are all Orla's words about herself, but Bram was there for some."""
    group = alone() | {"group": True}
    await team.agent.say("Hello", "bram", **group)
    for name, place in (("Rex", alone()), ("Tom", alone()), ("Bo", group), ("Max", group)):
        await team.states(
            f"I have a pet named {name}.", f"Orla has a pet named {name}.", place=place
        )

    await team.dream()

    async def aggregates(peer):
        return {
            s for s, k in (await known(team, peer, scope_path="/home")).items() if k["derivation"]
        }

    own, groups = "Orla has pets named Rex and Tom.", "Orla has pets named Bo and Max."
    assert await aggregates("orla") == {own, groups}
    assert (await aggregates("bram"), await aggregates("cleo")) == ({groups}, set())


async def test_two_people_who_disagree_in_private_mark_nothing(team, model):
    model.relates(DUBLIN, "contradicts", GALWAY)
    await formerly_private(team, [(GALWAY, "orla"), (DUBLIN, "bram")])
    await team.site.settle()

    assert counted(await team.dream()) == {"passes": 1, "changes": 2}
    assert await marks(team, "orla") == [(GALWAY, [], [])]
    assert await marks(team, "bram") == [(DUBLIN, [], [])]


async def all_that_others_read(team, knowledge_id):
    return {
        "list": await team.agent.knowledge("bram"),
        "search": await team.agent.search("office", "bram"),
        "as_of": await team.agent.search("office", "bram", as_of="2025-06-01"),
        "context": await context(team, "bram"),
        "explanation": await team.agent.explain(knowledge_id, "bram"),
        "reviews": await team.queue(),
    }


@pytest.mark.parametrize("auto_supersede", [False, True])
async def test_a_private_contradiction_of_what_is_shared_is_its_owners_alone(
    team, model, auto_supersede
):
    for target in ("peer", "scope"):
        await team.rule(target, "internal", auto_supersede=auto_supersede)
    model.relates(DUBLIN, "contradicts", GALWAY)
    galway = await claims(team, GALWAY, "orla", on("2024-01-10"))
    await team.dream()
    before = await all_that_others_read(team, galway)
    (dublin,) = await formerly_private(team, [(DUBLIN, "orla")])

    assert counted(await team.dream())["contradictions"] == 1

    assert await marks(team, "orla") == [(DUBLIN, [], [galway]), (GALWAY, [dublin], [])]
    assert f"- {GALWAY} (contradicted by a later statement" in (await context(team))["text"]
    assert await all_that_others_read(team, galway) == before
    await team.pass_days(15)
    assert (await known(team, "bram"))[GALWAY]["state"] == "active"


async def test_a_private_statement_meets_a_shared_one_that_has_no_vector_yet(team_with, model):
    team = await team_with(lanes=("ingest", "governance", "dream"))
    model.relates(DUBLIN, "contradicts", GALWAY)
    await claims(team, GALWAY, "bram", on("2024-01-10"))
    await formerly_private(team, [(DUBLIN, "orla")])

    await team.ada.call("POST", "operations/dream", force=True)
    await team.site.settle("dream")

    assert [text for text, *rivals in await marks(team, "orla") if any(rivals)] == [DUBLIN, GALWAY]


async def test_a_private_statements_call_links_no_two_shared_ones(team, model):
    for statement in (RAMP, STEPS):
        await claims(team, statement, "bram", {})
    await team.dream()
    await formerly_private(team, [("The depot has a lift.", "orla")])
    edge = {"from": "k2", "to": "k3", "relation": "contradicts", "rationale": "So."}
    model.replies(completion(json.dumps({"edges": [edge]})))

    await team.dream()

    assert calls(model)[-1] > {RAMP, STEPS}
    assert sorted(await marks(team, "bram", "depot")) == [(RAMP, [], []), (STEPS, [], [])]
    assert await team.queue() == []


async def test_a_private_statements_call_deduces_nothing_for_everybody(team_with, model):
    team, bees = await team_with(dream_synthesis=True), "Orla keeps bees."
    await team.rule("peer", "internal")  # which lets indirect evidence through
    await team.bees()
    await says(team, CORK)
    await team.dream()
    await formerly_private(team, [(RAMP, "orla")])
    await team.site.settle()

    def deduces(body):
        aliases = {each["text"]: each["id"] for each in payload_of(body)["statements"]}
        claim = {"statement": "Orla keeps bees in Cork.", "kind": "fact", "sensitivity": "public"}
        claim |= {"inputs": [aliases[bees], aliases[CORK]], "rationale": "So."}
        return completion(json.dumps({"edges": [], "deductions": [claim]}))

    model.on_chat = deduces

    assert counted(await team.dream()) == {"passes": 1, "changes": 1, "refused": 1}
    assert (await known(team, "bram")).keys() == {bees, CORK}
