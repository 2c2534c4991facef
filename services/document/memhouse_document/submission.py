"""Stores a file's bytes, and only then has ingest record the version."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO
from uuid import UUID, uuid4

from sqlalchemy import text

from memhouse.errors import Conflict, InvalidArgument, LeaseLost, TooLarge, Unavailable
from memhouse.ingest.v1 import ingest_pb2
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document.garbage_collection import Collection
from memhouse_jobs import queue
from memhouse_workers.service import Dependencies

MAX_BYTES = 100 * 2**20
IN_MEMORY_BYTES = 2**20

RESERVE = text("""
    INSERT INTO document.blobs (id, hash) VALUES (:id, :hash)
    ON CONFLICT (hash, account_id) DO UPDATE SET touched_at = now() RETURNING id
""")
IS_RESERVED = text("SELECT true FROM document.blobs WHERE id = :id")
DAMAGED = text("""
    SELECT id FROM ledger.runs WHERE id = :id AND state = 'repairable'
       AND last_error_class = 'blob_damaged'
""")


@dataclass(frozen=True, slots=True)
class Spool:
    file: IO[bytes]
    size: int
    hash: bytes


@asynccontextmanager
async def spooled(pieces: AsyncIterator[bytes]) -> AsyncIterator[Spool]:
    """A blob's name needs its hash, so it waits in a file that has no name."""
    digest, size = hashlib.sha256(), 0
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        async for piece in pieces:
            if (size := size + len(piece)) > MAX_BYTES:
                raise TooLarge(f"A document may hold at most 100 MiB ({MAX_BYTES} bytes).", "file")
            digest.update(piece)
            try:
                await asyncio.to_thread(file.write, piece)
            except OSError as error:
                raise Unavailable("The server has no room for the upload. Try again.") from error
        yield Spool(file, size, digest.digest())


@dataclass(frozen=True)
class Submission:
    deps: Dependencies
    blobs: BlobStore

    async def keep(self, account_id: UUID, spool: Spool) -> Blob:
        """Bytes that are already there are written again, which mends a damaged copy."""
        async with self.deps.store.unit_of_work(account_id) as uow:
            blob_id = (await uow.one(RESERVE, id=uuid4(), hash=spool.hash)).id
            await uow.commit()
        blob = Blob(account_id, spool.hash, blob_id)
        await self.blobs.put(blob, spool.file, spool.size)
        return blob

    async def submit(
        self,
        account_id: UUID,
        spool: Spool,
        version: ingest_pb2.AcceptVersionRequest,
        credential: str,
    ) -> ingest_pb2.AcceptVersionResponse:
        store, blob = self.deps.store, await self.keep(account_id, spool)
        version.blob_id, version.sha256, version.size = str(blob.id), spool.hash, spool.size
        try:
            answer = await self.deps.channels.call(
                version, ingest_pb2.AcceptVersionResponse, credential
            )
        except (Conflict, InvalidArgument, LeaseLost):
            await self._take_back(blob)
            raise
        if answer.status == ingest_pb2.ACCEPTANCE_UNCHANGED:
            async with store.unit_of_work(account_id) as uow:
                if mended := await uow.row(DAMAGED, id=answer.version_id):
                    await queue.requeue(uow, [mended.id])
                    await uow.commit()
        return answer

    async def _take_back(self, blob: Blob) -> None:
        """An erasure may have overtaken the upload, and its bytes cannot wait for collection."""
        store = self.deps.store
        await Collection(store, self.blobs).delete_unless_named(blob.account_id, [blob.id])
        async with store.unit_of_work(blob.account_id) as uow:
            is_reserved = await uow.row(IS_RESERVED, id=blob.id)
        if not is_reserved:
            await self.blobs.delete(blob)
