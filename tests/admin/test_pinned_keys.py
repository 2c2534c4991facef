"""Removing a person revokes the keys that are pinned to them."""

import json

import pytest

from tests.support.client import refusal, refused_soon
from tests.support.team import first_person, new_person

MEMBER = ("/", "member")


@pytest.fixture
async def ada(site, idle_account):
    return await first_person(site, idle_account)


async def keys_of(admin, peer):
    return [key for key in (await admin.call("GET", "keys"))["keys"] if key["peer_key"] == peer]


async def test_removing_a_person_revokes_the_keys_pinned_to_them(site, ada):
    await new_person(ada, "orla")
    _, *pinned = [await ada.with_key(MEMBER, peer_key="orla", pinned=True) for _ in range(3)]
    earlier, *revoked = [key["id"] for key in await keys_of(ada, "orla")]
    await ada.call("DELETE", f"keys/{earlier}")
    relay = await ada.with_key(MEMBER, peer_key="orla")
    brams = await ada.with_key(MEMBER, peer_key="bram", pinned=True)

    assert await ada.call("DELETE", "people/orla") == {"revoked_key_count": 2}

    await new_person(ada, "orla")  # a new sign-in brings none of them back
    for key in pinned:
        assert (await refused_soon(key.knowledge)).status == 401
    assert await relay.knowledge() == await brams.knowledge("bram") == []
    audited = "SELECT resource_id::text FROM ledger.audit_entries WHERE action = 'key.revoked'"
    assert sorted(await site.rows(audited)) == [(key_id,) for key_id in (earlier, *revoked)]
    removal = "SELECT detail FROM ledger.audit_entries WHERE action = 'person.removed'"
    assert json.loads(await site.value(removal)) == {"revoked_keys": 2}


async def test_a_refused_removal_revokes_nothing(ada):
    await ada.with_key(MEMBER, peer_key="ada", pinned=True)

    assert (await refusal(ada.call("DELETE", "people/ada"))).status == 409

    assert [key["revoked_at"] for key in await keys_of(ada, "ada")] == [None]


async def test_the_last_admin_key_goes_too_since_an_admin_can_sign_in(ada):
    await new_person(ada, "orla")
    _, first_admin_key = (await ada.call("GET", "keys"))["keys"]
    await ada.with_key(("/", "admin"), peer_key="orla", pinned=True)
    await ada.call("DELETE", f"keys/{first_admin_key['id']}")

    assert await ada.call("DELETE", "people/orla") == {"revoked_key_count": 1}


async def test_a_refused_change_of_a_key_creates_no_peer(ada):
    key_id = (await ada.call("GET", "keys"))["keys"][0]["id"]
    change = {"peer_key": "orla", "grants": [{"scope_path": "team", "role": "member"}]}

    assert (await refusal(ada.call("PATCH", f"keys/{key_id}", **change))).status == 400

    assert "orla" not in [peer["peer_key"] for peer in (await ada.call("GET", "peers"))["peers"]]
