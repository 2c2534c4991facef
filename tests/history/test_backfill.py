"""`memhouse backfill` against the real services."""

import json
from functools import partial
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from memhouse.errors import Overloaded, Unavailable
from memhouse.wire.json_codec import to_json
from memhouse_cli.commands.transfer import backfill_calls
from memhouse_history.entries import Choices, Said
from memhouse_history.format_detection import history_at
from memhouse_models.transport import compact
from tests.support.client import refusal, statements, turn
from tests.support.commands import memhouse
from tests.support.histories import (
    chatgpt_conversation,
    claude_conversation,
    lines,
    mem0_memory,
    slack_files,
    zipped,
)


@pytest.fixture
def backfill(site):
    async def run(path, account, *options, **keys):
        keys = keys or {"api_key": account.key, "admin_key": account.admin_key}
        addresses = {f"{name}_address": address for name, address in site.addresses.items()}
        call = partial(memhouse, **addresses, **keys)
        ended = await call("backfill", str(path), "--json", *options)
        return ended, json.loads(ended.out or "{}")

    return run


async def test_a_slack_export_comes_in_once_and_stays_private(
    site, model, account, backfill, tmp_path
):
    model.claims("I keep bees.", "Orla keeps bees.")
    model.claims("The offer is final.", "The offer is final.", subject=None, target="scope")
    path = zipped(tmp_path / "slack.zip", files := slack_files())
    refused, _ = await backfill(path, account, api_key=account.key)
    assert (refused.code, await site.count("ingest.messages")) == (1, 0)

    ended, first = await backfill(path, account)
    await site.settle("ingest")

    assert (ended.code, first["stored"], first["private_scopes"]) == (0, 7, 3)
    assert await site.rows("SELECT DISTINCT priority FROM ledger.runs WHERE lane = 'ingest'") == [
        ("backfill",)
    ]
    assert statements(await account.knowledge("U3", "/slack/café")) == ["Orla keeps bees."]
    assert statements(await account.knowledge("U1", "/slack/hiring")) == ["The offer is final."]
    for reader in ("U2", "U3"):  # U3 is a member, who did not speak
        assert await account.knowledge(reader, "/slack/hiring") == []
    assert await site.count("ingest.sessions WHERE NOT is_group") == 0

    await account.admin.erase(peer_key="U2")
    files["café/2024-01-01.json"][1]["text"] = "I keep wasps."
    _, again = await backfill(zipped(path, files), account)

    assert (again["stored"], again["stored_before"], again["differing"]) == (0, 7, 1)
    assert await site.count("ingest.scopes WHERE 'U2' = ANY (member_keys)") == 0


async def test_messages_that_were_stored_with_their_markup_are_not_stored_again(
    site, idle_account, backfill, tmp_path
):
    files = slack_files()
    marked = files["café/2024-01-01.json"][1]
    marked["text"] = "I keep ~wasps~ *bees* :tada:"
    path = zipped(tmp_path / "slack.zip", files)
    as_released = {  # 0.1.0 kept the markup
        "scope_path": "/slack/café",
        "session_id": "C1",
        "request_id": f"slack:C1:{marked['ts']}",
    }
    await idle_account.say(marked["text"], "U1", **as_released)

    ended, again = await backfill(path, idle_account)

    assert (ended.code, again["stored"], again["stored_before"]) == (0, 6, 1)
    assert await site.count("ingest.messages WHERE content LIKE 'I keep%'") == 1


async def shared_paths(account):
    listed = (await account.admin.call("GET", "scopes"))["scopes"]
    return {scope["scope_path"] for scope in listed if scope["shared"]}


