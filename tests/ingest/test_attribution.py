"""A turn belongs to its speaker, and its authority to the credential."""

import json

import pytest

from tests.support.client import refusal, turn

PEER = "SELECT name, kind FROM ingest.peers WHERE key = $1"
SPEAKER = "SELECT key FROM ingest.messages m LEFT JOIN ingest.peers p ON p.id = speaker_id"


async def test_the_audit_entry_holds_the_actor_and_the_speaker(site, idle_account):
    await idle_account.say("Hello")

    [(actor, detail)] = await site.rows(
        "SELECT actor, detail FROM ledger.audit_entries WHERE action = 'message.accepted'"
    )
    key_id = await site.value("SELECT id FROM admin.credentials WHERE name = 'member'")
    orla_id = await site.value("SELECT id::text FROM ingest.peers WHERE key = 'orla'")
    assert (actor, json.loads(detail)["speaker_peer_id"]) == (f"key:{key_id}", orla_id)


async def test_a_name_is_filled_in_once_and_never_rewritten(site, idle_account):
    nameless = await idle_account.ingest("Hello", peer_name=None)
    await idle_account.say("Hello", peer_name="Orla")
    await idle_account.say("Hello", peer_name="Somebody Else")

    assert "No peer_name" in nameless["warnings"][0]
    assert await site.rows(PEER, "orla") == [("Orla", "person")]


async def test_relaying_an_agents_key_does_not_make_it_a_person(site, idle_account):
    await idle_account.say("How can I help?", "helper", role="assistant")

    answer = await idle_account.ingest("I keep bees.", "helper")

    assert "names an agent" in answer["warnings"][0]
    assert await site.rows(PEER, "helper") == [("Helper", "agent")]


@pytest.mark.parametrize("role", ["assistant", "system", "tool"])
async def test_only_a_users_turn_speaks_for_a_person(site, idle_account, role):
    await idle_account.say("Hello")

    answer = await idle_account.ingest("I keep bees.", role=role)

    assert "not as their words" in answer["warnings"][0]
    assert await site.rows(f"{SPEAKER} ORDER BY m.id") == [("orla",), (None,)]


async def test_without_a_peer_key_the_credential_speaks_as_itself(site, idle_account):
    answer = await idle_account.ingest("I keep bees.", peer=None, peer_name="Orla")

    assert "No peer_key" in answer["warnings"][0]
    assert await site.rows(SPEAKER) == [("memhouse-agent",)]
    assert await site.rows(PEER, "memhouse-agent") == [(None, "agent")]


async def test_an_internal_caller_must_name_a_speaker(idle_account):
    internal = await idle_account.with_key(("/", "member"))

    refused = await refusal(internal.say("Hello", peer=None))

    assert (refused.status, refused.field) == (400, "peer_key")
    assert await internal.say("Hello", "orla")


async def test_speaking_as_a_wider_peer_lends_none_of_its_authority(idle_account):
    narrow = await idle_account.with_key(("/team", "member"), peer_key="relay")

    refused = await refusal(narrow.say("Hello", "memhouse-admin", scope_path="/board"))

    assert (refused.status, refused.field) == (403, "scope_path")


async def test_a_pinned_key_speaks_and_reads_for_its_peer_alone(site, idle_account):
    orlas = await idle_account.with_key(("/", "member"), peer_key="orla", pinned=True)
    message_id = await orlas.say("Hello", peer=None)

    assert await site.rows(SPEAKER) == [("orla",)]
    for call in (
        orlas.say("Hello", "bram"),
        orlas.search("hello", "bram"),
        orlas.knowledge("bram"),
        orlas.status(message_id, "bram"),
    ):
        assert (await refusal(call)).status == 403


async def test_a_persons_key_on_every_turn_leaves_them_a_person(site, idle_account):
    await idle_account.say("You are a helper.", role="system")
    await idle_account.batch([turn("How can I help?", role="assistant"), turn("I keep bees.")])

    assert await site.rows(PEER, "orla") == [("Orla", "person")]


async def test_a_pinned_key_cannot_enter_anothers_session_or_a_private_scope(idle_account):
    brams = await idle_account.with_key(("/", "member"), peer_key="bram", pinned=True)
    await idle_account.say("Between us")
    access = {"scope_path": "/hr", "private": True, "member_keys": ["orla"]}
    await idle_account.admin.call("PUT", "scopes/access", **access)

    assert (await refusal(brams.say("Hi", "bram"))).field == "session_id"
    assert (await refusal(brams.say("Hi", "bram", scope_path="/hr/pay"))).field == "scope_path"
    assert (await refusal(brams.upload("Hi", scope_path="/hr"))).field == "scope_path"

    private_id = await idle_account.say("Pay is reviewed in May", scope_path="/hr/pay")
    assert (await refusal(brams.status(private_id, "bram"))).status == 404

    await idle_account.say("A relay adds him", "bram")
    assert await brams.say("Hi", "bram")
