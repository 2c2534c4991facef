"""The files in a ZIP file or an email are documents, which follow their container through life."""

from memhouse_document.containers.unpacker import Unpacker
from tests.document.test_upload import content_of, stored_files
from tests.support.archives import exported, imported
from tests.support.client import refusal, statements
from tests.support.containers import email, outlook, zipped
from tests.support.deployment import deployment_on
from tests.support.waiting import eventually

LEASE, RENT, PETS = "The lease ends in March.", "The rent is 900 euros.", "Pets are allowed."


def outcomes(status):
    return {each["key"]: each["status"] or each["skipped"] for each in status["members"]}


def member(status, ending):
    return next(each for each in status["members"] if (each["key"] or "").endswith(ending))


async def added(account, *files, **fields):
    uploaded = await account.upload(zipped(*files), "a.zip", peer_key="orla", **fields)
    return await account.document(uploaded, "orla")


async def keys(account, peer="orla", **fields):
    return sorted(each["key"] for each in await account.documents(peer_key=peer, **fields))


async def test_members_inherit_and_follow_each_version(site, account, model):
    for text in (LEASE, RENT, PETS):
        model.claims(text, text)
    mail = ("mail.eml", email("Rent", ("rent.txt", RENT.encode())).as_bytes())
    first_files = [("lease.txt", LEASE), mail, ("bad.pdf", "%PDF-1.4"), ("tool.exe", b"MZ\0\0")]

    first = await added(account, *first_files, tags="flat", occurred_at="2020-01-02T00:00:00Z")

    assert (first["status"], outcomes(first)) == (
        "completed",
        {
            "a.zip/lease.txt": "completed",
            "a.zip/mail.eml": "completed",
            "a.zip/mail.eml/rent.txt": "completed",
            "a.zip/bad.pdf": "terminal",
            "a.zip/tool.exe": "unsupported",
        },
    )
    assert statements(await account.knowledge()) == [LEASE, RENT]
    assert (await keys(account, "bram"), await account.search("rent", "bram")) == ([], [])
    assert (await account.document(first))["members"] == []  # to a relay, which may not read it
    assert await site.count("ingest.versions WHERE occurred_at < '2021-01-01'") == 5
    rent = await account.document(member(first, "rent.txt"), "orla")
    assert (rent["tags"], rent["versions"][0]["uploader_peer_key"]) == (["flat"], "orla")
    assert rent["container_id"] == member(first, "mail.eml")["document_id"]
    taken = account.upload("Mine", key="a.zip/lease.txt", peer_key="orla")
    assert (await refusal(taken)).status == 409

    await account.upload(
        await content_of(account, first, peer_key="orla"), "a.zip", peer_key="orla", tags="home"
    )
    assert {tuple(each["tags"]) for each in await account.documents(peer_key="orla")} == {("home",)}

    second = await added(account, ("lease.txt", LEASE), ("pets.txt", PETS))
    assert await keys(account) == ["a.zip", "a.zip/lease.txt", "a.zip/pets.txt"]
    assert statements(await account.knowledge()) == [PETS, LEASE]
    assert len((await account.document(member(second, "lease.txt"), "orla"))["versions"]) == 1

    await account.call("DELETE", f"documents/{first['document_id']}")
    assert (await keys(account), await account.knowledge()) == ([], [])

    restore = f"documents/{first['document_id']}/restore"
    restored = await account.call("POST", restore, version=2, peer_key="orla")
    assert outcomes(await account.document(restored, "orla")) == outcomes(second)

    await account.admin.erase(document_id=first["document_id"])
    assert (await site.count("ingest.documents"), stored_files(site)) == (0, [])


async def test_an_erased_member_stays_out_also_after_an_import(site, servers, model, tmp_path):
    replica = await site.start()
    account = await site.account()
    first = await added(account, ("lease.txt", LEASE), ("rent.txt", RENT))

    preview = {"document_id": member(first, "rent.txt")["document_id"]}
    counts = (await account.admin.call("POST", "erasures", **preview, preview=True))["counts"]
    await account.admin.erase(**preview)

    assert (counts["documents"], counts["containers_kept"]) == (1, 1)
    assert (await refusal(content_of(account, first, peer_key="orla"))).status == 403
    assert await site.count("ingest.versions WHERE members::text LIKE '%rent%'") == 0
    archive = await exported(account)
    await replica.aclose()
    there = await deployment_on(servers, model, site.stack, tmp_path / "other")
    await there.start()
    moved = await imported(there, archive)

    second = await added(moved, ("lease.txt", "Void."), ("rent.txt", "New."), ("copy.txt", RENT))

    assert [each["skipped"] for each in second["members"]] == [None, "erased", "erased"]
    assert member(second, "lease.txt")["document_id"] == member(first, "lease.txt")["document_id"]
    assert (await refusal(content_of(moved, first, peer_key="orla"))).status == 403
    assert not [path for path in stored_files(there) if path.read_bytes() == RENT.encode()]
    assert await content_of(moved, await added(moved, ("lease.txt", LEASE)), peer_key="orla")

    await moved.admin.erase(peer_key="orla")
    assert (await there.count("ingest.documents"), stored_files(there)) == (0, [])


async def test_a_synced_archive_is_unpacked_once_despite_a_failure(site, folder):
    await site.start(allowed_folders=str(folder.root))
    account = await site.account()
    (folder.root / "a.zip").write_bytes(zipped(("lease.txt", LEASE), ("rent.txt", RENT)))
    await site.break_writes("ingest.versions", "NEW.file_name = 'rent.txt'")
    await account.admin.call("POST", "connectors", name="f", scope_path="/team", **folder.fields)
    await eventually(lambda: site.count("ledger.runs WHERE kind = 'document' AND failures > 0"))
    assert await keys(account) == ["f/a.zip"]

    await site.mend_writes()
    await site.settle()

    assert await keys(account, "bram") == ["f/a.zip", "f/a.zip/lease.txt", "f/a.zip/rent.txt"]
    assert await site.count("ingest.versions WHERE state = 'current'") == 3
    assert await site.count("ingest.versions") == len(stored_files(site)) == 3


async def test_a_files_content_decides_whether_it_is_unpacked(account, monkeypatch):
    unpack, unpacked = Unpacker.unpack, []

    async def recording(unpacker, job):
        unpacked.append(str(job.run_id))
        await unpack(unpacker, job)

    monkeypatch.setattr(Unpacker, "unpack", recording)
    await account.document(await account.upload(LEASE, "README"))
    mail = await account.upload(outlook("Rent", ("rent.txt", RENT.encode())), "mail.bak")

    assert outcomes(await account.document(mail)) == {"mail.bak/rent.txt": "completed"}
    assert unpacked == [mail["version_id"]]


async def test_an_erasure_counts_every_container_around_the_file(account):
    await added(account, ("inner.zip", zipped(("rent.txt", RENT))))
    rent = next(d for d in await account.documents(peer_key="orla") if "rent" in d["key"])

    answer = await account.admin.call("POST", "erasures", document_id=rent["id"], preview=True)

    assert answer["counts"]["containers_kept"] == 2
