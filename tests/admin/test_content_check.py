"""Verifying the audit chain also checks what is stored against what the chain accepted."""

import asyncio
from pathlib import Path
from uuid import UUID

import asyncpg
import pytest

from memhouse_admin.verification import content_check
from memhouse_store.sql import Query, Statement
from tests.support.archives import imported
from tests.support.client import turn

LOWEST, HIGHEST = str(UUID(int=0)), str(UUID(int=2**128 - 1))
TABLES = {"message": "ingest.messages", "version": "ingest.versions"}
COPY = """
    CREATE TEMPORARY TABLE copy ON COMMIT DROP AS SELECT * FROM {table} WHERE id = '{id}';
    UPDATE copy SET {change};
    INSERT INTO {table} TABLE copy
"""
ADD_TO_RECEIPT = """
    INSERT INTO governance.receipt_items (account_id, erasure_id, id, type, erased)
    VALUES ($1, $2, $3, 'message', true)
"""


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(content_check, "PAGE_SIZE", 2)


@pytest.fixture
async def stored(idle_account):
    """The ids of the last of three messages, and of the last of three versions."""
    for n in range(3):
        message_id = await idle_account.say(f"Grüße \\x41 🐝 {n}")
        uploaded = await idle_account.upload(f"Draft {n}", peer_key="orla")
    return {"message": message_id, "version": uploaded["version_id"]}


async def check_contents(account):
    [chain] = (await account.admin.call("POST", "audit/verify"))["chains"]
    assert chain["broken_entry"] is None
    return chain["contents"]


async def faults(account):
    return [(f["type"], f["id"], f["reason"]) for f in (await check_contents(account))["faults"]]


async def erase(account, **named):
    return (await account.admin.call("POST", "erasures", **named))["erasure_id"]


async def test_what_was_accepted_or_erased_has_no_fault(idle_account, stored):
    internal = await idle_account.with_key(("/", "member"))
    await internal.say("Welcome", "helper", role="assistant")
    await internal.upload("A version without an uploader", "other.txt")
    sound = {"fault_count": 0, "faults": []}
    assert await check_contents(idle_account) == sound | {"message_count": 4, "version_count": 4}

    await erase(idle_account, peer_key="orla")

    assert await check_contents(idle_account) == sound | {"message_count": 0, "version_count": 1}


async def test_an_account_from_the_first_archive_format_has_no_fault(site):
    await site.start(lanes=())
    archive = (Path(__file__).parents[1] / "portability" / "version-1.zip").read_bytes()

    contents = await check_contents(await imported(site, archive))

    assert contents["faults"] == []
    assert contents["message_count"] == await site.count("ingest.messages") > 0


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("message", "content = content || '.'"),
        ("message", "salt = ''"),
        ("message", "speaker_id = NULL"),
        ("message", "scope_id = gen_random_uuid()"),
        (
            "version",
            "(blob_id, hash) = (SELECT blob_id, hash FROM ingest.versions WHERE number = 1)",
        ),
        ("version", "uploader_id = gen_random_uuid()"),
        ("version", "scope_id = gen_random_uuid()"),
    ],
)
async def test_an_altered_observation_is_named(site, idle_account, stored, kind, change):
    await site.pool.execute(f"UPDATE {TABLES[kind]} SET {change} WHERE id = $1", stored[kind])

    assert await faults(idle_account) == [(kind, stored[kind], "altered")]


async def test_a_second_entry_does_not_make_altered_content_pass(site, idle_account, stored):
    await site.pool.execute(f"""
        SET LOCAL memhouse.account = '{idle_account.id}';
        UPDATE ingest.messages SET content = 'Other' WHERE id = '{stored["message"]}';
        SELECT ledger.append_audit('{{other}}', '{{message.accepted}}', ARRAY[id], ARRAY[scope_id],
            ARRAY[json_build_object('speaker_peer_id', speaker_id,
                                    'content_hash', encode(sha256(salt || 'Other'), 'hex'))::text],
            '{{sources}}')
        FROM ingest.messages WHERE content = 'Other'
    """)

    assert await faults(idle_account) == [("message", stored["message"], "altered")]


