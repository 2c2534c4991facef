"""Correcting and forgetting one statement by its id."""

from uuid import uuid4

import pytest

from tests.support.archives import exported, imported
from tests.support.client import refusal, statements
from tests.support.deployment import deployment_on
from tests.support.dreams import context, on, pet
from tests.support.traces import traces_of

PEANUTS, CASHEWS = "Orla is allergic to peanuts.", "Orla is allergic to cashews."
ROOM, OF_A_THING = "The standup is in room 4.", {"subject": None, "target": "scope"}
STATES = ("active", "superseded", "redacted", "retracted")


async def allergy(team, **place):
    return await team.states(
        "I am allergic to peanuts.", PEANUTS, place=place, sensitivity="personal"
    )


async def test_a_new_wording_expires_when_the_old_one_would_have(team):
    account, expires_at = team.agent, "2999-01-01T00:00:00+00:00"
    note = {"request_id": "1", "text": "In room 4.", "peer_key": "orla", "scope_path": "/team"}
    await account.call(
        "POST", "remember/backfill", notes=[{"note": note, "expires_at": expires_at}]
    )
    (old,) = await account.knowledge()
    corrected = await account.correct(old["id"], "In room 5.")
    await team.orla_does("contest", corrected["id"])

    await team.decide(corrected["id"], "edit", statement="In room 6.", approve=True)

    (edited,) = await account.knowledge()
    assert (corrected["expires_at"], edited["expires_at"]) == (expires_at, expires_at)
    await team.site.pool.execute("UPDATE governance.knowledge SET expires_at = '2020-01-01'")
    renewed = await account.correct(edited["id"], "In room 7.")
    assert (renewed["state"], renewed["expires_at"]) == ("active", None)


async def test_a_correction_takes_the_place_of_the_old_wording(team):
    account, old = team.agent, await allergy(team, **on("2026-01-10"), tags=["food"])

    new = await account.correct(old, CASHEWS)

    assert (new["state"], new["support"], new["tags"]) == ("active", "given", ["food"])
    assert (new["sensitivity"], new["subject_key"]) == ("personal", "orla")
    assert await account.correct(old, CASHEWS) == new
    assert (await refusal(account.correct(old, "Orla is allergic to figs."))).status == 409
    assert await account.found("allergic", as_of="2026-02-01", types=["knowledge"]) == [CASHEWS]
    last = await team.orla.correct(new["id"], CASHEWS.upper(), None)
    await team.site.settle()
    first, message = await account.search("peanuts")
    assert (first["id"], message["contradicted_by"]) == (last["id"], [last["id"]])
    assert "peanuts" not in (await context(team, session_id="s1"))["text"]
    assert await allergy(team, **on("2026-01-11")) == old  # said before it, and extracted late
    assert await team.state(await allergy(team)) == "active"


async def test_a_correction_is_labelled_and_dated_by_its_words(team):
    away = "Orla is in Lisbon until 20 December."
    said = {"place": on("2026-11-05"), "relevant_until": "2026-12-20"}
    old = await team.states("I am in Lisbon until 20 December.", away, **said)

    edited = await team.decide(old, "edit", revision=2, statement=away.replace("Dec", "Nov"))
    assert edited["knowledge"]["relevant_until"] == "2026-11-20T23:59:59+00:00"
    new = await team.agent.correct(edited["knowledge_id"], "Orla is in Lisbon until 20 February.")
    assert (new["relevant_until"], new["shared"]) == ("2027-02-20T23:59:59+00:00", True)
    new = await team.agent.correct(new["id"], "Orla's door code is 4417.")

    assert (new["sensitivity"], new["relevant_until"]) == ("restricted", None)
    await team.site.settle()
    assert await team.readers(new["id"]) == {"orla"}
    assert "4417" not in str(await team.agent.search("door code 4417", "bram"))
    assert "4417" not in str(await context(team, "bram", session_id="s1"))


async def test_a_forgotten_statement_leaves_every_read_and_index(team):
    account = team.agent
    pip, moss = await pet(team, "Pipkin"), await pet(team, "Moss")
    await team.states("I have a pet named Pipkin.", "Orla has a pet named Pipkin.",
                      place={"session_id": "own"}, sensitivity="personal")  # fmt: skip
    await account.say("Pipkin is a fine name.", "helper", role="assistant")
    await account.remember("Vet booked. Her pet is Pipkin.", "orla", "/team", by_assistant=True)
    team.model.relates("Orla has a pet named Moss.", "supports", "Orla has a pet named Pipkin.")
    await team.dream()
    assert any(each["derivation"] for each in await account.knowledge())

    assert await account.forget(pip) == await account.forget(pip) == {"kept_for_others": False}

    await team.site.settle()
    reads = [await team.orla.call("GET", "me/knowledge"), await context(team, session_id="s1")]
    reads += [await account.search("Pipkin pet"), await account.explain(moss, "orla")]
    reads += [await each.knowledge(state=s) for s in STATES for each in (account, team.cleo)]
    assert "Pipkin" not in str(reads)
    for call in (account.explain(pip, "orla"), account.history(pip), account.correct(pip, "No.")):
        assert (await refusal(call)).status == 404
    assert await traces_of(team.site, "Pipkin") == {"ingest.messages", "governance.knowledge"}
    assert await team.site.count("ingest.messages WHERE purpose = 'forgetting'") == 1
    await team.agent.extract("I have a pet named Pipkin.")
    assert "Orla has a pet named Pipkin." in statements(await account.knowledge())


