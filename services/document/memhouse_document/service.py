"""The document service's RPCs, and its work on the `connector` lane."""

from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from uuid import UUID

from memhouse.document.v1 import document_pb2 as pb
from memhouse.governance.v1 import governance_pb2
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document import status
from memhouse_document.connectors.management import ConnectorService
from memhouse_document.connectors.schedule import Schedule
from memhouse_document.connectors.sync import Sync
from memhouse_document.garbage_collection import Collection
from memhouse_document.parsing.pool import ParseLimits, ParserPool
from memhouse_document.purge import purge
from memhouse_document.staging import Staging
from memhouse_document.submission import Submission, spooled
from memhouse_document.upload import upload
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.allowlist import Allowlist
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import parse_id
from memhouse_workers.failure_messages import to_message
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True)
class DocumentService:
    deps: Dependencies
    submission: Submission
    staging: Staging
    collection: Collection

    async def UploadDocument(
        self, requests: AsyncIterator[pb.UploadDocumentRequest], caller: Caller
    ) -> pb.UploadDocumentResponse:
        return await upload(self.submission, requests, caller)

    async def GetDocument(
        self, request: pb.GetDocumentRequest, caller: Caller
    ) -> pb.GetDocumentResponse:
        async def read() -> pb.GetDocumentResponse:
            async with self.deps.store.unit_of_work(caller.account_id) as uow:
                return await status.get_document(uow, request, caller)

        first = await read()
        if first.status != pb.STATUS_PENDING or not request.wait:
            return first
        broker, run_id = self.deps.broker, UUID(first.version_id)
        return await long_poll(
            broker, run_id, request.wait, read, lambda answer: answer.status != pb.STATUS_PENDING
        )

    async def DownloadDocument(
        self, request: pb.DownloadDocumentRequest, caller: Caller
    ) -> AsyncGenerator[pb.DownloadDocumentResponse, None]:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            version = await status.readable_version(
                uow, request.document_id, request.peer_key, caller
            )
        blob = Blob(caller.account_id, version.hash, version.blob_id)
        async for piece in self.submission.blobs.read(blob):
            yield pb.DownloadDocumentResponse(file=piece)

    async def ListDocuments(
        self, request: pb.ListDocumentsRequest, caller: Caller
    ) -> pb.ListDocumentsResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            return await status.list_documents(uow, request, caller)

    async def DeleteDocument(
        self, request: pb.DeleteDocumentRequest, caller: Caller
    ) -> pb.DeleteDocumentResponse:
        withdrawn = await self.deps.channels.call(
            governance_pb2.WithdrawDocumentRequest(document_id=request.document_id),
            governance_pb2.WithdrawDocumentResponse,
            caller.credential,
        )
        return pb.DeleteDocumentResponse(
            document_id=request.document_id,
            status=pb.STATUS_DELETED,
            retracted_count=withdrawn.retracted_count,
        )

    async def PurgeDocuments(
        self, request: pb.PurgeDocumentsRequest, caller: Caller
    ) -> pb.PurgeDocumentsResponse:
        await purge(self.collection, caller.run)
        return pb.PurgeDocumentsResponse()

    async def RestoreChunks(
        self, request: pb.RestoreChunksRequest, caller: Caller
    ) -> pb.RestoreChunksResponse:
        token, setback = await self.staging.restore(caller.run, request.page_token)
        return pb.RestoreChunksResponse(
            next_page_token=token, setback=to_message(setback) if setback else None
        )

    async def ReadBlob(
        self, request: pb.ReadBlobRequest, caller: Caller
    ) -> AsyncGenerator[pb.ReadBlobResponse, None]:
        blob = Blob(caller.account_id, request.sha256, parse_id(request.blob_id, "blob"))
        async for piece in self.submission.blobs.read(blob):
            yield pb.ReadBlobResponse(file=piece)

    async def WriteBlob(
        self, requests: AsyncIterator[pb.WriteBlobRequest], caller: Caller
    ) -> pb.WriteBlobResponse:
        async with spooled(request.file async for request in requests) as spool:
            await self.submission.keep(caller.account_id, spool)
        return pb.WriteBlobResponse()


def build(
    deps: Dependencies, blobs: BlobStore, limits: ParseLimits, allowlist: Allowlist
) -> Service:
    store, parsers, submission = deps.store, ParserPool(limits), Submission(deps, blobs)
    collection, staging = Collection(store, blobs), Staging(store, blobs, parsers)
    return Service(
        servicers=[
            DocumentService(deps, submission, staging, collection),
            ConnectorService(deps, allowlist),
        ],
        handlers={
            JobKind.DOCUMENT: staging.run,
            JobKind.SYNC: Sync(deps, submission, allowlist).run,
            JobKind.COLLECT: collection.run,
            JobKind.IMPORT: collection.clear_failed_import,
        },
        loops=[Schedule(store).keep, parsers.stop_idle],
    )
