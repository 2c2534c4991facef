"""A retry with the same `request_id` stores nothing new."""

import asyncio
from dataclasses import replace

import pytest

from tests.support.client import refusal, turn


async def test_the_same_body_gets_the_first_answer(site, idle_account):
    first = await idle_account.ingest("Hello", peer=None, request_id="r1")

    assert await idle_account.ingest("Hello", peer=None, request_id="r1") == first
    assert first["warnings"]
    assert await site.count("ingest.messages") == 1


@pytest.mark.parametrize("change", [{"content": "Bye"}, {"session_id": "s2"}, {"role": "tool"}])
async def test_another_body_is_a_conflict(idle_account, change):
    await idle_account.say("Hello", request_id="r1")

    refused = await refusal(idle_account.say(**{"content": "Hello", "request_id": "r1"} | change))

    assert (refused.status, refused.code, refused.field) == (409, "conflict", "request_id")


async def test_a_batch_may_mix_repeats_with_new_messages(site, idle_account):
    first = await idle_account.say("One", request_id="r1")
    two = turn("Two", request_id="r2")

    ids = await idle_account.batch([two, turn("One", request_id="r1"), two])

    assert ids == [ids[0], first, ids[0]]
    assert await site.count("ingest.messages") == 2


async def test_retries_that_race_on_two_replicas_store_one_message(site, idle_account):
    other = replace(idle_account, url=(await site.start(lanes=())).url)

    for n in range(10):
        racing = [each.say("Hello", request_id=f"r{n}") for each in (idle_account, other) * 2]
        assert len({*await asyncio.gather(*racing)}) == 1

    assert await site.count("ingest.messages") == 10


async def test_accounts_do_not_share_request_ids(site, idle_account):
    other = await site.account()

    assert await idle_account.say("A", request_id="r1") != await other.say("B", request_id="r1")


def exchange(peer, **fields):
    """A turn and its reply, from an app that numbers the messages of each chat."""
    chat = {"session_id": "chat-1", **fields}
    return [
        turn("Hi", peer, request_id="1", **chat),
        turn("Hello", None, role="assistant", with_peer_key=peer, request_id="2", **chat),
    ]


@pytest.mark.parametrize("group", [False, True])
async def test_each_person_has_request_ids_of_their_own(site, account, group):
    orlas = await account.batch(exchange("orla", group=group))
    brams = await account.batch(exchange("bram", group=group))
    assert await account.batch(exchange("bram", group=group)) == brams

    await account.admin.erase(peer_key="orla")
    catos = await account.batch(exchange("cato", group=group))

    assert await account.batch(exchange("orla", group=group)) == orlas
    stored = await site.rows("SELECT id::text FROM ingest.messages ORDER BY id")
    assert [each for (each,) in stored] == brams + catos


async def test_an_id_that_release_0_1_0_stored_holds_only_for_its_person(site, idle_account):
    sent = [each | {"with_peer_key": ""} for each in exchange("orla")]
    first = await idle_account.batch(sent)
    await site.pool.execute("UPDATE ingest.messages SET request_id = right(request_id, 1)")

    await idle_account.batch(exchange("bram"))

    assert await idle_account.batch(sent) == await idle_account.batch(exchange("orla")) == first
    assert (await refusal(idle_account.batch([sent[0] | {"content": "Bye"}]))).status == 409
    assert await site.count("ingest.messages") == 4
