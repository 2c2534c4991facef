"""`memhouse backfill` against the real services."""

import json
from functools import partial

import pytest

from memhouse_models.transport import compact
from tests.support.client import refusal, statements, turn
from tests.support.commands import memhouse
from tests.support.histories import chatgpt_conversation, lines, slack_files, zipped


@pytest.fixture
def backfill(site):
    async def run(path, account, *options, **keys):
        keys = keys or {"api_key": account.key, "admin_key": account.admin_key}
        call = partial(memhouse, ingest_address=site.addresses["ingest"], **keys)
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
    assert statements(await account.knowledge("U3", "/slack/hiring")) == ["The offer is final."]
    assert await account.knowledge("U2", "/slack/hiring") == []

    await account.admin.erase(peer_key="U2")
    files["café/2024-01-01.json"][1]["text"] = "I keep wasps."
    _, again = await backfill(zipped(path, files), account)

    assert (again["stored"], again["stored_before"], again["differing"]) == (0, 7, 1)
    assert await site.count("ingest.scopes WHERE 'U2' = ANY (member_keys)") == 0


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


async def test_a_dry_run_sends_nothing_and_foretells_the_prompts(
    site, model, account, backfill, tmp_path
):
    chat = [
        {"role": ("user", "assistant")[n % 2], "content": "word " * 9 * n} for n in range(1, 41)
    ]
    (path := tmp_path / "chat.json").write_text(json.dumps(chat))

    _, foretold = await backfill(path, account, "--dry-run")
    assert await site.count("ingest.messages") == 0
    await backfill(path, account, "--peer", "orla", "--name", "Orla")
    await site.settle("ingest")

    prompts = [m["content"] for body in model.chats for m in body["messages"]]
    schemas = [compact(body["response_format"]["json_schema"]["schema"]) for body in model.chats]
    assert (foretold["messages"], foretold["model_calls"]) == (40, len(model.chats))
    assert foretold["input_tokens"] == pytest.approx(len("".join(prompts + schemas)) / 4, rel=0.05)


async def test_only_skip_stored_lets_a_request_id_have_another_body(idle_account):
    first = await idle_account.batch([turn("One", request_id="1")])
    changed = [turn("Two", request_id="2"), turn("Uno", request_id="1")]

    assert (await refusal(idle_account.batch(changed))).status == 409
    answer = await idle_account.call("POST", "ingest/batch", messages=changed, skip_stored=True)

    assert answer["message_ids"][1:] == first
    assert (answer["skipped_count"], answer["differing_positions"]) == (1, [1])
