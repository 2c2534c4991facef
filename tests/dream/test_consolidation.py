"""Merging duplicates, and aggregates of a set's members."""

import pytest

from tests.support.client import refusal
from tests.support.dreams import CORK, counted, facts, known, on, pet, reports, says
from tests.support.team import EVERYBODY

RESIDES = "Orla resides in Cork."
OFFICE, ALSO_OFFICE = "The office is in Galway.", "The office is currently in Galway."
BOTH = "Orla has pets named Bailey and Rex."
ALL_THREE = "Orla has pets named Bailey, Rex and Tom."


async def office(team, statement, peer):
    return await team.states(statement, statement, peer, subject=None, target="scope")


async def test_a_merge_keeps_every_source_and_one_speaker_counts_once(team):
    first, second = await says(team, CORK, "2024-01-01"), await says(team, RESIDES, "2024-06-01")
    sources = [s for each in (await known(team)).values() for s in each["source_message_ids"]]

    run = await team.dream()

    (kept,) = (await known(team)).values()
    assert counted(run) == {"passes": 1, "changes": 2, "merged": 1}
    assert (kept["id"], kept["corroboration"]) == (first, 1)
    assert sorted(kept["source_message_ids"]) == sorted(sources)
    assert kept["last_said_at"][:10] == "2024-06-01"
    explained = await team.agent.explain(first, "orla")
    assert [s["basis"] for s in explained["sources"] if s["words"]] == ["extracted", "merged"]
    assert await team.state(second) == "superseded"
    assert await facts(team, "Cork") == [CORK]


async def test_independent_speakers_corroborate(team):
    await office(team, OFFICE, "orla")
    await team.dream()
    await office(team, ALSO_OFFICE, "bram")

    await team.dream()

    assert {s: k["corroboration"] for s, k in (await known(team)).items()} == {OFFICE: 2}


async def test_saying_the_merged_wording_again_supports_the_one_that_stayed(team):
    await office(team, OFFICE, "orla")
    await office(team, ALSO_OFFICE, "orla")
    await team.dream()

    await office(team, ALSO_OFFICE, "bram")

    assert {s: k["corroboration"] for s, k in (await known(team)).items()} == {OFFICE: 2}


@pytest.mark.parametrize(
    "unlike",
    [
        {"sensitivity": "personal"},
        {"target": "scope"},
        {"place": {"scope_path": "/team/west"}},
    ],
    ids=["sensitivity", "level", "scope"],
)
async def test_another_audience_is_not_merged(team, unlike):
    first = await says(team, CORK)
    await team.rule("scope", "internal")
    second = await team.states(RESIDES, RESIDES, **unlike)

    await team.ada.call("POST", "operations/dream", force=True)
    await team.site.settle()

    assert sum(counted(run)["changes"] for run in await reports(team)) == 2
    assert [await team.state(each) for each in (first, second)] == ["active", "active"]


async def test_another_subject_is_not_merged(team):
    await team.agent.say("Hello")
    await team.rule("scope", "internal")
    for words, subject in (("The captain is Orla.", "orla"), ("Captain is Orla.", None)):
        await team.states(words, words, "bram", subject=subject, target="scope")

    assert counted(await team.dream()) == {"passes": 1, "changes": 2}


@pytest.mark.parametrize("verb", ["contest", "redact"])
async def test_an_aggregate_that_was_taken_down_does_not_return_with_another_member(team, verb):
    for name in ("Rex", "Tom"):
        await pet(team, name)
    await team.dream()
    await team.orla_does(verb, (await known(team))["Orla has pets named Rex and Tom."]["id"])

    await pet(team, "Bo")
    await team.dream()

    assert [each["derivation"] for each in (await known(team)).values()] == [None] * 3


async def test_the_same_words_about_other_dates_are_not_merged(team):
    for statement, day in (("Orla is in Cork.", "2024-01-01"), ("Orla is in Cork!", "2024-06-01")):
        words = f"I am in Cork since {day}."
        await team.states(words, statement, place=on(day), relevant_from=day)

    assert "merged" not in counted(await team.dream())
    assert len(await known(team)) == 2


