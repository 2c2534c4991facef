"""What every blob store must do: a folder, and a bucket on a real MinIO server."""

import asyncio
import hashlib
import random
from dataclasses import replace
from io import BytesIO
from uuid import uuid4

import pytest

from memhouse.errors import DataLoss, Unavailable
from memhouse_blobs.folder import FolderBackend
from memhouse_blobs.s3 import PART_BYTES, S3Bucket
from memhouse_blobs.store import PIECE_BYTES, Blob, BlobStore
from memhouse_deploy.embedded.child import free_port
from tests.support.s3 import ACCESS_KEY, SECRET_KEY


@pytest.fixture(params=["folder", "s3"])
def blobs(request, tmp_path, bucket):
    if request.param == "folder":
        return BlobStore(FolderBackend(tmp_path / "blobs"))
    return BlobStore(S3Bucket(bucket.url("blobs"), ACCESS_KEY, SECRET_KEY, None))


def blob_of(content):
    return Blob(uuid4(), hashlib.sha256(content).digest(), uuid4())


async def put(blobs, blob, content):
    await blobs.put(blob, BytesIO(content), len(content))


async def read(blobs, blob):
    return b"".join([piece async for piece in blobs.read(blob)])


@pytest.mark.parametrize("size", [0, 1, PIECE_BYTES, PART_BYTES + 1])
async def test_what_is_put_is_read_back(blobs, size):
    content = random.Random(size).randbytes(size)
    blob = blob_of(content)

    await asyncio.gather(put(blobs, blob, content), put(blobs, blob, content))

    assert await read(blobs, blob) == content


async def test_damage_is_found_before_the_last_piece_and_a_put_repairs_it(blobs):
    content = b"x" * (3 * PIECE_BYTES)
    blob, pieces = blob_of(content), []
    await put(blobs, blob, b"y" + content[1:])

    with pytest.raises(DataLoss, match="hash"):  # noqa: PT012 (what came before it matters)
        async for piece in blobs.read(blob):
            pieces.append(piece)

    assert len(b"".join(pieces)) < len(content)
    await put(blobs, blob, content)
    assert await read(blobs, blob) == content


async def test_a_delete_touches_no_other_account_and_no_later_copy(blobs):
    blob = blob_of(b"same")
    others = [replace(blob, account_id=uuid4()), replace(blob, id=uuid4())]
    for each in (blob, *others):
        await put(blobs, each, b"same")

    await blobs.delete(blob)
    await blobs.delete(blob)

    with pytest.raises(DataLoss, match="missing"):
        await read(blobs, blob)
    assert [await read(blobs, each) for each in others] == [b"same", b"same"]


async def test_a_store_that_cannot_be_reached_is_unavailable_and_not_empty(bucket, tmp_path):
    (tmp_path / "a-file").touch()
    for backend in (
        FolderBackend(tmp_path / "a-file"),
        S3Bucket(f"http://127.0.0.1:{free_port()}/blobs", ACCESS_KEY, SECRET_KEY, None),
        S3Bucket(bucket.url("blobs"), ACCESS_KEY, "wrong-secret", None),
    ):
        for call in (
            put(BlobStore(backend), blob_of(b""), b""),
            read(BlobStore(backend), blob_of(b"")),
        ):
            with pytest.raises(Unavailable):
                await call
