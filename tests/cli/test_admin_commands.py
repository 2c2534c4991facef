"""Verifying contents, removing a person and reading a receipt, from a terminal."""

import json
from functools import partial

import pytest

from tests.support.commands import memhouse
from tests.support.team import first_person, new_person


@pytest.fixture
async def ada(site, account):
    return await first_person(site, account)


@pytest.fixture
def run(site, ada, tmp_path):
    addresses = {f"{name}_address": address for name, address in site.addresses.items()}
    return partial(memhouse, data_dir=tmp_path, token=ada.key, **addresses)


async def test_audit_verify_names_what_is_altered_and_fails(site, account, run):
    message_id = await account.say("Hello")
    sound = await run("audit", "verify")
    await site.pool.execute("UPDATE ingest.messages SET content = 'Goodbye'")

    altered, as_json = await run("audit", "verify"), await run("audit", "verify", "--json")

    assert (sound.code, altered.code, as_json.code) == (0, 1, 1)
    assert "messages 1, versions 0" in sound.out
    assert f"message {message_id} differs from what the chain accepted" in altered.out
    assert "does not match its audit chain. Faults: 1." in altered.err
    assert json.loads(as_json.out)["chains"][0]["contents"]["faults"][0]["id"] == message_id


async def test_a_removal_counts_its_keys_and_the_last_admin_is_not_erased(ada, run):
    await new_person(ada, "orla", ("/", "admin"))
    await ada.with_key(("/", "member"), peer_key="orla", pinned=True)

    removed = await run("person", "delete", "orla")
    refused = await run("erase", "person", "ada", "--preview")

    assert removed.out.endswith("are now revoked: 1\n")
    assert (refused.code, "last admin who can sign in" in refused.err) == (1, True)


async def test_a_receipts_words_are_audited_once_and_a_private_scope_is_marked(site, account, run):
    await account.admin.call(
        "PUT", "scopes/access", scope_path="/hr", private=True, member_keys=["bram"]
    )
    await account.say("Orla is late.", "bram")
    await account.say("Orla is leaving.", "bram", scope_path="/hr")
    await account.say("Hello", session_id="own")
    erasure_id = (await account.admin.call("POST", "erasures", peer_key="orla"))["erasure_id"]

    shown = (await run("erasure", "show", erasure_id, "--words")).out

    assert [w in shown for w in ("is late", "(private)", "leaving", "/hr")] == [1, 1, 0, 0]
    assert await site.count("ledger.audit_entries WHERE action = 'erasure.words_shown'") == 1
