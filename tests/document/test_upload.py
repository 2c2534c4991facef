"""Uploads: versions, limits, the stored bytes, and collecting the ones that nothing names."""

import asyncio
import hashlib
from uuid import UUID, uuid4

import grpc
import pytest

from memhouse.document.v1 import document_pb2, document_pb2_grpc
from memhouse_jobs import queue
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from tests.support.client import refusal
from tests.support.s3 import ACCESS_KEY, SECRET_KEY

Piece = document_pb2.UploadDocumentRequest


def stored_files(site):
    return [path for path in site.settings["blob_dir"].rglob("*") if path.is_file()]


async def content_of(account, uploaded, **fields):
    return await account.request(
        "GET", f"documents/{uploaded['document_id']}/content", params=fields
    )


async def collect(site, account):
    async with site.store("admin").unit_of_work(UUID(account.id)) as uow:
        await queue.enqueue(uow, [Run(uuid4(), JobKind.GARBAGE_COLLECT)])
        await uow.commit()
    await site.settle("connector")


async def test_only_the_newest_versions_bytes_again_are_a_no_op(site, idle_account):
    answers = [await idle_account.upload(text) for text in ("One", "One", "Two", "One")]
    await idle_account.call("DELETE", f"documents/{answers[0]['document_id']}")
    answers.append(await idle_account.upload("One"))

    assert [a["status"] for a in answers] == ["accepted", "unchanged", *["accepted"] * 3]
    assert answers[0]["version_id"] == answers[1]["version_id"]
    versions = (await idle_account.document(answers[0], wait=0))["versions"]
    assert [version["number"] for version in versions] == [4, 3, 2, 1]
    assert versions[0]["sha256"] == hashlib.sha256(b"One").hexdigest()
    assert len(stored_files(site)) == 2


async def test_a_document_is_its_key_within_its_scope(idle_account):
    first = await idle_account.upload("One", "Résumé 1.txt")

    same = await idle_account.upload("Two", "other.txt", key="Résumé 1.txt")
    elsewhere = await idle_account.upload("One", "Résumé 1.txt", scope_path="/board")

    assert first["document_id"] == same["document_id"] != elsewhere["document_id"]


async def test_uploads_that_race_make_one_version(idle_account):
    answers = await asyncio.gather(*(idle_account.upload("One") for _ in range(8)))

    assert sorted(a["status"] for a in answers) == ["accepted", *["unchanged"] * 7]


@pytest.mark.parametrize(
    "table",
    ["ingest.documents", "ingest.versions", "ledger.runs", "ledger.outbox", "ledger.audit_rows"],
)
async def test_a_failure_at_any_step_leaves_only_the_bytes(site, idle_account, table):
    await site.break_writes(table)

    assert (await refusal(idle_account.upload("One"))).status == 500
    assert await site.count("ingest.documents") == 0
    assert await site.count("ledger.runs WHERE kind = 'document'") == 0
    assert len(stored_files(site)) == 1


async def test_bad_uploads_are_refused_and_store_nothing(site, idle_account):
    reader = await idle_account.with_key(("/", "reader"), ("/board", "member"))
    cut_off = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nHalf'
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}

    for call, status, cause in [
        (idle_account.upload(bytes(100 * 2**20 + 1)), 413, "100 MiB"),
        (idle_account.upload("One", scope_path=""), 400, "scope_path is required"),
        (idle_account.upload("One", key="k" * 257), 400, "256"),
        (idle_account.upload("One", occurred_at="noon"), 400, "ISO 8601"),
        (idle_account.upload("One", file="Two"), 400, "exactly one file"),
        (idle_account.call("POST", "documents", file="One"), 400, "multipart"),
        (idle_account.request("POST", "documents", multipart, data=b"Rubbish"), 400, "not valid"),
        (idle_account.request("POST", "documents", multipart, data=cut_off), 400, "cut off"),
        (reader.upload("One"), 403, "scope_path"),
    ]:
        refused = await refusal(call)
        assert (refused.status, cause in refused.error) == (status, True), refused
    assert stored_files(site) == []


