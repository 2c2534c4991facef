"""No erasure, removal or demotion leaves an Account without an admin."""

import asyncio
from itertools import combinations_with_replacement

import pytest

from tests.support.client import Refused, refusal
from tests.support.team import first_person, new_person
from tests.support.waiting import eventually

MEMBER = [{"scope_path": "/", "role": "member"}]
REMOVALS = {
    "erase": lambda admin, peer: admin.call("POST", "erasures", peer_key=peer),
    "delete": lambda admin, peer: admin.call("DELETE", f"people/{peer}"),
    "demote": lambda admin, peer: admin.call("PATCH", f"people/{peer}", grants=MEMBER),
}
KEY_REMOVALS = {
    "revoke": lambda admin, key_id: admin.call("DELETE", f"keys/{key_id}"),
    "demote": lambda admin, key_id: admin.call("PATCH", f"keys/{key_id}", grants=MEMBER),
}
WAITING = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


async def overlapping(site, *calls):
    """Start each call once those before it wait for a lock, and return their refusals' statuses.

    The audit chain's head is held meanwhile, so the first has made its checks but cannot commit.
    """

    async def status(call):
        try:
            await call
        except Refused as refused:
            return refused.status

    async def all_wait():
        return await site.count(WAITING) >= sum(not task.done() for task in tasks)

    tasks = []
    async with site.pool.acquire() as connection, connection.transaction():
        await connection.execute("SELECT FROM ledger.audit_heads FOR UPDATE")
        for call in calls:
            tasks.append(asyncio.create_task(status(call)))
            await eventually(all_wait)
    return await asyncio.gather(*tasks)


async def admin_key_id(account):
    keys = (await account.admin.call("GET", "keys"))["keys"]
    return next(key["id"] for key in keys if key["grants"][0]["role"] == "admin")


async def test_the_last_admin_who_can_sign_in_is_erased_only_with_a_successor(site, idle_account):
    ada = await first_person(site, idle_account)
    await new_person(ada, "bram", ("/", "admin"), ("/hr", "deny"))
    await new_person(ada, "cleo", ("/team", "admin"))

    for caller in (ada, idle_account.admin):
        for preview in (True, False):
            refused = await refusal(
                caller.call("POST", "erasures", peer_key="ada", preview=preview)
            )
            assert (refused.status, refused.field) == (409, "peer_key")
            assert "last admin who can sign in" in refused.error
    assert not await site.count("governance.erasures")

    assert await ada.call("POST", "erasures", message_id=await ada.say("Hello"))
    assert await REMOVALS["erase"](ada, "cleo")
    dana = await new_person(ada, "dana", ("/", "admin"))
    assert await REMOVALS["erase"](ada, "ada")
    # No lane is worked, so Ada's sign-in has yet to be purged. It must not count.
    assert (await refusal(REMOVALS["erase"](dana, "dana"))).status == 409


@pytest.mark.parametrize(
    ("first", "second"),
    [*combinations_with_replacement(REMOVALS, 2), ("delete", "erase"), ("demote", "erase")],
)
async def test_of_two_admins_who_remove_each_other_one_stays(site, idle_account, first, second):
    ada = await first_person(site, idle_account)
    bram = await new_person(ada, "bram", ("/", "admin"))

    statuses = await overlapping(site, REMOVALS[first](ada, "bram"), REMOVALS[second](bram, "ada"))

    assert statuses == [None, 409]
    assert await site.count("admin.people JOIN ingest.peers USING (id) WHERE key = 'ada'")


async def test_the_person_who_has_the_last_admin_key_is_not_erased(idle_account):
    orla = await idle_account.with_key(("/", "admin"), peer_key="orla", pinned=True)
    await KEY_REMOVALS["revoke"](orla, await admin_key_id(idle_account))

    assert "last admin key" in (await refusal(REMOVALS["erase"](orla, "orla"))).error

    grants = [{"scope_path": "/", "role": "admin"}]
    await orla.call("POST", "keys", name="without a Peer", grants=grants)
    assert await REMOVALS["erase"](orla, "orla")


@pytest.mark.parametrize("removal", KEY_REMOVALS)
async def test_an_erasure_and_a_change_of_keys_leave_one_admin_key(site, idle_account, removal):
    orla = await idle_account.with_key(("/", "admin"), peer_key="orla", pinned=True)
    key_id, admin = await admin_key_id(idle_account), idle_account.admin

    statuses = await overlapping(
        site, REMOVALS["erase"](orla, "orla"), KEY_REMOVALS[removal](admin, key_id)
    )

    assert statuses == [None, 409]
