"""A person's upload is theirs alone, unless it asks to be shared."""

import json

import pytest

from memhouse_extraction.document_subjects import PeerDirectory
from tests.document.test_upload import content_of, stored_files
from tests.support.client import refusal, statements, turn

LEASE = "The lease ends in March."


@pytest.fixture(autouse=True)
def script(model):
    model.claims(LEASE, LEASE)


async def added(account, content, peer, **fields):
    return await account.document(await account.upload(content, peer_key=peer, **fields), peer)


async def listed(account, peer):
    return [each["id"] for each in await account.documents(peer_key=peer)]


async def test_only_its_uploader_finds_it_even_in_a_shared_scope(site, account):
    await account.say("Hello", "bram")
    own = await added(account, LEASE, "orla")
    await site.settle()

    assert (own["shared"], own["key"], statements(own["knowledge"])) == (
        False,
        "notes.txt",
        [LEASE],
    )
    assert sorted(each["type"] for each in await account.search("lease")) == ["chunk", "knowledge"]
    assert await listed(account, "orla") == [own["document_id"]]
    assert await content_of(account, own, peer_key="orla") == LEASE.encode()
    for other in ("bram", "stranger", None):
        assert await account.search("lease", other) == []
        assert (await account.knowledge(other), await listed(account, other)) == ([], [])
        assert (await refusal(content_of(account, own, peer_key=other or ""))).status == 404


async def test_a_relay_follows_its_status_and_reads_none_of_it(account):
    own = await added(account, LEASE, "orla")

    status = await account.document(own)

    assert status["status"] == "completed"
    assert (status["key"], status["versions"], status["knowledge"]) == (None, [], [])
    assert (await refusal(account.document(own, "bram"))).status == 404


async def test_to_another_person_it_is_as_one_that_does_not_exist(team):
    own = await team.orla.add(LEASE)
    pinned = await team.agent.with_key(("/", "member"), peer_key="finn", pinned=True)
    path, unknown = (f"documents/{own[name]}" for name in ("document_id", "version_id"))

    for other in (team.bram, team.cleo, pinned):
        for verb, rest in (("GET", ""), ("GET", "/content"), ("DELETE", "")):
            refused = await refusal(other.request(verb, path + rest))
            assert (refused.status, refused) == (
                404,
                await refusal(other.request(verb, unknown + rest)),
            )
    assert await team.orla.found("lease") == [LEASE, LEASE]

    await team.orla.request("DELETE", path)
    assert await team.orla.found("lease") == []


async def test_it_is_every_readers_when_it_asks_to_be(account):
    shared = await added(account, LEASE, "orla", shared="true", scope_path="/board")

    assert shared["shared"]
    assert await account.found("lease", "bram", scope_path="/board") == [LEASE, LEASE]
    assert await content_of(account, shared, peer_key="bram") == LEASE.encode()


async def test_the_model_is_told_of_no_other_peer(site, account, model):
    await account.batch([turn("Hi"), turn("Hi", "u-417", peer_name="Bram Zielinski")])
    await site.settle()
    model.chats.clear()

    await added(account, "Orla shares the flat with Bram.", "orla")
    (own,) = model.payloads
    await added(account, "Orla shares the flat with Bram.", "orla", shared="true")

    assert own["anchors"][0]["subjects"] == ["orla"]
    assert not [word for word in ("u-417", "Zielinski") if word in json.dumps(model.payloads)]
    assert model.payloads[-1]["anchors"][0]["subjects"] == ["orla", "Bram"]


async def test_a_shared_document_reads_and_offers_only_whom_it_clearly_names(
    site, idle_account, model, monkeypatch
):
    names = ["Will Okafor", "Tom Reyes", "José Núñez", "Dr. Ada Smith", "王小明", "Cato Lind"]
    names += ["Maria Garcia", *(f"Maria N{n}" for n in range(30))]
    names += [f"M{n} Garcia" for n in range(30)]
    await idle_account.batch([turn("Hi", f"u-{n}", peer_name=name) for n, name in enumerate(names)])
    await site.pool.execute("DELETE FROM ledger.outbox")
    read, build = [], PeerDirectory.__init__
    monkeypatch.setattr(
        PeerDirectory,
        "__init__",
        lambda self, rows, *rest: build(self, rows, *rest) or read.extend(rows),
    )
    said = "Maria Garcia leads the depot."
    model.claims(said, said, subject="Maria Garcia", target="peer")
    text = f"{said} Maria will ask Tom Baker, José's team and Dr. Smith. 请问王小明在吗。"
    await site.start()

    await idle_account.add(text, peer_key="u-5", shared="true")

    (offered,) = [each["anchors"][0]["subjects"] for each in model.payloads if "anchors" in each]
    assert offered == ["Maria Garcia", "José", "Dr. Smith", "王小明"]
    assert [each["subject_key"] for each in await idle_account.knowledge("u-6")] == ["u-6"]
    assert len(read) < 15


async def test_two_peoples_documents_with_one_key_are_separate(account):
    orlas, brams = [await account.upload(LEASE, peer_key=peer) for peer in ("orla", "bram")]
    assert brams["status"] == "accepted"
    await account.document(brams)

    newer = await added(account, "The lease is void.", "orla")

    assert orlas["document_id"] == newer["document_id"] != brams["document_id"]
    assert await account.found("lease") == ["The lease is void."]
    assert await account.found("lease", "bram") == [LEASE, LEASE]
    status = await account.document(brams, "bram")
    assert [version["number"] for version in status["versions"]] == [1]
    assert [each["corroboration"] for each in status["knowledge"]] == [1]


@pytest.mark.parametrize("erased", ["document", "person"])
async def test_erasing_one_of_them_leaves_the_other_and_bars_nobody_else(site, account, erased):
    orlas, brams = [await added(account, LEASE, peer) for peer in ("orla", "bram")]
    named = {"document": {"document_id": orlas["document_id"]}, "person": {"peer_key": "orla"}}

    await account.admin.erase(**named[erased])

    assert (await account.found("lease"), await listed(account, "orla")) == ([], [])
    assert await account.found("lease", "bram") == [LEASE, LEASE]
    assert await content_of(account, brams, peer_key="bram") == LEASE.encode()
    # A connector's upload is a backfill, which never brings back what was erased.
    others = ({"peer_key": "cleo"}, {})
    later = [await account.upload(LEASE, priority="backfill", **fields) for fields in others]
    assert [each["status"] for each in later] == ["accepted", "accepted"]
    for document in (brams, *later):
        await account.admin.erase(document_id=document["document_id"])
    assert stored_files(site) == []
