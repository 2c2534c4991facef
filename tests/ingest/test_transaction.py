"""What an accepted message commits, and that it commits all of it or none."""

import asyncio
import hashlib
import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from memhouse_ingest import accept_messages, turn_context
from memhouse_jobs import runs
from memhouse_store.sql import Statement
from tests.support.client import Refused, refusal, turn


async def snapshot(site):
    counts = {table: await site.count(table) for table in await site.tables()}
    for table in ("ledger.runs", "ledger.outbox"):  # the schedule may add a run at any time
        counts[table] = await site.count(f"{table} WHERE lane IN ('ingest', 'projection')")
    return counts | {"head": await site.rows("SELECT * FROM ledger.audit_heads")}


async def test_a_message_commits_with_its_audit_entry_runs_and_jobs(site, idle_account, model):
    answer = await idle_account.ingest("I keep bees.")

    assert answer == {"message_id": answer["message_id"], "status": "accepted", "warnings": []}
    assert await site.rows("""
        SELECT kind, o.lane, plan FROM ledger.runs r JOIN ledger.outbox o ON o.run_id = r.id
        WHERE scope_id IS NOT NULL ORDER BY kind
    """) == [("extraction", "ingest", "current-v1"), ("refresh", "projection", "current-v1")]
    [(salt, detail)] = await site.rows("""
        SELECT salt, detail FROM ingest.messages m JOIN ledger.audit_entries ON resource_id = m.id
    """)
    assert json.loads(detail)["content_hash"] == hashlib.sha256(salt + b"I keep bees.").hexdigest()
    assert model.chats == model.embeddings == []


@pytest.mark.parametrize(
    ("table", "when"),
    [
        ("ingest.peers", "true"),
        ("ingest.scopes", "true"),
        ("ingest.sessions", "true"),
        ("ingest.participants", "true"),
        ("ingest.messages", "true"),
        ("ledger.runs", "NEW.kind = 'extraction'"),
        ("ledger.runs", "NEW.kind = 'refresh'"),
        ("ledger.outbox", "NEW.lane = 'ingest'"),
        ("ledger.outbox", "NEW.lane = 'projection'"),
        ("ledger.audit_rows", "true"),
    ],
)
async def test_a_failure_at_any_step_leaves_nothing(site, idle_account, table, when):
    before = await snapshot(site)
    await site.break_writes(table, when)

    refused = await refusal(idle_account.say("I keep bees."))

    assert (refused.status, refused.code) == (500, "internal")
    assert "injected" not in refused.error
    assert await snapshot(site) == before


async def test_a_burst_shares_one_refresh_for_each_scope(site, idle_account):
    await idle_account.batch([turn(f"Note {n}", scope_path=f"/team/{n % 2}") for n in range(20)])

    assert await site.count("ledger.outbox WHERE lane = 'ingest'") == 20
    assert await site.count("ledger.outbox WHERE lane = 'projection'") == 2


def test_a_refresh_is_keyed_by_scope_and_ten_second_bucket():
    scope, start = uuid4(), datetime(2026, 3, 1, 9, 0, 0, tzinfo=UTC)

    def key(seconds, scope=scope):
        return runs.refresh(
            scope, runs.MaintenancePlan.CURRENT, start + timedelta(seconds=seconds)
        ).id

    assert key(0) == key(9.99)
    assert len({key(-0.01), key(0), key(10), key(0, uuid4())}) == 4


async def test_a_batch_keeps_its_order(site, idle_account):
    ids = await idle_account.batch([turn(f"Note {n}") for n in range(200)])

    stored = await site.rows("SELECT id::text, content FROM ingest.messages ORDER BY id")
    assert stored == [(message_id, f"Note {n}") for n, message_id in enumerate(ids)]


async def test_a_batch_with_one_bad_message_stores_none(site, idle_account):
    refused = await refusal(idle_account.batch([turn("Fine"), turn("Bad", occurred_at="noon")]))

    assert (refused.status, refused.field) == (400, "messages[1].occurred_at")
    assert await site.count("ingest.messages") == 0


async def test_waiting_requests_share_a_commit_in_which_a_bad_one_fails_alone(site, idle_account):
    await site.break_writes("ingest.messages", "NEW.content = 'Note 7'")
    sending = [idle_account.say(f"Note {n}") for n in range(60)]

    answers = await asyncio.gather(*sending, return_exceptions=True)

    assert [n for n, answer in enumerate(answers) if isinstance(answer, Refused)] == [7]
    assert await site.count("ingest.messages") == 59
    assert await site.value("SELECT count(DISTINCT xmin::text) FROM ingest.messages") < 59
    [chain] = (await idle_account.admin.call("POST", "audit/verify"))["chains"]
    assert chain["broken_entry"] is None


async def test_an_accept_takes_two_round_trips_whatever_it_creates(idle_account, monkeypatch):
    turns = [
        turn("Hello", f"user-{n}", scope_path=f"/users/{n}", request_id=f"{n}") for n in range(20)
    ]
    execute, sent = Statement.execute, []

    def counting(statement, connection, parameters):
        if asyncio.current_task().get_coro().__qualname__ == "GroupCommit._commit":
            sent.append(statement)
        return execute(statement, connection, parameters)

    monkeypatch.setattr(Statement, "execute", counting)
    await idle_account.batch(turns)

    assert sent == [turn_context.READ_CONTEXT, accept_messages.ACCEPT_MESSAGES]


async def test_what_changes_between_the_read_and_the_write_is_read_again(
    site, idle_account, monkeypatch
):
    """Another person claims the session that the first turn was about to claim."""
    await idle_account.batch([turn("Be brief.", None, role="system", session_id="s")])

    async def overtaken(*arguments):
        context = await turn_context.read_context(*arguments)
        monkeypatch.undo()
        await idle_account.say("Second", "cato", session_id="s")
        return context

    monkeypatch.setattr(accept_messages, "read_context", overtaken)
    await idle_account.say("First", "orla", session_id="s")

    assert await site.rows("""
        SELECT content, owner_key FROM ingest.messages m JOIN ingest.sessions s ON s.id = session_id
        ORDER BY 1
    """) == [("Be brief.", "cato"), ("First", "orla"), ("Second", "cato")]
