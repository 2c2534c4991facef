"""Accounts, keys and roles."""

from dataclasses import replace

from tests.support.client import refusal


async def test_only_the_operator_makes_an_account_and_names_are_unique(site, idle_account):
    await site.operator.call("POST", "accounts", name="north")

    assert (await refusal(site.operator.call("POST", "accounts", name="north"))).status == 409
    assert (await refusal(idle_account.admin.call("POST", "accounts", name="south"))).status == 403
    assert (await refusal(site.operator.search("anything"))).status == 403


async def test_a_creation_that_failed_can_be_repeated(site, idle_account):
    await site.break_writes("admin.credentials")
    await refusal(site.operator.call("POST", "accounts", name="north"))
    await site.mend_writes()

    assert (await site.operator.call("POST", "accounts", name="north"))["api_key"]


async def test_a_key_is_stored_only_as_a_hash(site, idle_account):
    listed = await idle_account.admin.call("GET", "keys")

    assert [key["name"] for key in listed["keys"]] == ["member", "admin"]
    assert idle_account.key not in str(listed) + str(await site.rows("TABLE admin.credentials"))


async def test_a_wrong_key_is_refused(idle_account):
    for key in ("mh_wrong", "wrong", "a.b.c", "", "schlüssel", idle_account.key[:-1]):
        assert (await refusal(replace(idle_account, key=key).say("Hello"))).status == 401


async def test_the_last_admin_key_cannot_be_revoked(idle_account):
    path = f"keys/{(await idle_account.admin.call('GET', 'keys'))['keys'][1]['id']}"
    await idle_account.with_key(("/", "admin"), ("/board", "deny"))
    assert (await refusal(idle_account.admin.call("DELETE", path))).status == 409

    await idle_account.with_key(("/", "admin"))
    assert await idle_account.admin.call("DELETE", path) == {}


async def test_only_an_admin_of_the_whole_account_administers_it(idle_account):
    for grants in (
        [("/", "reader")],
        [("/", "curator")],
        [("/team", "admin")],
        [("/", "admin"), ("/board", "deny")],
    ):
        caller = await idle_account.with_key(*grants)
        assert (await refusal(caller.call("GET", "keys"))).status == 403
