"""An archive that cannot be trusted is refused, with its cause, and leaves nothing."""

import json
import random
from io import BytesIO
from uuid import uuid4
from zipfile import ZIP_BZIP2, ZipInfo

import pytest

from memhouse.errors import InvalidArgument
from memhouse_portability.archive_reader import ArchiveReader
from memhouse_portability.verification import verify
from tests.support.archives import forged, imported, packed, send, unpacked, with_manifest
from tests.support.client import refusal

MESSAGES = "records/messages.jsonl"


def blob_path(files):
    return next(name for name in files if name.startswith("blobs/"))


def without(files, name):
    return {other: content for other, content in files.items() if other != name}


def symlink_member():
    link = ZipInfo("blobs/link")
    link.external_attr = 0o120777 << 16
    return link


def edited(name, **fields):
    return lambda files: forged(files, name, lambda rows: rows[-1].update(fields))


FAULTS = [
    (lambda files: b"", "is cut off, or is not a ZIP"),
    (lambda files: packed(files)[:-1], "is cut off"),
    (lambda files: packed(files)[:9000], "is cut off"),
    (lambda files: packed(files, ZIP_BZIP2), "otherwise than by deflate"),
    (lambda files: without(files, "manifest.json"), "has no manifest.json"),
    (lambda files: without(files, MESSAGES), f"lacks {MESSAGES}"),
    (lambda files: without(files, blob_path(files)), "other blobs than its document versions"),
    (
        lambda files: files | {blob_path(files): files[blob_path(files)] + b"x"},
        "is not of the size",
    ),
    (lambda files: files | {"blobs/" + "0" * 64: b""}, "other blobs than"),
    (lambda files: files | {"records/credentials.jsonl": b""}, "no part of an export"),
    (lambda files: files | {"manifest.json": b"{"}, "manifest.json that is not valid"),
    (lambda files: with_manifest(files, account_id=7), "not valid at account_id"),
    (lambda files: with_manifest(files, version=3, files=None), "version 3, and this release"),
    (lambda files: with_manifest(files, account_id=str(uuid4())), "names another Account"),
    (lambda files: with_manifest(files, account_name="other"), "another name for the Account"),
    (lambda files: files | {MESSAGES: files[MESSAGES] + b"\n"}, f"altered: {MESSAGES}"),
    (lambda files: files | {blob_path(files): files[blob_path(files)][::-1]}, "altered: blobs/"),
    *(
        (lambda files, path=path: files | {path: b""}, "unsafe path")
        for path in ("../x", "/etc/x", "blobs/../../x", "..\\x", "C:/x", symlink_member())
    ),
    (edited("knowledge", account_id=str(uuid4())), "another Account, at line"),
    (edited("knowledge", password="x"), "not valid, at line"),
    (edited("messages", content="I owe Eve."), "chain did not accept"),
    (edited("messages", speaker_id=None), "chain did not accept"),
    (edited("messages", scope_id=str(uuid4())), "chain did not accept"),
    (lambda files: forged(files, "messages", list.pop), "accepted, and was not erased"),
    (edited("messages", content=None), "not valid, at line"),
    (edited("versions", hash="00" * 32), "chain did not accept"),
    (edited("audit_entries", actor="eve"), "broken audit chain, at line"),
    (lambda files: forged(files, "audit_entries", lambda rows: rows.pop(3)), "chain, at line 4 "),
    (lambda files: forged(files, "audit_entries", list.pop), "does not end at its head"),
    (lambda files: forged(files, "audit_heads", list.pop), "wrong number of records"),
    (lambda files: files | {"blobs/bomb": bytes(2**21)}, "at most 0.001 GiB"),
    (lambda files: bytes(2**21), "at most 0.001 GiB"),
]


async def assert_empty(site):
    assert [table for table in await site.tables() if await site.count(table)] == []
    assert not site.settings["blob_dir"].exists()


async def test_each_fault_is_named_before_anything_is_written(site, version_1):
    await site.start(import_max_gib=0.001)

    for spoil, cause in FAULTS:
        spoilt = spoil(unpacked(version_1))
        refused = await refusal(send(site, spoilt if isinstance(spoilt, bytes) else packed(spoilt)))
        assert cause in refused.error
        assert (refused.status, refused.field) == (413 if "GiB" in cause else 400, "file")

    await assert_empty(site)


def open_and_verify(content):
    archive = ArchiveReader(BytesIO(content), 2**30)
    assert sum(verify(archive))
    paths = [*archive.manifest.files, *archive.blobs, "manifest.json"]
    return {path: b"".join(archive.chunks(path)) for path in paths}


def test_a_changed_byte_is_refused_or_changes_nothing(version_1):
    chance, expected, refused = random.Random(8), open_and_verify(version_1), 0
    for at in chance.sample(range(len(version_1)), 400):
        spoilt = bytearray(version_1)
        spoilt[at] ^= 1 << chance.randrange(8)
        try:
            assert open_and_verify(spoilt) == expected
        except InvalidArgument:
            refused += 1
    assert refused > 300


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_an_archive_that_was_unpacked_and_packed_again_is_the_same(version_1, separator):
    files = {f"account/{name}": content for name, content in unpacked(version_1).items()}
    files |= {"account/": b"", "account/.DS_Store": b"x", "__MACOSX/._manifest.json": b"x"}

    repacked = packed({name.replace("/", separator): files[name] for name in sorted(files)})

    assert open_and_verify(repacked) == open_and_verify(version_1)


async def test_validating_writes_nothing_and_tells_of_a_conflict(site, version_1):
    await site.start(lanes=())

    async def validated():
        return json.loads(await send(site, version_1, validate_only="true"))["data"]

    report = await validated()
    assert (report["api_key"], report["conflict"]) == (None, None)
    assert report["contents"]["counts"]["erasures"] == 1
    await assert_empty(site)
    await imported(site, version_1)
    assert "already exists here" in (await validated())["conflict"]


async def test_an_account_or_a_name_that_is_taken_is_refused(site, version_1):
    await site.start(lanes=())
    other = await site.account()

    taken = await refusal(send(site, version_1, name=other.name))
    moved = await imported(site, version_1)
    again = await refusal(send(site, version_1, name="another"))

    assert (taken.status, taken.field) == (409, "name")
    assert again.status == 409
    assert again.error.startswith(f"Account {moved.id} already exists here.")
