"""A session is one person's, unless it is a group."""

import asyncio
from dataclasses import replace

import pytest

from tests.support.client import refusal, turn

DIAGNOSIS = "I was diagnosed with HIV in 2019."
REPLY = "I'm sorry Ines. With your HIV treatment, keep taking Biktarvy."
CHAT = {"session_id": "chat-1", "scope_path": "/"}


def reply(account, content=REPLY, peer=None, role="assistant", **fields):
    return account.say(content, peer, role=role, **CHAT | fields)


async def messages(account, peer, query="HIV hi"):
    return sorted(await account.found(query, peer, scope_path="/", types=["message"]))


async def test_two_people_who_use_one_session_id_get_two_sessions(account):
    await account.say(DIAGNOSIS, "ines", **CHAT)
    await reply(account)
    await account.say("hi", "kofi", **CHAT)

    context = await account.call("POST", "context", peer_key="kofi", **CHAT)

    assert await messages(account, "ines") == [DIAGNOSIS, REPLY]
    assert await messages(account, "kofi") == ["hi"]
    assert "HIV" not in str(context)
    assert "Ines" not in str(context)


async def test_a_read_that_names_nobody_sees_nobodys_conversation(account):
    await reply(account, "hi, how can I help?")
    await account.say(DIAGNOSIS, "ines", **CHAT)
    await reply(account)

    assert await messages(account, None) == []
    assert len(await messages(account, "ines")) == 3


async def test_a_reply_must_name_its_person_once_several_use_the_id(account):
    await account.say("hi", "ines", **CHAT)
    await account.say("hi", "kofi", **CHAT)

    refused = await refusal(reply(account))
    await reply(account, with_peer_key="ines")
    await reply(account, "HIV test: negative", "kofi", "tool", with_peer_key="ines")

    assert (refused.status, refused.field) == (400, "with_peer_key")
    assert await messages(account, "ines") == [REPLY, "hi"]
    assert await messages(account, "kofi") == ["HIV test: negative", "hi"]


async def test_a_reply_is_not_for_the_person_who_owns_an_unpinned_key(account):
    await account.say("hi", "kofi", session_id="his own", scope_path="/")
    grants = [{"scope_path": "/", "role": "member"}]
    made = await account.admin.call("POST", "keys", name="relay", peer_key="kofi", grants=grants)
    relay = replace(account, key=made["api_key"])
    await relay.say("hi", "ines", **CHAT)

    await reply(relay, with_peer_key="ines")
    await reply(relay, "HIV test: negative")

    assert await messages(account, "kofi") == ["hi"]
    assert await messages(account, "ines") == ["HIV test: negative", REPLY, "hi"]


async def test_a_greeting_waits_for_the_person_whom_it_names(site, account):
    await account.say("hi", "ines", **CHAT)
    greeting = await reply(account, "hi Kofi, about your HIV test", with_peer_key="kofi")
    await reply(account, "Kofi has HIV.", "kofi", "system")

    assert (await account.status(greeting, "kofi", wait=60))["status"] == "completed"
    assert not await site.count("ingest.peers WHERE key = 'kofi'")
    await account.say("hi", "kofi", **CHAT)
    assert await messages(account, "ines") == ["hi"]
    assert len(await messages(account, "kofi")) == 3


async def test_a_batch_puts_its_prompt_and_its_replies_with_its_one_person(site, account):
    prompt, answer = (turn("hi", None, role=role, **CHAT) for role in ("system", "assistant"))

    await account.batch([prompt, turn(DIAGNOSIS, "ines", **CHAT), answer])
    mixed = account.batch([turn("hi", "kofi", **CHAT), answer])

    assert (await refusal(mixed)).field == "messages[1].with_peer_key"
    assert await site.rows("SELECT owner_key FROM ingest.sessions") == [("ines",)]


async def test_of_those_who_speak_at_once_only_one_gets_the_opening_turn(site, idle_account):
    second = await site.start(["ingest", "gateway"], lanes=(), ingest_address=None)
    other = idle_account.__class__(site.http, second.url, idle_account.key)
    await reply(idle_account, "hi there")

    people = [f"person-{n}" for n in range(12)]
    replicas = (idle_account, other)
    await asyncio.gather(*(replicas[n % 2].say("hi", p, **CHAT) for n, p in enumerate(people)))

    assert await site.count("ingest.sessions") == await site.count("ingest.participants") == 12
    assert not await site.count("ingest.sessions WHERE owner_key = ''")


async def test_only_group_puts_speakers_together(account):
    await account.say(DIAGNOSIS, "ines", **CHAT)
    await account.say("hi all", "ines", group=True, **CHAT)
    await account.say("hi Ines", "kofi", group=True, **CHAT)
    await reply(account, "hi both", with_peer_key="kofi")

    assert await messages(account, "kofi") == ["hi Ines", "hi all", "hi both"]
    assert await messages(account, "ines") == [DIAGNOSIS, "hi Ines", "hi all", "hi both"]


async def test_a_pinned_key_reaches_no_conversation_but_its_own(account):
    kofis = await account.with_key(("/", "member"), peer_key="kofi", pinned=True)
    await reply(account, "hi, you asked about HIV")
    await account.say("hi", "ines", session_id="room", scope_path="/", group=True)

    await kofis.say("hi", None, **CHAT)
    joining = kofis.say("hi", None, session_id="room", scope_path="/", group=True)

    assert await messages(kofis, None) == ["hi"]
    assert (await refusal(joining)).status == 403
    assert (await refusal(reply(kofis, with_peer_key="ines"))).status == 403