async def test_only_public_channels_are_shared_even_below_a_shared_scope(
    site, idle_account, backfill, tmp_path
):
    path = zipped(tmp_path / "slack.zip", slack_files())

    _, foretold = await backfill(path, idle_account, "--scope=/team", "--dry-run")
    await backfill(path, idle_account, "--scope=/team")

    assert foretold["shared_scope_paths"] == ["/team/café"]
    assert await shared_paths(idle_account) == {"/team", "/team/café"}
    assert await site.rows(
        """SELECT DISTINCT path FROM ingest.messages m JOIN ingest.scopes s ON s.id = scope_id
           WHERE m.shared"""
    ) == [("/team/café",)]


async def test_sharing_needs_an_admin_and_a_repeat_does_not_undo_unsharing(
    site, idle_account, backfill, tmp_path
):
    public = {n: v for n, v in slack_files().items() if n.startswith(("users", "channels", "café"))}
    path = zipped(tmp_path / "slack.zip", public)
    refused, _ = await backfill(path, idle_account, api_key=idle_account.key)
    assert ("MEMHOUSE_ADMIN_KEY" in refused.err, await site.count("ingest.messages")) == (True, 0)
    await backfill(path, idle_account)
    assert "/slack/café" in await shared_paths(idle_account)
    await idle_account.share("/slack/café", shared=False)

    ended, again = await backfill(path, idle_account)

    assert (ended.code, again["shared_scope_paths"]) == (0, [])
    assert "stay unshared: /slack/café." in ended.err
    assert await shared_paths(idle_account) == {"/team"}


async def test_replies_follow_their_person_where_people_use_one_session_id(
    site, idle_account, backfill, tmp_path
):
    for person in ("orla", "bram"):
        await idle_account.say("Earlier", person, session_id="busy")
    own = [
        turn(f"{role} {person}", person if role == "user" else None, session_id="s", role=role)
        for person in ("orla", "bram")
        for role in ("system", "user", "assistant")
    ]
    stray = turn("For whom?", None, session_id="busy", role="assistant")
    (path := tmp_path / "history.jsonl").write_text(lines(stray, *own))

    ended, report = await backfill(path, idle_account)

    assert [bad["place"] for bad in report["bad_records"]] == ["history.jsonl, line 1"]
    assert "each has a session of their own" in ended.err
    stored = await site.rows(
        """SELECT content, owner_key FROM ingest.messages m
           JOIN ingest.sessions s ON s.id = session_id WHERE s.key = 's' ORDER BY m.id"""
    )
    assert stored == [(each["content"], each["content"].split()[1]) for each in own]


async def test_two_people_who_got_the_same_reply_in_one_session_id_both_keep_it(
    idle_account, backfill, tmp_path
):
    chat = [{"content": "Hi", "session_id": "s"}, {"content": "Hello", "role": "assistant"}]
    (path := tmp_path / "chat.jsonl").write_text(lines(*chat))

    for peer in ("orla", "bram"):
        _, report = await backfill(path, idle_account, "--session=s", f"--peer={peer}")
        assert report["stored"] == 2


