"""Whom the client addresses a reply to, and that it can wait for whatever it has sent."""

import pytest

from memhouse import AsyncClient, errors
from memhouse.wire.addressees import Envelope, with_addressees

OWNERS = """SELECT content, CASE WHEN is_group THEN 'the group' ELSE owner_key END
            FROM ingest.messages m JOIN ingest.sessions s ON s.id = session_id
            WHERE role <> 'user'"""


def envelope(role, peer="", *, session="s", scope="/", to="", group=False):
    return Envelope(scope, session, role, peer, to, group)


MAYA, BRAM = envelope("user", "maya"), envelope("user", "bram")
REPLY, PROMPT = envelope("assistant", "bot"), envelope("system")


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([MAYA, REPLY, REPLY, BRAM, REPLY], ["maya", "maya", "bram"]),
        ([REPLY, MAYA], ["maya"]),
        ([PROMPT, MAYA, REPLY, PROMPT, BRAM, REPLY], ["maya", "maya", "bram", "bram"]),
        ([MAYA, PROMPT, REPLY, BRAM, PROMPT], ["maya", "maya", "bram"]),
        ([MAYA, envelope("user", "bram", session="other"), REPLY], ["maya"]),
        ([envelope("user", "bram", scope="/other"), REPLY], [None]),
        ([MAYA, BRAM, envelope("assistant", "maya")], ["maya"]),
        ([MAYA, envelope("tool", to="bram")], ["bram"]),
        ([MAYA, envelope("user"), REPLY], [""]),
        ([envelope("user", "bram", group=True), MAYA, envelope("tool", group=True)], ["bram"]),
    ],
)
def test_a_reply_is_for_the_nearest_user_of_its_session(turns, expected):
    found = dict(with_addressees(enumerate(turns)))

    assert [found[at] for at, turn in enumerate(turns) if turn.is_reply] == expected


@pytest.fixture
def connect(site, idle_account):
    def connect(**defaults):
        client = AsyncClient(site.url, idle_account.key, **defaults)
        site.stack.push_async_callback(client.close)
        return client

    return connect


async def test_each_persons_client_keeps_its_replies_in_their_session(site, connect):
    for person in ("maya", "bram"):
        memory = connect(peer_key=person)
        await memory.ingest(f"Greeting {person}", session_id="s", role="assistant", peer_key="bot")
        await memory.ingest("Hello", session_id="s")
        await memory.ingest_batch([{"content": f"To {person}", "session_id": "s", "role": "tool"}])

    stored = await site.rows(OWNERS)
    assert (len(stored), all(text.endswith(owner) for text, owner in stored)) == (4, True)


@pytest.mark.parametrize("acting", ["speaks", "speaks in a batch", "reads"])
async def test_a_client_that_has_acted_for_another_does_not_guess(site, connect, acting):
    memory = connect(peer_key="maya")
    await connect(peer_key="bram").ingest("Hello", session_id="s")
    if acting == "speaks":
        await memory.ingest("Again", session_id="s", peer_key="bram")
    elif acting == "reads":
        await memory.context(peer_key="bram")
    else:
        await memory.ingest_batch([{"content": "Again", "session_id": "s", "peer_key": "bram"}])

    await memory.ingest("For Bram", session_id="s", role="assistant")
    await memory.ingest("Hello", session_id="s")
    with pytest.raises(errors.InvalidArgument) as raised:
        await memory.ingest("For whom?", session_id="s", role="assistant")
    await memory.ingest("For Maya", session_id="s", role="assistant", with_peer_key="maya")

    assert raised.value.field == "with_peer_key"
    assert dict(await site.rows(OWNERS)) == {"For Bram": "bram", "For Maya": "maya"}


async def test_a_batch_of_several_conversations_with_one_id_is_sorted_out(site, connect):
    turns = [
        {"content": "Hello"},
        {"content": "For Maya", "role": "assistant"},
        {"content": "Bram's prompt", "role": "system"},
        {"content": "Hello", "peer_key": "bram"},
        {"content": "For Bram", "role": "assistant", "peer_key": "bot"},
        {"content": "Hello all", "peer_key": "bram", "group": True},
        {"content": "For all", "role": "assistant", "group": True},
    ]

    await connect(peer_key="maya").ingest_batch({"session_id": "s", **turn} for turn in turns)

    assert dict(await site.rows(OWNERS)) == {
        "For Maya": "maya",
        "Bram's prompt": "bram",
        "For Bram": "bram",
        "For all": "the group",
    }


@pytest.mark.parametrize("default", [None, "maya"])
async def test_whatever_a_client_sent_can_be_waited_for(site, account, model, default):
    model.claims("I keep bees.", "Bram keeps bees.")
    async with AsyncClient(site.url, account.key, peer_key=default) as memory:
        reply = {"session_id": "s", "role": "assistant"}
        greeting = await memory.ingest("Welcome", **reply, with_peer_key="newcomer")
        in_group = await memory.ingest("Welcome", **reply, group=True, with_peer_key="nobody")
        said = await memory.ingest(
            "I keep bees.", session_id="t", peer_key="bram", peer_name="Bram"
        )
        answered = await memory.ingest("Good.", session_id="t", role="assistant", peer_key="bot")
        batch = await memory.ingest_batch(
            [{"content": "Hi", "session_id": "t", "peer_key": "cleo"}]
        )
        added = await memory.add_document(b"Notes", key="notes.txt", peer_key="bram")

        for sent in (greeting, in_group, answered, *batch.message_ids, added):
            assert (await memory.wait(sent)).status == "completed"
        assert [k.statement for k in (await memory.wait(said)).knowledge] == ["Bram keeps bees."]
        assert (await memory.wait(added)).key == "notes.txt"
        for sent in (said, added):
            with pytest.raises(errors.NotFound):
                await memory.wait(sent, peer_key="cleo")