async def test_a_duplicate_stands_alone_when_the_one_that_stayed_is_erased(team):
    await says(team, CORK)
    await says(team, RESIDES)
    (source,) = (await known(team))[CORK]["source_message_ids"]
    await team.dream()

    await team.ada.erase(message_id=source)
    await team.site.settle()

    (left,) = (await known(team)).values()
    assert (left["state"], len(left["source_message_ids"])) == ("active", 1)
    assert source not in left["source_message_ids"]
    assert await facts(team, "Cork") == [left["statement"]]


async def test_an_aggregate_has_its_members_sources_and_readers(team):
    members = [await pet(team, name, sensitivity="personal") for name in ("Rex", "Bailey")]
    sources = [s for each in (await known(team)).values() for s in each["source_message_ids"]]

    run = await team.dream()

    both = (await known(team))[BOTH]
    assert counted(run)["aggregates"] == 1
    assert (both["derivation"], both["sensitivity"]) == ("aggregate", "personal")
    assert (both["corroboration"], sorted(both["source_message_ids"])) == (1, sorted(sources))
    assert await team.readers(both["id"]) == await team.readers(members[0]) == {"orla"}
    assert sorted((await team.agent.explain(both["id"], "orla"))["input_ids"]) == sorted(members)
    assert BOTH in await facts(team, "Orla's pets")
    assert await facts(team, "Orla's pets", "bram") == []


async def test_a_member_that_fewer_may_see_stays_out(team):
    await pet(team, "Rex")
    await pet(team, "Bailey")
    await pet(team, "Tom", sensitivity="personal")

    await team.dream()

    aggregates = [k for k in (await known(team)).values() if k["derivation"]]
    assert [k["statement"] for k in aggregates] == [BOTH]
    assert await team.readers(aggregates[0]["id"]) == EVERYBODY


async def test_a_new_member_replaces_the_aggregate(team):
    await pet(team, "Rex")
    await pet(team, "Bailey")
    await team.dream()
    await pet(team, "Tom")

    await team.dream()

    assert [s for s, k in (await known(team)).items() if k["derivation"]] == [ALL_THREE]


async def erased(team, member):
    await team.ada.erase(message_id=member["source_message_ids"][0])


async def rejected(team, member):
    await team.decide(member["id"], "reject", revision=member["revision"])


async def redacted(team, member):
    await team.orla.call("POST", f"me/knowledge/{member['id']}/redact")


async def contested(team, member):
    await team.orla.call("POST", f"me/knowledge/{member['id']}/contest")


@pytest.mark.parametrize("goes", [erased, rejected, redacted, contested])
async def test_an_aggregate_loses_a_member_at_once_and_is_formed_again(team, goes):
    for name in ("Rex", "Bailey", "Tom"):
        await pet(team, name)
    await team.dream()
    calls = len(team.model.chats)

    await goes(team, (await known(team))["Orla has a pet named Tom."])

    assert not [s for s in [*await known(team), *await facts(team, "pets")] if "Tom" in s]
    await team.site.settle()
    assert [s for s, k in (await known(team)).items() if k["derivation"]] == [BOTH]
    assert len(team.model.chats) == calls


async def test_an_aggregate_comes_back_with_its_member(team):
    await pet(team, "Rex")
    bailey = await pet(team, "Bailey")
    await team.dream()
    await team.orla_does("contest", bailey)
    assert BOTH not in await known(team)

    await team.decide(bailey, "approve")
    await team.site.settle()

    assert len((await known(team))[BOTH]["source_message_ids"]) == 2


async def test_an_aggregate_can_be_rejected_for_good_but_not_widened(team):
    await pet(team, "Rex")
    await pet(team, "Bailey")
    await team.dream()
    both = (await known(team))[BOTH]

    refused = await refusal(team.decide(both["id"], "promote", target="account"))
    await team.decide(both["id"], "reject", revision=both["revision"])
    await pet(team, "Rex", "2025-01-01")
    await team.dream()

    assert (refused.status, refused.field) == (409, "action")
    assert BOTH not in await known(team)