async def test_a_history_stored_with_no_group_and_no_addressee_is_the_same_history(
    site, idle_account, backfill, tmp_path
):
    """That is how release 0.1.0 sent it."""
    chat = [{"role": "user", "name": name, "content": "Hi"} for name in ("orla", "bram")]
    own = [turn("Hi", session_id="s"), turn("Hello", "bot", session_id="s", role="assistant")]
    files = {
        "conversations.json": json.dumps([chatgpt_conversation()]),
        "chat.json": json.dumps([{"role": "system", "content": "Be brief."}, *chat]),
        "own.jsonl": lines(*own),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    slack = {n: v for n, v in slack_files().items() if n.startswith(("users", "channels", "café"))}
    for path in (zipped(tmp_path / "slack.zip", slack), *(tmp_path / name for name in files)):
        with history_at(path, Choices(scope_path="/old")) as history:
            turns = [to_json(each.message) for each in history.entries if isinstance(each, Said)]
        await idle_account.batch([each | {"group": False, "with_peer_key": ""} for each in turns])

        ended, report = await backfill(path, idle_account, "--scope=/old")

        assert (ended.code, report["stored"], report["differing"]) == (0, 0, 0)
        assert report["stored_before"] == len(turns)


async def test_nothing_private_goes_where_others_can_read(site, idle_account, backfill, tmp_path):
    await idle_account.say("In use", scope_path="/slack/D1/below")
    access = {"scope_path": "/slack/hiring", "private": True, "member_keys": ["U1", "U2"]}
    await idle_account.admin.call("PUT", "scopes/access", **access)

    ended, report = await backfill(zipped(tmp_path / "slack.zip", slack_files()), idle_account)

    assert (ended.code, report["stored"], len(report["bad_records"])) == (1, 5, 2)
    assert await site.rows(
        "SELECT path, member_keys FROM ingest.scopes WHERE member_keys IS NOT NULL ORDER BY 1"
    ) == [("/slack/G2", ["U1", "U2"]), ("/slack/hiring", ["U1", "U2"])]


async def test_a_chatgpt_history_is_its_persons_own(site, model, account, backfill, tmp_path):
    model.claims("I keep bees.", "Orla keeps bees.")
    path = zipped(tmp_path / "chatgpt.zip", {"conversations.json": [chatgpt_conversation()]})

    _, report = await backfill(path, account, "--peer", "orla", "--name", "Orla")
    await site.settle("ingest")

    (scope,) = report["scope_paths"]
    assert statements(await account.knowledge("orla", scope)) == ["Orla keeps bees."]
    assert await account.knowledge("bram", scope) == []


async def test_an_interrupted_run_goes_on_and_a_bad_record_fails_alone(
    site, idle_account, backfill, tmp_path
):
    turns = [turn(f"Turn {number}") for number in range(1200)]
    (path := tmp_path / "history.jsonl").write_text(lines(*turns[:3], {"x": 1}, *turns[3:]))
    await site.break_writes("ingest.messages", "NEW.content = 'Turn 700'")
    stopped, _ = await backfill(path, idle_account)
    await site.mend_writes()

    ended, report = await backfill(path, idle_account)

    assert "Stopped after 500." in stopped.err
    assert (ended.code, report["stored"], report["stored_before"]) == (1, 700, 500)
    assert [bad["place"] for bad in report["bad_records"]] == ["history.jsonl, line 4"]
    stored = await site.rows("SELECT content FROM ingest.messages ORDER BY occurred_at, id")
    assert stored == [(each["content"],) for each in turns]


async def test_a_first_call_waits_for_a_busy_server_but_not_for_an_absent_one(monkeypatch):
    monkeypatch.setattr(backfill_calls, "RETRY_DELAYS_SECONDS", [0.001])

    def first_call(failure):
        channels = SimpleNamespace(call=AsyncMock(side_effect=[failure, "stored"]))
        return backfill_calls.RetryingCaller(channels, "key").call(None, None)

    assert await first_call(Overloaded("Busy")) == "stored"
    with pytest.raises(Unavailable):
        await first_call(Unavailable("Absent"))


async def test_a_dry_run_sends_nothing_and_foretells_the_prompts(
    site, model, idle_account, backfill, tmp_path
):
    account = idle_account
    chat = [
        {"role": ("user", "assistant")[n % 2], "content": "word " * 9 * n} for n in range(1, 41)
    ]
    (path := tmp_path / "chat.json").write_text(json.dumps(chat))
    model.claims("word", "Orla repeats a word.")

    _, foretold = await backfill(path, account, "--dry-run")
    assert await site.count("ingest.messages") == 0
    await backfill(path, account, "--peer", "orla", "--name", "Orla")
    await site.start(["extraction"], ingest_queue_limit=2)  # one slot is for live messages
    await site.settle("ingest")

    prompts = [m["content"] for body in model.chats for m in body["messages"]]
    schemas = [compact(body["response_format"]["json_schema"]["schema"]) for body in model.chats]
    assert foretold["messages"] == 40
    assert foretold["model_calls"] == pytest.approx(len(model.chats), abs=2)
    assert foretold["input_tokens"] == pytest.approx(len("".join(prompts + schemas)) / 4, rel=0.25)


async def test_only_skip_stored_lets_a_request_id_have_another_body(idle_account):
    first = await idle_account.batch([turn("One", request_id="1")])
    changed = [turn("Two", request_id="2"), turn("Uno", request_id="1")]

    assert (await refusal(idle_account.batch(changed))).status == 409
    answer = await idle_account.call("POST", "ingest/batch", messages=changed, skip_stored=True)

    assert answer["message_ids"][1:] == first
    assert (answer["skipped_count"], answer["differing_positions"]) == (1, [1])


async def test_mem0s_memories_become_their_users_private_notes_once(
    site, model, account, backfill, tmp_path
):
    tagged = {"categories": ["home"], "metadata": {"source": "chat", "page": "x" * 5000}}
    memories = [
        mem0_memory("Lives in Denver", **tagged),
        mem0_memory("User works at Stripe", updated_at="2025-06-01T00:00:00-07:00"),
        mem0_memory("Has a cold", expiration_date="2999-01-01"),
        mem0_memory("Ordered a wig", None, agent_id="shop"),
        *(mem0_memory(f"Owns locker {n}", "bram") for n in range(201)),
    ]
    (path := tmp_path / "mem0.json").write_text(json.dumps({"results": memories}))

    ended, first = await backfill(path, account, "--scope=/team", api_key=account.key)

    assert (ended.code, first["stored"], len(first["bad_records"])) == (1, 204, 1)
    assert ("--speaker agent:shop=KEY" in ended.err, "metadata page" in ended.err) == (True, True)
    home, job, cold = await account.knowledge("orla")
    for note in (home, job):
        assert (await account.history(note["id"]))[0]["valid_from"] == memories[0]["created_at"]
    assert home["tags"] == ["home"]
    assert home["metadata"] == {"source": "chat", "mem0_id": memories[0]["id"]}
    assert cold["expires_at"].startswith("2999-01-02")
    assert await account.knowledge("cleo") == await account.knowledge(None) == []  # /team is shared
    assert "Lives in Denver" in await account.found("Denver", "orla")
    context = await account.call("POST", "context", scope_path="/team", peer_key="orla")
    assert 'note by orla: "Lives in Denver" (said 2024-07-01' in context["text"]

    model.confirms_replacements = True  # the rules find them, and the verifier agrees
    model.claims("I moved to Austin.", "Orla moved to Austin.")
    model.claims("I work at Figma now.", "Orla works at Figma now.")
    await account.extract("I moved to Austin.")
    await account.extract("I work at Figma now.", occurred_at="2025-01-01T00:00:00Z")
    await account.forget(cold["id"])
    await account.admin.erase(peer_key="bram")
    memories[1]["memory"] = "User works at Acme"
    path.write_text(json.dumps(memories))
    _, again = await backfill(path, account, "--scope=/team")

    assert (again["stored"], again["stored_before"], again["differing"]) == (0, 204, 1)
    known = statements(await account.knowledge("orla"))
    assert {"Orla moved to Austin.", "User works at Stripe"} <= set(known)
    assert not {"Lives in Denver", "Has a cold"} & set(known)
    assert await site.count("ingest.peers WHERE key = 'bram'") == 0


async def test_a_teams_claude_export_gives_each_account_a_private_scope(
    site, idle_account, backfill, tmp_path
):
    conversations = [claude_conversation("c1", "a1"), claude_conversation("c2", "a2")]
    path = zipped(tmp_path / "claude.zip", {"conversations.json": conversations})

    ended, first = await backfill(path, idle_account, "--speaker=a1=orla")

    assert (ended.code, first["format"], first["stored"]) == (0, "claude", 4)
    members = "SELECT member_keys[1] FROM ingest.scopes WHERE member_keys IS NOT NULL ORDER BY 1"
    assert await site.rows(members) == [("a2",), ("orla",)]