async def test_a_grpc_stream_is_stored_only_when_it_says_that_it_is_whole(site, idle_account):
    pieces = [Piece(scope_path="/team", key="a.txt"), Piece(file=b"One "), Piece(file=b"two")]
    bearer = [("authorization", f"Bearer {idle_account.key}")]
    async with grpc.aio.insecure_channel(site.addresses["document"]) as channel:
        upload = document_pb2_grpc.DocumentServiceStub(channel).UploadDocument

        with pytest.raises(grpc.aio.AioRpcError, match="end"):
            await upload(iter(pieces), metadata=bearer)
        stored = await upload(iter([*pieces, Piece(end=True)]), metadata=bearer)

    assert await content_of(idle_account, {"document_id": stored.document_id}) == b"One two"


async def test_a_document_is_hidden_from_those_who_may_not_read_its_scope(site, idle_account):
    uploaded = await idle_account.upload("One")
    path = f"documents/{uploaded['document_id']}"
    for stranger in (await site.account(), await idle_account.with_key(("/board", "admin"))):
        for verb, route in [("GET", path), ("GET", f"{path}/content"), ("DELETE", path)]:
            assert (await refusal(stranger.call(verb, route))).status == 404

    private = {"scope_path": "/team", "private": True, "member_keys": ["orla"]}
    await idle_account.admin.call("PUT", "scopes/access", **private)

    assert (await refusal(content_of(idle_account, uploaded))).status == 404
    assert (await idle_account.document(uploaded, wait=0))["key"] is None
    assert await idle_account.documents() == []
    assert await content_of(idle_account, uploaded, peer_key="orla") == b"One"
    outsider = await idle_account.with_key(("/", "member"), peer_key="finn", pinned=True)
    assert (await refusal(outsider.call("GET", path))).status == 404


async def test_the_right_file_ending_mends_an_upload_with_the_wrong_one(account):
    assert (await account.add("One", "a.pdf", key="a"))["last_error_class"] == "corrupt"
    assert (await account.add("One", "a.txt", key="a"))["status"] == "completed"
    assert (await account.upload("One", "a.md", key="a"))["status"] == "unchanged"


async def test_damaged_bytes_are_noticed_and_uploading_them_again_mends_it(site, idle_account):
    uploaded = await idle_account.upload("One")
    stored_files(site)[0].write_text("Own")
    await site.start(["extraction"])

    assert (await idle_account.document(uploaded))["last_error_class"] == "blob_damaged"
    assert (await refusal(content_of(idle_account, uploaded))).code == "data_loss"
    assert (await idle_account.add("One"))["status"] == "completed"


async def test_collection_takes_only_old_orphans_and_tombstones_chunks(site, account):
    await account.add("Superseded")
    await account.add("Current")
    await site.break_writes("ingest.versions")
    await refusal(account.upload("Old orphan"))
    await site.pool.execute("UPDATE document.blobs SET touched_at = now() - interval '2 hours'")
    await refusal(account.upload("Young orphan"))

    await collect(site, account)

    assert {path.read_text() for path in stored_files(site)} == {
        "Superseded",
        "Current",
        "Young orphan",
    }
    assert await site.rows("SELECT text FROM document.chunks") == [("Current",)]


async def test_a_slow_collector_cannot_delete_the_same_bytes_uploaded_again(site, account):
    await site.break_writes("ingest.versions")
    await refusal(account.upload("Orphan"))
    await site.mend_writes()
    await site.pool.execute("""
        WITH chosen AS (DELETE FROM document.blobs RETURNING account_id, id, hash)
        INSERT INTO document.discards TABLE chosen
    """)

    uploaded = await account.upload("Orphan")
    await collect(site, account)

    assert await content_of(account, uploaded) == b"Orphan"
    assert len(stored_files(site)) == 1


async def test_blobs_can_live_in_a_bucket_and_are_erased_from_it(site, bucket):
    keys = {"blob_s3_access_key": ACCESS_KEY, "blob_s3_secret_key": SECRET_KEY}
    await site.start(blob_dir=None, blob_s3_url=bucket.url("blobs"), **keys)
    account = await site.account()

    added = await account.add("In the bucket")

    assert await account.found("bucket") == ["In the bucket"]
    [key] = bucket.keys()
    assert key.startswith(f"blobs/{account.id}/")
    await account.admin.erase(document_id=added["document_id"])
    assert not bucket.keys()
