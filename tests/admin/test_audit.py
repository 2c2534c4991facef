"""Verifying the audit chain finds the first entry that was tampered with."""

import pytest


@pytest.mark.parametrize(
    ("tampering", "broken_at"),
    [
        ("SELECT 1", None),
        ("UPDATE ledger.audit_entries SET actor = 'other' WHERE seq = 3", 3),
        ("UPDATE ledger.audit_entries SET detail = '{}' WHERE seq >= 5", 5),
        ("UPDATE ledger.audit_entries SET at = at + interval '1 microsecond' WHERE seq = 2", 2),
        ("DELETE FROM ledger.audit_entries WHERE seq = 4", 4),
        ("DELETE FROM ledger.audit_entries WHERE seq = 6", 6),
        ("UPDATE ledger.audit_heads SET hash = ''", 6),
        ("TRUNCATE ledger.audit_entries, ledger.audit_heads", 1),
    ],
)
async def test_tampering(site, idle_account, tampering, broken_at):
    await idle_account.say("First")
    await idle_account.say("Second")

    await site.pool.execute(tampering)

    [chain] = (await idle_account.admin.call("POST", "audit/verify"))["chains"]
    assert (chain["broken_at"], chain["entries"]) == (broken_at, (broken_at or 7) - 1)


async def test_the_operator_verifies_every_account(site, idle_account):
    other = await site.account()

    chains = (await site.operator.call("POST", "audit/verify"))["chains"]

    assert [chain["account_id"] for chain in chains] == [idle_account.id, other.id]
