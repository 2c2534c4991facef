"""Verifying the audit chain finds the first entry that was tampered with."""

from uuid import UUID

import asyncpg
import pytest

from memhouse_admin.verification import audit_check
from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.sql import Statement
from tests.support.client import refusal

# Entries 3 and 4 are in one batch, and the others have rows.
BATCH = "UPDATE ledger.audit_batches SET "
SWAP = """
    UPDATE ledger.audit_rows SET seq = -seq WHERE seq IN (5, 6);
    UPDATE ledger.audit_rows SET seq = 11 + seq WHERE seq < 0
"""
HIDE_ACCEPTANCE = r"""
    WITH moved AS (DELETE FROM ledger.audit_rows WHERE seq = 5 RETURNING *)
    INSERT INTO ledger.audit_batches
    SELECT account_id, 4, at, '{1}', hash,
           concat_ws(E'\n', actor, action, resource_id, scope_id, detail)
    FROM moved
"""
CUT = """
    DELETE FROM ledger.audit_rows WHERE seq > 4;
    UPDATE ledger.audit_heads
    SET (seq, hash) = (SELECT seq, hash FROM ledger.audit_entries WHERE seq = 4)
"""


@pytest.fixture
async def idle_account(site):
    """It shares no scope, so its chain starts with the four entries of its creation."""
    await site.start(lanes=())
    return await site.account(shared=())


async def verify_chain(account, *heads):
    [chain] = (await account.admin.call("POST", "audit/verify", heads=heads))["chains"]
    return chain


@pytest.mark.parametrize(
    ("tampering", "broken_entry"),
    [
        ("SELECT 1", None),
        ("UPDATE ledger.audit_rows SET actor = 'other' WHERE seq = 5", 5),
        (BATCH + r"bodies = regexp_replace(bodies, '\x1e', E'\x1eother')", 4),
        (BATCH + "bodies = 'nonsense', hashes = ''", 3),
        ("UPDATE ledger.audit_rows SET detail = '{}' WHERE seq >= 5", 5),
        (BATCH + "at = at + interval '1 microsecond'", 3),
        (BATCH + "offsets = offsets[:1]", 4),
        (BATCH + "offsets = '{3, 2}'", 3),
        (BATCH + "offsets = '{2, 3, 6}'", 7),
        (HIDE_ACCEPTANCE, 5),
        ("DELETE FROM ledger.audit_rows WHERE seq = 6", 6),
        (SWAP, 5),
        ("UPDATE ledger.audit_heads SET hash = ''", 6),
        ("TRUNCATE ledger.audit_rows, ledger.audit_batches, ledger.audit_heads", 1),
    ],
)
async def test_tampering(site, idle_account, tampering, broken_entry):
    await idle_account.say("First")
    await idle_account.say("Second")

    await site.pool.execute(tampering)

    chain = await verify_chain(idle_account)
    assert (chain["broken_entry"], chain["entry_count"]) == (broken_entry, (broken_entry or 7) - 1)


async def test_batched_entries_read_back_as_they_were_given(site, idle_account, monkeypatch):
    monkeypatch.setattr(audit_check, "PAGE_SIZE", 7)
    actors = ["run:1", 'it\'s \\ "$1", {ü}', "NULL"]
    given = [
        AuditEntry(
            actors[n % 3], "any", UUID(int=n // 10), UUID(int=1) if n % 2 else None, {"n": n}
        )
        for n in range(100)
    ]
    async with site.store("admin").unit_of_work(UUID(idle_account.id)) as uow:
        for entry in given:
            uow.audit(entry._replace(feed=entry.scope_id and ChangeFeed.KNOWLEDGE))
        await uow.commit()

    assert await site.rows("""
        SELECT actor, action, resource_id, scope_id, detail::text FROM ledger.audit_entries
        WHERE seq > 4 ORDER BY seq
    """) == [(*entry[:4], entry.detail_json()) for entry in given]
    assert await site.count("ledger.audit_rows WHERE feed IS NOT NULL") == 10
    assert await site.count("ledger.audit_rows WHERE seq > 4") == 11
    chain = await verify_chain(idle_account)
    assert (chain["broken_entry"], chain["entry_count"]) == (None, 104)


async def test_the_operator_verifies_every_account(site, idle_account):
    other = await site.account()

    chains = (await site.operator.call("POST", "audit/verify"))["chains"]

    assert [chain["account_id"] for chain in chains] == [idle_account.id, other.id]


async def test_an_earlier_head_shows_a_cut_tail_even_after_the_chain_has_grown(site, idle_account):
    await idle_account.say("First")
    await idle_account.say("Second")
    head = (await verify_chain(idle_account))["head"]
    await idle_account.say("Third")
    assert (await verify_chain(idle_account, head))["broken_entry"] is None

    await site.pool.execute(CUT)

    assert (await verify_chain(idle_account))["broken_entry"] is None
    assert (await verify_chain(idle_account, head))["broken_entry"] == 5
    for _ in range(3):
        await idle_account.say("Again")
    assert (await verify_chain(idle_account, head))["broken_entry"] == 6


async def test_a_head_that_cannot_be_checked_is_refused(site, idle_account):
    foreign = (await verify_chain(await site.account()))["head"]

    for head in ("abc", foreign):
        assert (await refusal(verify_chain(idle_account, head))).status == 400


async def test_no_service_can_do_more_than_append(site, idle_account):
    for store in map(site.store, GRPC_SERVICES):
        for table in ("ledger.audit_rows", "ledger.audit_batches", "ledger.audit_heads"):
            for statement in (
                f"INSERT INTO {table} DEFAULT VALUES",
                f"UPDATE {table} SET seq = 0",
                f"DELETE FROM {table}",
                f"TRUNCATE {table}",
            ):
                with pytest.raises(asyncpg.InsufficientPrivilegeError, match=r"denied|security"):
                    await execute_as(store, UUID(idle_account.id), statement)


async def execute_as(store, account_id, statement):
    async with store.unit_of_work(account_id) as uow:
        await uow.execute(Statement(statement))
