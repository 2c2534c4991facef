"""Submits files: stores their bytes, and only then has the ingest service record the versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID, uuid4

from memhouse.errors import Conflict, InvalidArgument, LeaseLost, TooLarge
from memhouse.ingest.v1 import ingest_pb2
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document.garbage_collection import GarbageCollector
from memhouse_document.spool import Spool
from memhouse_jobs import queue
from memhouse_store.concurrently import finish_all
from memhouse_store.sql import Query, Statement
from memhouse_workers.service import Dependencies

CONCURRENT_WRITES = 4


class _ReservedBlob(NamedTuple):
    hash: bytes
    id: UUID


RESERVE_BLOBS = Query(
    _ReservedBlob,
    """
    INSERT INTO document.blobs (id, hash) SELECT * FROM unnest(:ids ::uuid[], :hashes ::bytea[])
    ON CONFLICT (hash, account_id) DO UPDATE SET touched_at = now() RETURNING hash, id
    """,
)
IS_RESERVED = Statement("SELECT true FROM document.blobs WHERE id = :id")
SELECT_FAILED_ON_DAMAGED_BLOB = Query(
    UUID,
    """
    SELECT id FROM ledger.runs
    WHERE id = ANY (:ids) AND state = 'repairable' AND last_error_class = 'blob_damaged'
    """,
)


@dataclass(frozen=True)
class VersionSubmitter:
    """The one way in for a file, whether it was uploaded or fetched by a connector."""

    deps: Dependencies
    blobs: BlobStore

    async def store_blob(self, account_id: UUID, spool: Spool) -> Blob:
        return (await self._store_blobs(account_id, [spool]))[spool.hash]

    async def _store_blobs(self, account_id: UUID, spools: Sequence[Spool]) -> dict[bytes, Blob]:
        """Bytes that are already stored are written again, which repairs a damaged copy."""
        distinct = {spool.hash: spool for spool in spools}
        async with self.deps.store.unit_of_work(account_id) as uow:
            ids = [uuid4() for _ in distinct]
            reserved = await uow.rows(RESERVE_BLOBS, ids=ids, hashes=sorted(distinct))
            await uow.commit()
        blobs = {each.hash: Blob(account_id, *each) for each in reserved}
        unwritten = iter(distinct.values())

        async def write() -> None:
            for spool in unwritten:
                await self.blobs.put(blobs[spool.hash], spool.file, spool.size)

        await finish_all(*(write() for _ in range(CONCURRENT_WRITES)))
        return blobs

    async def submit(
        self,
        account_id: UUID,
        spool: Spool,
        version: ingest_pb2.AcceptVersionRequest,
        credential: str,
    ) -> ingest_pb2.AcceptVersionResponse:
        blob = await self.store_blob(account_id, spool)
        version.blob_id, version.sha256, version.size = str(blob.id), spool.hash, spool.size
        try:
            answer = await self.deps.channels.call(
                version, ingest_pb2.AcceptVersionResponse, credential
            )
        except (Conflict, InvalidArgument, LeaseLost):
            await self.delete_refused(blob)
            raise
        await self._retry_if_blobs_were_damaged(account_id, [answer])
        return answer

    async def submit_together(
        self,
        account_id: UUID,
        files: Sequence[tuple[Spool, ingest_pb2.AcceptVersionRequest]],
        credential: str,
    ) -> Sequence[ingest_pb2.AcceptVersionResponse]:
        """Submit a connector's files in one transaction. If one is refused, none is stored."""
        blobs = await self._store_blobs(account_id, [spool for spool, _ in files])
        for spool, version in files:
            version.blob_id = str(blobs[spool.hash].id)
            version.sha256, version.size = spool.hash, spool.size
        request = ingest_pb2.AcceptVersionsRequest(versions=[version for _, version in files])
        try:
            answer = await self.deps.channels.call(
                request, ingest_pb2.AcceptVersionsResponse, credential
            )
        except (Conflict, InvalidArgument, LeaseLost, TooLarge):
            for blob in blobs.values():
                await self.delete_refused(blob)
            raise
        await self._retry_if_blobs_were_damaged(account_id, answer.versions)
        return answer.versions

    async def _retry_if_blobs_were_damaged(
        self, account_id: UUID, answers: Sequence[ingest_pb2.AcceptVersionResponse]
    ) -> None:
        unchanged = (each for each in answers if each.status == ingest_pb2.ACCEPTANCE_UNCHANGED)
        if ids := [UUID(each.version_id) for each in unchanged]:
            async with self.deps.store.unit_of_work(account_id) as uow:
                if failed_ids := await uow.rows(SELECT_FAILED_ON_DAMAGED_BLOB, ids=ids):
                    await queue.requeue(uow, failed_ids)
                    await uow.commit()

    async def delete_refused(self, blob: Blob) -> None:
        """Delete at once, not at the next collection: the bytes may belong to an erased file."""
        store = self.deps.store
        await GarbageCollector(store, self.blobs).delete_if_unused(blob.account_id, [blob.id])
        async with store.unit_of_work(blob.account_id) as uow:
            is_reserved = await uow.exists(IS_RESERVED, id=blob.id)
        if not is_reserved:  # an erasure may have deleted the row before the bytes were written
            await self.blobs.delete(blob)
