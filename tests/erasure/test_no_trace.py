"""An erasure leaves nothing anywhere, even with a model call in flight."""

import asyncio

import pytest

from tests.support.model import completion
from tests.support.team import new_person
from tests.support.traces import traces_of
from tests.support.waiting import eventually

MARKER = "Quillfeather"
BOAT = f"I own a boat called {MARKER}."
POLICY = f"The spare key is kept at {MARKER}."


@pytest.fixture(autouse=True)
def script(model):
    model.claims(BOAT, f"Orla owns a boat called {MARKER}.")
    model.claims(POLICY, POLICY, subject=None, target="scope")


async def erased_in_flight(team, start, calls="on_chat", **named):
    """Erase while the model holds a call that has the marker, and let it answer only afterwards."""
    arrived, answer = asyncio.Event(), asyncio.Event()

    async def hold(body):
        if MARKER in str(body):
            reply = completion(team.model.answer(body)) if calls == "on_chat" else None
            team.model.forget_claims()
            arrived.set()
            await answer.wait()
            return reply
        return None

    setattr(team.model, calls, hold)
    await start()
    await eventually(lambda: arrived.is_set() or team.site.skip_delays())
    assert await traces_of(team.site, MARKER)

    try:
        receipt = await team.ada.erase(**named)
        assert await traces_of(team.site, MARKER) == set()
    finally:
        answer.set()

    await team.site.settle()
    assert await traces_of(team.site, MARKER) == set()
    [chain] = (await team.ada.call("POST", "audit/verify"))["chains"]
    assert chain["broken_entry"] is None
    assert (await team.ada.call("GET", "operations/failed-runs"))["runs"] == []
    return receipt


async def test_a_message_that_is_in_anothers_window(team):
    boat = await team.agent.extract(BOAT, request_id=MARKER)
    await team.orla_does("contest", boat["knowledge"][0]["id"], note=f"{MARKER} is sold.")
    await team.site.settle()
    team.model.claims("I love it.", f"Orla loves {MARKER}.", source_ids=["m1", "m2"])

    await erased_in_flight(
        team, lambda: team.agent.say("I love it."), message_id=boat["message_id"]
    )

    assert await team.agent.found("love") == ["I love it."]


@pytest.mark.parametrize("calls", ["on_chat", "on_embed"])
async def test_a_session(team, calls):
    place = {"session_id": MARKER, "scope_path": f"/{MARKER}"}
    await team.agent.extract(BOAT, **place)
    await team.agent.say(f"Enjoy {MARKER}!", "helper", role="assistant", **place)
    await team.site.settle()

    receipt = await erased_in_flight(
        team, lambda: team.agent.say(POLICY, **place), calls, session_id=MARKER
    )

    assert (receipt["counts"]["sessions"], receipt["counts"]["messages"]) == (1, 3)


@pytest.mark.parametrize("calls", ["on_chat", "on_embed"])
async def test_a_document_with_all_its_versions(team, calls):
    name = f"{MARKER}.md"
    first = await team.agent.upload(f"# {MARKER}\n\n{POLICY}", name)
    await team.site.settle()

    receipt = await erased_in_flight(
        team,
        lambda: team.agent.upload(f"# {MARKER}\n\n{POLICY} Ask first.", name),
        calls,
        document_id=first["document_id"],
    )

    counts = receipt["counts"]
    assert (counts["versions"], counts["blobs"], counts["knowledge"]) == (2, 2, 1)


async def test_a_document_in_which_something_was_redacted(team):
    await team.agent.say("Hello")
    team.model.claims("Orla rows.", "Orla rows.", subject="orla")
    for draft in (1, 2):
        document = await team.agent.upload(f"Draft {draft} on {MARKER}. Orla rows.")
        await team.site.settle()
    await team.orla_does("redact", (await team.agent.knowledge())[0]["id"])
    await team.site.settle()

    await team.ada.erase(document_id=document["document_id"])

    assert await traces_of(team.site, MARKER) == set()


async def test_a_word_that_two_conversations_lent_goes_with_the_second(team):
    team.model.claims("I love it.", f"Orla loves {MARKER}.", source_ids=["m1", "m2"])
    namings = []
    for session_id in ("s1", "s2"):
        namings.append((await team.agent.extract(BOAT, session_id=session_id))["message_id"])
        await team.agent.extract("I love it.", session_id=session_id)

    await team.ada.erase(message_id=namings[0])
    assert len(await team.agent.knowledge()) == 2
    await team.ada.erase(message_id=namings[1])

    assert await traces_of(team.site, MARKER) == set()


async def test_a_person_whose_very_name_is_the_marker(team):
    person, key = await new_person(team.ada, MARKER, (f"/{MARKER}", "member")), MARKER
    place = {"session_id": f"{MARKER}'s", "scope_path": f"/{MARKER}"}
    await team.agent.with_key((f"/{MARKER}", "member"), peer_key=key, pinned=True)
    await team.ada.call("PUT", "scopes/access", scope_path="/hr", private=True, member_keys=[key])
    team.model.claims("I row.", f"{MARKER} rows.")
    [rows] = (await person.extract("I row.", **place))["knowledge"]
    await person.call("POST", f"me/knowledge/{rows['id']}/contest", note=f"Signed, {MARKER}")
    await team.agent.say(f"Hello, {MARKER}.", "helper", role="assistant", **place)
    await person.add(POLICY, f"{MARKER}.txt", scope_path=place["scope_path"])
    await team.agent.say("Hello", key)
    await team.decide(await team.hearsay(), "approve", note=f"I checked with {MARKER}.")
    await team.site.settle()

    await erased_in_flight(team, lambda: person.say("I row.", **place), peer_key=key)


async def test_the_scan_sees_bytes_blobs_and_streams(site, idle_account):
    await idle_account.upload(MARKER)
    await site.pool.execute("CREATE TABLE ledger.later AS SELECT 'Quillfeather'::bytea")
    await site.broker.jetstream.add_stream(name="later", subjects=["later"])
    try:
        await site.broker.jetstream.publish("later", MARKER.encode())
        assert await traces_of(site, MARKER) == {"blobs", "ledger.later", "later"}
    finally:
        await site.broker.jetstream.delete_stream("later")