async def test_an_observation_that_was_never_accepted_is_named(site, idle_account, stored):
    for kind, change in (
        ("message", f"id = '{LOWEST}'"),
        ("version", f"id = '{HIGHEST}', number = 9"),
    ):
        await site.pool.execute(COPY.format(table=TABLES[kind], id=stored[kind], change=change))

    assert await faults(idle_account) == [
        ("message", LOWEST, "never_accepted"),
        ("version", HIGHEST, "never_accepted"),
    ]


async def test_an_observation_that_is_gone_without_a_receipt_is_named(site, idle_account, stored):
    for kind, table in TABLES.items():
        await site.pool.execute(f"DELETE FROM {table} WHERE id = $1", stored[kind])

    assert await faults(idle_account) == [(kind, stored[kind], "missing") for kind in TABLES]


async def test_a_receipt_that_the_chain_does_not_bear_out_hides_nothing(site, idle_account, stored):
    erasure_id = await erase(idle_account, message_id=await idle_account.say("Oops"))
    await site.pool.execute("DELETE FROM ingest.messages WHERE id = $1", stored["message"])

    await site.pool.execute(ADD_TO_RECEIPT, idle_account.id, HIGHEST, stored["message"])
    assert await faults(idle_account) == [("message", stored["message"], "missing")]
    await site.pool.execute(ADD_TO_RECEIPT, idle_account.id, erasure_id, stored["message"])
    assert await faults(idle_account) == [("erasure", erasure_id, "altered")]


async def test_an_erased_message_that_has_come_back_is_named(site, idle_account, stored):
    await site.pool.execute("CREATE TABLE backup AS TABLE ingest.messages")
    await erase(idle_account, message_id=stored["message"])

    await site.pool.execute("INSERT INTO ingest.messages TABLE backup ON CONFLICT DO NOTHING")

    assert await faults(idle_account) == [("message", stored["message"], "not_erased")]


async def test_every_fault_is_counted_and_only_in_its_own_account(site, idle_account):
    other = await site.account()
    await other.say("Hello")
    ids = await idle_account.batch([turn(f"Message {n}") for n in range(105)])
    await site.pool.execute("UPDATE ingest.messages SET content = '' WHERE id = ANY ($1)", ids)

    chains = (await site.operator.call("POST", "audit/verify"))["chains"]

    altered, sound = (chain["contents"] for chain in chains)
    assert (altered["fault_count"], sound["fault_count"], sound["message_count"]) == (105, 0, 1)
    assert [fault["id"] for fault in altered["faults"]] == sorted(ids)[:100]


async def test_accepts_and_erasures_during_a_check_raise_no_false_alarm(idle_account):
    ids = await idle_account.batch([turn(f"Message {n}") for n in range(20)])

    async def churn():
        for message_id in ids:
            await idle_account.say("Another")
            uploaded = await idle_account.upload(message_id, f"{message_id}.txt")
            await erase(idle_account, message_id=message_id)
            await erase(idle_account, document_id=uploaded["document_id"])

    async with asyncio.TaskGroup() as tasks:
        churning = tasks.create_task(churn())
        while not churning.done():
            assert await faults(idle_account) == []


async def test_the_admin_service_can_read_no_text_or_salt(site, idle_account, stored):
    for relation in ("ingest.messages", "ingest.versions", "ingest.published_messages"):
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            async with site.store("admin").unit_of_work(UUID(idle_account.id)) as uow:
                await uow.execute(Statement(f"SELECT * FROM {relation}"))
    for view in ("ingest.audited_messages", "ingest.audited_versions"):
        async with site.store("admin").unit_of_work(UUID(idle_account.id)) as uow:
            sql = f"SELECT json_object_keys(to_json(v)) FROM (TABLE {view} LIMIT 1) v"
            columns = await uow.rows(Query(str, sql))
        assert columns == ["id", "type", "fault"]
