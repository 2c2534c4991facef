"""The document service's RPC handlers, and its jobs on the `parse` and `connector` lanes."""

from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from uuid import UUID

from memhouse.document.v1 import document_pb2 as pb
from memhouse.governance.v1 import governance_pb2
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document import reads
from memhouse_document.chunk_list import list_chunks
from memhouse_document.connectors.scheduler import SyncScheduler
from memhouse_document.connectors.service import ConnectorService
from memhouse_document.connectors.sync_job import SyncRunner
from memhouse_document.containers.unpacker import Unpacker
from memhouse_document.downloads import download_refusals, downloadable_version
from memhouse_document.erasure_purge import purge_erased
from memhouse_document.garbage_collection import GarbageCollector
from memhouse_document.parse_job import VersionParser
from memhouse_document.parsing.pool import ParseLimits, ParserPool
from memhouse_document.spool import spooled
from memhouse_document.submission import VersionSubmitter
from memhouse_document.upload import upload
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.allowlist import Allowlist
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import parse_id
from memhouse_workers.failure_protos import to_message
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True)
class DocumentService:
    """The gRPC handlers. document.proto describes each RPC."""

    deps: Dependencies
    blobs: BlobStore
    submitter: VersionSubmitter
    parser: VersionParser
    collector: GarbageCollector

    async def UploadDocument(
        self, requests: AsyncIterator[pb.UploadDocumentRequest], caller: Caller
    ) -> pb.UploadDocumentResponse:
        return await upload(self.submitter, requests, caller)

    async def GetDocument(
        self, request: pb.GetDocumentRequest, caller: Caller
    ) -> pb.GetDocumentResponse:
        async def read() -> pb.GetDocumentResponse:
            async with self.deps.store.unit_of_work(caller.account_id) as uow:
                answer = await reads.get_document(uow, request, caller)
                refusals = (
                    await download_refusals(uow, request, caller) if request.check_downloads else {}
                )
            for version in answer.versions:
                if version.id in refusals:
                    version.download_refusal = refusals[version.id]
            return answer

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
            version = await downloadable_version(uow, request, caller)
        blob = Blob(caller.account_id, version.hash, version.blob_id)
        async for piece in self.blobs.read(blob):
            yield pb.DownloadDocumentResponse(file=piece, file_name=version.base_name)
        if not version.size:
            yield pb.DownloadDocumentResponse(file_name=version.base_name)

    async def ListChunks(
        self, request: pb.ListChunksRequest, caller: Caller
    ) -> pb.ListChunksResponse:
        async with self.deps.store.unit_of_work(caller.account_id, snapshot=True) as uow:
            return await list_chunks(uow, request, caller)

    async def ListDocuments(
        self, request: pb.ListDocumentsRequest, caller: Caller
    ) -> pb.ListDocumentsResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            return await reads.list_documents(uow, request, caller)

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
        await purge_erased(self.collector, caller.run)
        return pb.PurgeDocumentsResponse()

    async def RestoreChunks(
        self, request: pb.RestoreChunksRequest, caller: Caller
    ) -> pb.RestoreChunksResponse:
        token, failure = await self.parser.restore_next(caller.run, request.page_token)
        return pb.RestoreChunksResponse(
            next_page_token=token, setback=to_message(failure) if failure else None
        )

    async def ReadBlob(
        self, request: pb.ReadBlobRequest, caller: Caller
    ) -> AsyncGenerator[pb.ReadBlobResponse, None]:
        blob = Blob(caller.account_id, request.sha256, parse_id(request.blob_id, "blob"))
        async for piece in self.blobs.read(blob):
            yield pb.ReadBlobResponse(file=piece)

    async def WriteBlob(
        self, requests: AsyncIterator[pb.WriteBlobRequest], caller: Caller
    ) -> pb.WriteBlobResponse:
        async with spooled(request.file async for request in requests) as spool:
            await self.submitter.store_blob(caller.account_id, spool)
        return pb.WriteBlobResponse()


def build(
    deps: Dependencies, blobs: BlobStore, limits: ParseLimits, allowlist: Allowlist
) -> Service:
    store, parsers, submitter = deps.store, ParserPool(limits), VersionSubmitter(deps, blobs)
    parser = VersionParser(deps.runner, blobs, parsers, Unpacker(submitter, limits))
    collector = GarbageCollector(store, blobs)
    return Service(
        servicers=[
            DocumentService(deps, blobs, submitter, parser, collector),
            ConnectorService(deps, allowlist),
        ],
        handlers={
            JobKind.DOCUMENT: parser.run,
            JobKind.SYNC: SyncRunner(deps, submitter, allowlist).run,
            JobKind.GARBAGE_COLLECT: collector.run,
            JobKind.IMPORT: collector.clear_failed_import,
        },
        loops=[SyncScheduler(store).run_forever, parsers.stop_idle],
    )
