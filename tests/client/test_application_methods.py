"""The methods beyond storing and searching: status, files, scopes, keys and a person's own data."""

import asyncio
import json

import pytest

from memhouse import AsyncClient, Client, errors
from tests.support.blocking import InThread
from tests.support.team import PASSWORD
from tests.support.waiting import eventually


@pytest.fixture
def connect(site):
    def connect(key, transport="rest", blocking=False, **defaults):
        address = site.url if transport == "rest" else site.addresses
        client = (Client if blocking else AsyncClient)(address, key, **defaults)
        client = InThread(client) if blocking else client
        site.stack.push_async_callback(client.close)
        return client

    return connect


async def listed(items):
    return [item async for item in items]


async def test_files_are_downloaded_by_each_kind_of_client(idle_account, connect):
    content = bytes(range(256)) * 9000  # several parts of a stream
    uploader = connect(idle_account.key, peer_key="a/b c")
    await uploader.add_document(b"First", key="a.txt")
    document_id = (await uploader.add_document(content, key="a.txt")).document_id
    await uploader.ingest("I keep bees.", session_id="s")

    document = await uploader.document(document_id)
    assert (document.status, [v.size for v in document.versions]) == ("pending", [len(content), 5])
    for kind in [(transport, blocking) for transport in ("rest", "grpc") for blocking in (0, 1)]:
        client = connect(idle_account.key, *kind)
        assert await client.is_ready()
        assert await client.download_document(document_id, peer_key="a/b c") == content
        with pytest.raises(errors.NotFound):
            await client.download_document(document_id, peer_key="bram")
        export = await connect(idle_account.admin_key, *kind).export_person("a/b c")
        assert "I keep bees." in [json.loads(line).get("content") for line in export.splitlines()]


async def test_lists_are_narrowed_and_a_document_is_read_again(account, connect):
    orla, admin = connect(account.key, peer_key="orla"), connect(account.admin_key)
    note = await orla.remember("Lock the shed.")
    upload = await orla.add_document(b"# Bees\n\nHum.\n\n# Goats\n\nBleat.\n", key="a.md")
    await orla.wait(upload)

    assert [entry.knowledge.id for entry in await listed(orla.timeline())] == [note.id]
    assert [each.id for each in await listed(orla.knowledge(contains="shed"))] == [note.id]
    assert await listed(orla.knowledge(contains="barn", as_of="2001-01-01")) == []
    *_, last = await listed(orla.chunks(upload.document_id))
    assert await listed(orla.chunks(upload.document_id, from_chunk_id=last.id)) == [last]
    assert await admin.reread_documents(preview=True) == 1
    assert (await orla.restore_document(upload.document_id)).status == "accepted"


async def test_an_application_manages_its_users(idle_account, connect):
    admin = connect(idle_account.admin_key, scope_path="/app")

    with pytest.raises(errors.InvalidArgument, match="peer_key is required"):
        await admin.create_key("phone")
    key = await admin.create_key("phone", peer_key="orla")
    assert key.api_key not in repr(key)
    phone = connect(key.api_key, scope_path="/app/home")
    said = await phone.ingest("Hello", session_id="s")
    assert (await phone.message_status(said.message_id)).status == "pending"
    assert await listed(phone.readable_scopes()) == ["/app/home"]
    for elsewhere in ({"peer_key": "bram"}, {"scope_path": "/other"}):
        with pytest.raises(errors.PermissionDenied):
            await phone.ingest("Hello", session_id="s", **elsewhere)

    assert (await admin.update_key(key.key_id, name="tablet")).pinned
    assert (await admin.rotate_key(key.key_id)).api_key != key.api_key
    await admin.revoke_key(key.key_id)
    assert [each.name for each in await listed(admin.api_keys()) if each.revoked_at] == ["tablet"]

    members = ["orla", "orlla"]
    assert await admin.set_scope_access("/app/home", private=True, member_keys=members) == ["orlla"]
    assert [each.scope_path for each in await listed(admin.scopes()) if each.private] == [
        "/app/home"
    ]
    await admin.update_peer("orla", name="Orla")
    assert ("orla", "Orla") in [
        (p.peer_key, p.name) for p in await listed(admin.peers(kind="person"))
    ]

    erased = await admin.erase(peer_key="orla")
    assert [each.id for each in await listed(admin.erasures())] == [erased.erasure_id]
    assert (await admin.erasure(erased.erasure_id)).receipt.counts.messages == 1


async def test_a_person_acts_on_their_own_data(team, connect):
    bees, agent = await team.bees(sensitivity="personal"), connect(team.agent.key)
    assert (await agent.statement(bees, peer_key="orla")).statement == "Orla keeps bees."
    with pytest.raises(errors.NotFound):
        await agent.statement(bees, peer_key="bram")

    who = {"account": team.agent.name, "peer_key": "orla"}
    orla = connect((await agent.sign_in(**who, password=PASSWORD)).token)
    assert (await orla.me()).person.name == "Orla"
    assert [each.id for each in await listed(orla.my_knowledge())] == [bees]
    assert (await orla.contest(bees, note="Wasps.")).state == "contested"
    assert (await orla.confirm(bees)).state == "active"
    await orla.give_consent(bees, "scope")
    assert (await orla.explain(bees)).consents == ["scope"]
    await orla.withdraw_consent(bees, "scope")
    assert (await orla.explain(bees)).consents == []
    assert (await orla.redact(bees)).state == "redacted"

    await orla.change_password(current_password=PASSWORD, password=PASSWORD + "!")
    orla = connect((await agent.sign_in(**who, password=PASSWORD + "!")).token)
    await orla.sign_out()

    async def is_signed_out():  # a token is cached for a moment
        (outcome,) = await asyncio.gather(orla.me(), return_exceptions=True)
        return isinstance(outcome, errors.Unauthenticated)

    assert await eventually(is_signed_out)
