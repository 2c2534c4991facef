"""A connector's sync: list a page of files, submit each, and only then advance the cursor."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from memhouse.api.v1.options_pb2 import PERMISSION_SYNC
from memhouse.errors import Conflict, TooLarge
from memhouse.governance.v1 import governance_pb2
from memhouse.ingest.v1 import ingest_pb2
from memhouse.wire.metadata import metadata_to_proto
from memhouse_document.connectors.registry import SOURCE_OPENERS
from memhouse_document.connectors.source import File, Gap, Source
from memhouse_document.connectors.sync_state import SELECT_UNPAUSED_CONNECTOR, FileResult, SyncState
from memhouse_document.spool import MAX_BYTES, spooled
from memhouse_document.submission import VersionSubmitter
from memhouse_jobs.leases import Outcome
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

PAGE_FILES = 200
MAX_PATH_BYTES = 1024
TIME_SLICE_SECONDS = 30  # then a long sync lets other connectors go first


def _listing_failure(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "source_denied"
    missing = isinstance(error, FileNotFoundError | NotADirectoryError)
    return "source_missing" if missing else "source_unavailable"


async def _in_thread(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while piece := await asyncio.to_thread(next, pieces, b""):
        yield piece


@dataclass(frozen=True)
class SyncRunner:
    """The handler of a connector's run, which has the connector's id."""

    deps: Dependencies
    submitter: VersionSubmitter
    allowlist: Allowlist

    async def run(self, job: Job) -> Outcome:
        """If the source fails, the run completes, and the connector shows the error."""
        job.require(PERMISSION_SYNC)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            connector = await uow.row(SELECT_UNPAUSED_CONNECTOR, id=job.run_id)
        if connector is None:
            return {}
        state = SyncState(self.deps.store, job.claim.lease, connector)
        if (open_source := SOURCE_OPENERS.get(connector.kind)) is None:
            await state.finish("source_unsupported")
            return {}
        try:
            source = open_source(connector, self.allowlist, self.deps.store.clock)
        except NotAllowed as refusal:
            await state.finish(refusal.error_class)
            return {}
        failure = await self._sync_files(job, source, state)
        if failure is None:
            await self._delete_missing(job, state)
        await state.finish(failure)
        return {}

    async def _sync_files(self, job: Job, source: Source, state: SyncState) -> str | None:
        """Submit new and changed files. Return an error class if the listing is incomplete."""
        listing, deadline = (
            source.files(state.connector.cursor),
            time.monotonic() + TIME_SLICE_SECONDS,
        )
        while True:
            try:
                page: list[File | Gap] = await asyncio.to_thread(list, islice(listing, PAGE_FILES))
            except OSError as error:
                return _listing_failure(error)
            if not page:
                return "partial_listing" if await state.has_gap() else None
            await self._handle_page(job, source, state, page)
            if time.monotonic() >= deadline:
                raise Snooze(0)

    async def _handle_page(
        self, job: Job, source: Source, state: SyncState, page: list[File | Gap]
    ) -> None:
        listed = [_with_indexable_path(each) for each in page if isinstance(each, File)]
        files = await state.without_erased(listed)
        results = {
            file.path: await self._submit(job, source, state, file)
            for file in await state.record_listed(files)
        }
        await state.advance(results, files[-1].cursor if files else None, len(listed) < len(page))

    async def _submit(self, job: Job, source: Source, state: SyncState, file: File) -> FileResult:
        if len(file.path.encode()) > MAX_PATH_BYTES:
            return FileResult(file.fingerprint, "path_too_long")
        if file.size > MAX_BYTES:
            return FileResult(file.fingerprint, "too_large")
        version = ingest_pb2.AcceptVersionRequest(
            scope_path=state.connector.scope_path,
            key=state.key_prefix + file.path,
            file_name=file.path,
            occurred_at=file.modified_at.isoformat() if file.modified_at else "",
            priority=ingest_pb2.PRIORITY_BACKFILL,
            tags=state.connector.tags,
            metadata=metadata_to_proto(state.connector.metadata),
        )
        try:
            async with spooled(_in_thread(source.pieces(file))) as spool:
                await self.submitter.submit(job.caller.account_id, spool, version, job.token)
        except TooLarge:
            return FileResult(None, "too_large")
        except Conflict:
            return FileResult(file.fingerprint, "erased")
        except OSError:
            return FileResult(None, "unreadable")
        return FileResult(file.fingerprint)

    async def _delete_missing(self, job: Job, state: SyncState) -> None:
        done: list[str] = []
        while missing := await state.next_missing(handled=done):
            for document_id in filter(None, (file.document_id for file in missing)):
                request = governance_pb2.WithdrawDocumentRequest(document_id=str(document_id))
                await self.deps.channels.call(
                    request, governance_pb2.WithdrawDocumentResponse, job.token
                )
            done = [file.path for file in missing]


def _with_indexable_path(file: File) -> File:
    """Cut an overlong path to fit the index. It stays over the limit, so the file is skipped."""
    path = file.path.encode()[: 2 * MAX_PATH_BYTES].decode(errors="ignore")
    return replace(file, path=path)
