"""A connector's sync: list a page of files, submit each, and only then advance the cursor."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from memhouse.api.v1.options_pb2 import PERMISSION_SYNC
from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2
from memhouse_document.connectors.file_submission import FileSubmission
from memhouse_document.connectors.registry import UnsupportedKind, opener_of
from memhouse_document.connectors.source import (
    File,
    Gap,
    Source,
    SourceConfig,
    SourceContext,
    SourceError,
)
from memhouse_document.connectors.source_threads import in_source_thread
from memhouse_document.connectors.stored_memos import StoredMemos
from memhouse_document.connectors.sync_state import SELECT_UNPAUSED_CONNECTOR, FileResult, SyncState
from memhouse_document.spool import MAX_BYTES
from memhouse_document.submission import VersionSubmitter
from memhouse_jobs.leases import Outcome
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

PAGE_FILES = 200
PAGE_SECONDS = 5  # a slow source gives shorter pages
MAX_PATH_BYTES = 1024
TIME_SLICE_SECONDS = 30  # then a long sync lets other connectors go first


@dataclass
class ListingPage:
    """A part of a listing. If it is the last, `failure` says why the listing ended early."""

    files: list[File] = field(default_factory=list)
    has_gap: bool = False
    is_last: bool = False
    failure: str | None = None


def _next_page(listing: Iterator[File | Gap]) -> ListingPage:
    page, deadline = ListingPage(), time.monotonic() + PAGE_SECONDS
    try:
        for entry in listing:
            if isinstance(entry, Gap):
                page.has_gap = True
                continue
            page.files.append(entry)
            if len(page.files) == PAGE_FILES or time.monotonic() >= deadline:
                return page
    except (OSError, NotAllowed) as error:
        page.failure = _listing_failure(error)
    page.is_last = True
    return page


def _listing(source: Source, cursor: str | None) -> Iterator[File | Gap]:
    yield from source.files(cursor)  # so that none of `files` runs on the event loop


def _listing_failure(error: OSError | NotAllowed) -> str:
    if isinstance(error, SourceError | NotAllowed):
        return error.error_class
    if isinstance(error, PermissionError):
        return "source_denied"
    missing = isinstance(error, FileNotFoundError | NotADirectoryError)
    return "source_missing" if missing else "source_unavailable"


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
        try:
            source = self._open(state)
        except SourceError as error:
            await state.finish(error.error_class)
            return {}
        try:
            failure = await self._sync_files(job, source, state)
        finally:
            await in_source_thread(source.close)
        if failure is None:
            await self._delete_missing(job, state)
        await state.finish(failure)
        return {}

    def _open(self, state: SyncState) -> Source:
        row, store = state.connector, self.deps.store
        config = SourceConfig(
            row.location, row.options or {}, row.access_key_ref, row.secret_key_ref, row.region
        )
        memos = StoredMemos(store, state.lease.account_id, row.id)
        try:
            return opener_of(row.kind)(config, SourceContext(self.allowlist, store.clock, memos))
        except NotAllowed as refusal:
            raise SourceError(refusal.error_class) from None
        except (UnsupportedKind, InvalidArgument):
            raise SourceError("source_unsupported") from None

    async def _sync_files(self, job: Job, source: Source, state: SyncState) -> str | None:
        """Submit new and changed files. Return an error class if the listing is incomplete."""
        listing = _listing(source, state.connector.cursor)
        deadline = time.monotonic() + TIME_SLICE_SECONDS
        while True:
            page = await in_source_thread(_next_page, listing)
            if failure := await self._handle_page(job, source, state, page) or page.failure:
                return failure
            if page.is_last:
                return "partial_listing" if await state.has_gap() else None
            if time.monotonic() >= deadline:
                raise Snooze(0)

    async def _handle_page(
        self, job: Job, source: Source, state: SyncState, page: ListingPage
    ) -> str | None:
        """Return an error class if the source fails as a whole."""
        listed = [_with_indexable_path(file) for file in page.files]
        files = await state.mask_erased(listed)
        changed = await state.record_listed(files)
        results = {file.path: skip for file in changed if (skip := _skip_unread(file))}
        if wanted := [file for file in changed if file.path not in results]:
            try:
                prepared = await in_source_thread(source.prepare, wanted)
            except (OSError, NotAllowed) as error:
                return _listing_failure(error)
            results |= await FileSubmission(self.submitter, job, source, state).submit(prepared)
        # A cursor may hold its file's path, so it never rests on an erased file.
        last = next((file for file in reversed(files) if file.error_class != "erased"), None)
        cursor = await in_source_thread(source.cursor_after, last) if last else None
        await state.advance(results, cursor, page.has_gap)
        return None

    async def _delete_missing(self, job: Job, state: SyncState) -> None:
        await state.hold_if_empty()
        done: list[str] = []
        while missing := await state.next_missing(handled=done):
            for document_id in filter(None, (file.document_id for file in missing)):
                request = governance_pb2.WithdrawDocumentRequest(document_id=str(document_id))
                await self.deps.channels.call(
                    request, governance_pb2.WithdrawDocumentResponse, job.token
                )
            done = [file.path for file in missing]


def _skip_unread(file: File) -> FileResult | None:
    if file.error_class:
        return FileResult(None, file.error_class)
    if len(file.path.encode()) > MAX_PATH_BYTES:
        return FileResult(file.fingerprint, "path_too_long")
    return FileResult(file.fingerprint, "too_large") if (file.size or 0) > MAX_BYTES else None


def _with_indexable_path(file: File) -> File:
    """Cut an overlong path to fit the index. It stays over the limit, so the file is skipped."""
    path = file.path.encode()[: 2 * MAX_PATH_BYTES].decode(errors="ignore")
    return replace(file, path=path)