async def test_anothers_message_has_the_status_of_an_unknown_one(account):
    message_id = await account.say(DIAGNOSIS, "ines", **CHAT)
    await account.say("hi", "kofi", **CHAT)

    unknown = await refusal(account.status(message_id[:-4] + "0000", "kofi"))

    assert await refusal(account.status(message_id, "kofi")) == unknown
    assert (await account.status(message_id, None, wait=60))["status"] == "completed"


async def test_a_request_id_does_not_repeat_a_reply_to_somebody_else(account):
    first = await reply(account, with_peer_key="ines", request_id="1")

    assert await reply(account, with_peer_key="ines", request_id="1") == first
    assert await reply(account, with_peer_key="kofi", request_id="1") != first


async def test_erasing_a_person_takes_the_replies_to_them(site, account):
    await account.say(DIAGNOSIS, "ines", **CHAT)
    await reply(account)
    await account.say("hi", "kofi", **CHAT)
    room = {"session_id": "room", "scope_path": "/", "group": True}
    await account.say(DIAGNOSIS, "ines", **room)
    await reply(account, **room)
    await account.say("hi all", "kofi", **room)
    await reply(account, "hi Kofi", **room)
    await reply(account, "And Ines, about the HIV clinic", with_peer_key="ines", **room)

    await account.admin.erase(peer_key="ines")

    left = await site.rows("SELECT content FROM ingest.messages ORDER BY id")
    assert left == [("hi",), ("hi all",), ("hi Kofi",)]


async def test_erasing_a_person_takes_a_group_reply_that_came_after_anothers_turn(site, account):
    room = {"session_id": "room", "scope_path": "/", "group": True}
    await account.say(DIAGNOSIS, "ines", **room)
    await account.say("oh no", "kofi", **room)
    await reply(account, **room)
    await reply(account, "Kofi, she will be fine", with_peer_key="kofi", **room)

    await account.admin.erase(peer_key="ines")

    left = await site.rows("SELECT content FROM ingest.messages ORDER BY id")
    assert left == [("oh no",), ("Kofi, she will be fine",)]


async def test_erasing_a_session_asks_whose_it_is(site, account):
    for peer in ("ines", "kofi"):
        await account.say(f"hi from {peer}", peer, **CHAT)
    await account.say("hi all", "kofi", group=True, **CHAT)

    refused = await refusal(account.admin.erase(session_id="chat-1"))
    await account.admin.erase(session_id="chat-1", with_peer_key="ines")
    await account.admin.erase(session_id="chat-1", group=True)

    assert (refused.status, refused.field) == (400, "with_peer_key")
    assert await site.rows("SELECT content FROM ingest.messages") == [("hi from kofi",)]


async def test_a_read_that_names_nobody_sees_no_group(account):
    group = {"session_id": "family", "group": True, "scope_path": "/app"}
    await account.extract("The spare key is under the pot", "orla", **group)
    await account.say("Noted.", None, role="assistant", **group)
    assert await account.found("spare key", None, scope_path="/app") == []


async def test_an_upload_is_its_peers_even_if_a_greeting_made_them_an_agent(account):
    own = {"session_id": "brams", "scope_path": "/app"}
    await account.say("Welcome!", "bram", role="assistant", **own)
    await account.extract("Hello", "bram", **own)
    up = await account.upload(
        "My biopsy result is positive.", "r.txt", scope_path="/app", peer_key="bram"
    )
    await account.document(up, "bram")
    assert await account.found("biopsy", "orla", scope_path="/app") == []


async def test_a_prompt_that_one_person_passed_over_does_not_go_to_the_next(team):
    await reply(team.agent, "The user is Orla, who has HIV", role="system")
    await team.orla.say("hi", None, **CHAT)

    await team.agent.say("hi", "bram", **CHAT)

    assert await messages(team.agent, "bram") == ["hi"]


async def test_a_reply_in_a_batch_follows_its_person_into_a_new_group(account):
    said = [turn("hi all", peer, group=True, **CHAT) for peer in ("kofi", "ines")]

    await account.batch(
        [*said, turn("hi both", None, role="assistant", with_peer_key="ines", **CHAT)]
    )

    assert await messages(account, "kofi") == ["hi all", "hi all", "hi both"]


@pytest.mark.parametrize("role", ["system", "tool"])
async def test_a_prompt_or_a_tools_result_joins_a_group_only_if_it_asks_to(account, role):
    for peer in ("kofi", "ines"):
        await account.say("hi all", peer, group=True, **CHAT)

    await reply(account, "Ines has HIV", role=role, with_peer_key="ines")

    assert await messages(account, "kofi") == ["hi all", "hi all"]


@pytest.mark.parametrize("fields", [{"shared": "false"}, {"peer_key": ""}])
async def test_an_upload_that_was_meant_for_one_person_is_refused_without_them(
    site, account, fields
):
    refused = await refusal(account.upload("My biopsy result is positive.", **fields))

    assert (refused.status, refused.field) == (400, "peer_key")
    assert await site.rows("SELECT id FROM ingest.versions") == []