async def test_forgetting_a_corrected_statement_is_refused_and_names_the_latest_wording(team):
    account, old = team.agent, await allergy(team)
    second = await account.correct(old, CASHEWS)
    last = await account.correct(second["id"], "Orla is allergic to walnuts.")

    for earlier in (old, second["id"]):
        refused = await refusal(account.forget(earlier))
        assert (refused.status, last["id"] in str(refused)) == (409, True)
    assert len(await account.history(old)) == 3

    assert await account.forget(last["id"]) == await account.forget(old)
    assert (await refusal(account.history(old))).status == 404


async def test_a_person_takes_away_only_their_own_say(team):
    account = team.agent
    for scope_path in ("/team", "/group"):
        place = {"scope_path": scope_path}
        room = await team.states(ROOM, ROOM, place=place, **OF_A_THING)
        await account.extract(ROOM, "bram", **place)

        assert await account.forget(room) == await account.forget(room) == {"kept_for_others": True}

        (left,) = await account.knowledge("bram", scope_path)
        assert (left["id"], left["corroboration"], len(left["source_message_ids"])) == (room, 1, 1)
        found = await account.search("standup", "bram", scope_path, types=["message"])
        assert [each["peer_key"] for each in found] == ["bram"]
        await account.extract(ROOM, **place)
        new = await account.correct(room, ROOM.replace("4", "9"))
        assert await account.correct(room, new["statement"]) == new
        later, earlier = await account.search("standup", "bram", scope_path, types=["knowledge"])
        assert (later["id"], earlier["contradicted_by"]) == (new["id"], [new["id"]])


async def test_nobody_else_can_and_forgetting_undoes_no_rejection(team):
    account, bees, hers = team.agent, await team.bees(), await allergy(team)
    pinned = await account.with_key(("/", "member"), peer_key="bram", pinned=True)
    elsewhere = await account.with_key(("/other", "member"), ("/team", "reader"))
    reader = await account.with_key(("/", "reader"))

    for attempt in (lambda c, k, p: c.forget(k, p), lambda c, k, p: c.correct(k, "No.", p)):
        unknown = await refusal(attempt(account, uuid4(), "bram"))
        callers = [(account, "bram"), (account, None), (account, "nobody"), (pinned, None)]
        for caller, peer in [*callers, (elsewhere, "orla"), (team.cleo, "orla")]:
            for knowledge_id in (bees, hers):
                assert await refusal(attempt(caller, knowledge_id, peer)) == unknown
        for caller in (pinned, reader):
            assert (await refusal(attempt(caller, bees, "orla"))).status == 403

    await team.decide(bees, "reject", revision=2)
    await account.forget(bees)
    await account.extract("I keep bees.")
    assert statements(await account.knowledge()) == [PEANUTS]


async def test_erasing_a_correction_brings_back_what_it_corrected(team):
    account, old = team.agent, await allergy(team)
    second = await account.correct(old, CASHEWS)
    third = await account.correct(second["id"], "Orla is allergic to walnuts.")

    await account.admin.erase(message_id=second["source_message_ids"][0])
    assert [each["knowledge"]["id"] for each in await account.history(old)] == [old, third["id"]]
    assert statements(await account.knowledge()) == [third["statement"]]
    await account.admin.erase(message_id=third["source_message_ids"][0])

    assert statements(await account.knowledge()) == [PEANUTS]
    await team.site.settle()
    assert await traces_of(team.site, "cashews") == await traces_of(team.site, "walnuts") == set()


@pytest.fixture
def moved_to(site, servers, model, tmp_path):
    async def another_deployment(replica):
        await replica.aclose()
        other = await deployment_on(servers, model, site.stack, tmp_path / "other")
        await other.start()
        return other

    return another_deployment


async def test_all_of_it_survives_an_archive_and_goes_with_its_person(site, model, moved_to):
    async def reads(account):
        calls = [account.knowledge(), account.history(new["id"]), account.search("Quill")]
        return [await each for each in calls]

    replica = await site.start()
    account = await site.account()
    for text in ("I keep Quillbees.", "I own a Quillboat."):
        model.claims(text, text.replace("I keep", "Orla keeps").replace("I own", "Orla owns"))
        await account.extract(text)
    bees, boat = await account.knowledge()
    new = await account.correct(bees["id"], "Orla keeps Quillwasps.")
    await account.forget(boat["id"])
    await account.remember("Quill\nsteps", "orla", "/team", by_assistant=True, request_id="r")
    await site.settle()
    before, archive = await reads(account), await exported(account)

    other = await moved_to(replica)
    account = await imported(other, archive)
    await other.settle()

    assert await reads(account) == before
    assert (await refusal(account.history(boat["id"]))).status == 404
    await account.admin.erase(peer_key="orla")
    await other.settle()
    assert await traces_of(other, "Quillxx") == set()
    (chain,) = (await account.admin.call("POST", "audit/verify"))["chains"]
    assert (chain["broken_entry"], chain["contents"]["faults"]) == (None, [])
