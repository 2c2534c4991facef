"""What a contradiction must not do to privacy, to what is derived, and to later changes."""

import json

import pytest

from tests.support.client import refusal
from tests.support.dreams import CORK, LEEDS, counted, facts, known, moves, pet, says
from tests.support.model import completion

WHERE = "Where does Orla live?"
ALONE = {"scope_path": "/team", "session_id": "orla-alone"}


async def superseding(team, sensitivity="internal"):
    await team.rule("peer", sensitivity, minimum_evidence="direct", auto_supersede=True)


async def answers(team, reply):
    await team.agent.say("Hello", **ALONE)
    await team.site.settle("governance")
    asked = (await team.agent.call("POST", "questions/next", peer_key="orla", **ALONE))["question"]
    message_id = await team.agent.say(reply, **ALONE)
    await team.agent.call("POST", f"questions/{asked['id']}/answer", message_id=message_id)


async def test_superseding_shows_a_curator_nothing_personal(team):
    await superseding(team, "personal")

    cork, _ = await moves(team, sensitivity="personal")

    assert (await refusal(team.cleo.explain(cork))).status == 404
    assert (await team.orla.explain(cork))["knowledge"]["state"] == "superseded"


async def test_a_curator_can_settle_two_personal_statements_of_one_subject(team):
    cork, _ = await moves(team, sensitivity="personal")

    await team.decide(cork, "supersede")

    assert list(await known(team)) == [LEEDS]


@pytest.mark.parametrize("day", ["2020-01-01", "2030-01-01"])
async def test_a_claim_about_others_shows_a_curator_nothing_personal(team, model, day):
    hers, nobodys = "Orla has diabetes.", "Nobody on the team has diabetes."
    model.relates(hers, "contradicts", nobodys)
    await says(team, hers, "2025-01-01", sensitivity="personal")
    place = {"occurred_at": day}
    await team.states(nobodys, nobodys, "bram", place, subject=None, target="scope")
    await team.site.settle()  # they have different owners and subjects, so only meaning joins them

    assert counted(await team.dream())["contradictions"] == 1

    assert "I have diabetes" not in (queue := json.dumps(await team.queue()))
    assert hers not in queue


async def test_a_personal_deduction_waits_for_its_subject_alone(team_with, model):
    team, deduced = await team_with(dream_synthesis=True), "Orla has diabetes and lives in Cork."
    model.deduces(deduced, "Orla has diabetes.", CORK)
    await says(team, "Orla has diabetes.", sensitivity="personal")
    await says(team, CORK)

    assert counted(await team.dream())["deductions"] == 1

    assert await team.queue() == []
    await answers(team, "Yes.")
    assert (await known(team))[deduced]["state"] == "active"


async def test_a_contradicted_member_is_in_no_set_until_both_are_found_to_hold(team, model):
    ann, bob = (f"Orla has a manager named {name}." for name in ("Ann", "Bob"))
    model.relates(bob, "contradicts", ann)
    earlier = await says(team, ann, "2024-01-01")
    await says(team, bob, "2025-01-01")

    await team.dream()
    assert (await known(team)).keys() == {ann, bob}

    await team.decide(earlier, "approve")
    await team.site.settle()
    assert "Orla has managers named Ann and Bob." in await known(team)


async def test_what_rests_on_a_statement_goes_when_it_is_contradicted(team_with, model):
    team, deduced = await team_with(dream_synthesis=True), "Orla keeps bees in Cork."
    await team.rule("peer", "internal")
    model.deduces(deduced, "Orla keeps bees.", CORK)
    model.relates(LEEDS, "contradicts", CORK)
    await team.bees()
    await says(team, CORK, "2024-01-01")
    await team.dream()
    assert deduced in await known(team)

    await says(team, LEEDS, "2025-01-01")
    await team.dream()

    assert deduced not in await known(team)


async def test_an_aggregate_holds_only_once_all_its_members_do(team):
    await pet(team, "Rex", "2024-01-01")
    words = "From 2030-01-01 I have a pet named Tom."
    await team.states(words, "Orla has a pet named Tom.", relevant_from="2030-01-01")
    await team.dream()

    assert await facts(team, "pets", as_of="2028-01-01") == ["Orla has a pet named Rex."]
    assert "Orla has pets named Rex and Tom." in await facts(team, "pets", as_of="2031-01-01")


async def test_as_of_follows_any_number_of_moves_between_two_homes(team):
    await superseding(team)
    await moves(team)
    for home, day in ((CORK, "2025-08-01"), (LEEDS, "2026-01-01")):
        await says(team, home, day)
        await team.dream()

    for day, home in zip(
        ("2024-06", "2025-04", "2025-09", "2026-02"), [CORK, LEEDS] * 2, strict=True
    ):
        assert await facts(team, WHERE, as_of=f"{day}-01") == [home]


async def test_erasing_the_move_back_leaves_the_home_before_it(team):
    await superseding(team)
    await moves(team)
    await says(team, CORK, "2026-01-01")
    await team.dream()

    await team.ada.erase(message_id=(await known(team))[CORK]["source_message_ids"][-1])
    await team.dream()

    assert list(await known(team)) == [LEEDS]


async def test_a_subjects_no_outlasts_the_rival(team):
    cork, leeds = await moves(team)
    await answers(team, "No.")

    await team.decide(leeds, "reject", revision=(await known(team))[LEEDS]["revision"])
    await team.site.settle()

    assert (await known(team), await team.state(cork)) == ({}, "expired")


async def test_the_duplicate_of_an_outdated_statement_stays_outdated_when_that_is_erased(team):
    await superseding(team)
    resides = "Orla resides in Cork."
    await says(team, CORK, "2023-01-01")
    (first,) = (await known(team))[CORK]["source_message_ids"]
    await says(team, resides, "2023-06-01")
    await team.dream()
    team.model.relates(LEEDS, "contradicts", CORK)
    await says(team, LEEDS, "2025-01-01")
    await team.dream()

    await team.ada.erase(message_id=first)
    await team.site.settle()

    assert list(await known(team)) == [LEEDS]
    assert await facts(team, "Cork", as_of="2024-01-01") == [resides]


async def test_a_statement_that_the_provider_declines_holds_nothing_up(team, model):
    await says(team, "Orla collects knives.")
    await pet(team, "Rex")
    await pet(team, "Tom")
    model.on_chat = lambda body: completion("", "content_filter") if "knives" in str(body) else None

    run = await team.dream()

    assert (run["status"], counted(run)["declined"]) == ("completed", 3)
    assert "Orla has pets named Rex and Tom." in await known(team)


@pytest.mark.parametrize("by_rule", [False, True])
async def test_the_message_behind_a_contradicted_fact_is_marked_and_comes_after(team, by_rule):
    if by_rule:
        await superseding(team)
    _, leeds = await moves(team)

    found = await team.agent.search("I live in Cork")
    later, alone = await team.agent.search("I live in Cork", types=["message"])

    marks = {each["text"]: each["contradicted_by"] for each in found}
    before = found[: list(marks).index("I live in Cork.")]
    assert marks["I live in Cork."] == [leeds]
    assert leeds in [each["id"] for each in before]
    assert "Leeds" in found[0]["text"]
    assert later["text"] == "I live in Leeds."
    assert (alone["text"], alone["contradicted_by"]) == ("I live in Cork.", [leeds])
