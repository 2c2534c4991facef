"""The step of a document's run that stores the files inside a ZIP file or an email.

It stores their bytes first, and then has ingest record them all in one transaction. So after a
crash it starts again, and nothing is doubled.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse.ingest.v1 import ingest_pb2
from memhouse_blobs.store import Blob
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.pool import ParseLimits, ParserProcess
from memhouse_document.spool import IN_MEMORY_BYTES, spooled
from memhouse_document.submission import VersionSubmitter
from memhouse_store.sql import Query
from memhouse_workers.runner import Job


class _Version(NamedTuple):
    blob_id: UUID
    hash: bytes
    size: int
    file_name: str
    depth: int  # of the files inside it


SELECT_IF_NOT_UNPACKED = Query(
    _Version,
    """
    SELECT blob_id, hash, size, file_name,
           (WITH RECURSIVE outward (id) AS (
                SELECT v.document_id
                UNION SELECT container_id FROM ingest.published_members JOIN outward USING (id))
            SELECT count(*) FROM outward) AS depth
    FROM ingest.published_versions v WHERE id = :id AND state = 'pending' AND members IS NULL
    """,
)


async def _pieces(child: ParserProcess, size: int) -> AsyncIterator[bytes]:
    while size and (piece := await child.output.read(min(size, IN_MEMORY_BYTES))):
        size -= len(piece)
        yield piece


@dataclass(frozen=True)
class Unpacker:
    """Unpacks in a child process, within a parser's limits on time and memory."""

    submitter: VersionSubmitter
    limits: ParseLimits

    async def unpack(self, job: Job) -> None:
        """Do nothing unless the run's version is a container. Raises `ParseError`."""
        deps, account_id = self.submitter.deps, job.caller.account_id
        async with deps.store.unit_of_work(account_id) as uow:
            version = await uow.row(SELECT_IF_NOT_UNPACKED, id=job.run_id)
        if version is None:
            return
        request = ingest_pb2.AcceptMembersRequest()
        try:
            await self._store_files(account_id, version, request)
            if not request.files:
                return
            answer = await deps.channels.call(request, ingest_pb2.AcceptMembersResponse, job.token)
        except (LeaseLost, ParseError):  # an erasure may have taken the container
            await self._delete_unused(account_id, request, {f.blob_id for f in request.files})
            raise
        await self._delete_unused(account_id, request, set(answer.unused_blob_ids))

    async def _store_files(
        self, account_id: UUID, version: _Version, request: ingest_pb2.AcceptMembersRequest
    ) -> None:
        header = {"name": version.file_name, "size": version.size, "depth": version.depth}
        content = self.submitter.blobs.read(Blob(account_id, version.hash, version.blob_id))
        child = await ParserProcess.start(f"{__package__}.worker")
        watcher = asyncio.create_task(child.watch_memory(self.limits.memory_bytes))
        try:
            await child.send({**header, "seconds": self.limits.seconds}, content)
            while isinstance(answer := await child.read_line(), list):
                path, size, skipped = answer
                file = request.files.add(path=path, skipped=skipped)
                if not skipped:
                    async with spooled(_pieces(child, size)) as spool:
                        blob = await self.submitter.store_blob(account_id, spool)
                    file.blob_id, file.sha256, file.size = str(blob.id), spool.hash, spool.size
        finally:
            watcher.cancel()
            await child.stop()
        if answer:
            raise ParseError(answer)

    async def _delete_unused(
        self, account_id: UUID, request: ingest_pb2.AcceptMembersRequest, blob_ids: set[str]
    ) -> None:
        for file in request.files:
            if file.blob_id and file.blob_id in blob_ids:
                blob = Blob(account_id, file.sha256, UUID(file.blob_id))
                await self.submitter.delete_refused(blob)
