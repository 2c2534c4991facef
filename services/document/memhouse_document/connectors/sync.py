"""A sync: fetch a page, handle each file of it durably, and only then advance the cursor."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import cast

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_SYNC
from memhouse.errors import Conflict, TooLarge
from memhouse.governance.v1 import governance_pb2
from memhouse.ingest.v1 import ingest_pb2
from memhouse_document.connectors.registry import Place, open_source
from memhouse_document.connectors.source import File, Gap, Source
from memhouse_document.connectors.sync_state import Handled, Progress
from memhouse_document.submission import MAX_BYTES, Submission, spooled
from memhouse_jobs.leases import Outcome
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

PAGE_FILES = 200
MAX_PATH_BYTES = 1024
SLICE_SECONDS = 30  # then a long sync lets other connectors go first

CONNECTOR = text("SELECT * FROM document.connectors WHERE id = :id AND NOT paused")


def _listing_failure(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "source_denied"
    missing = isinstance(error, FileNotFoundError | NotADirectoryError)
    return "source_missing" if missing else "source_unavailable"


async def _in_thread(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while piece := await asyncio.to_thread(next, pieces, b""):
        yield piece


@dataclass(frozen=True)
class Sync:
    deps: Dependencies
    submission: Submission
    allowlist: Allowlist

    async def run(self, job: Job) -> Outcome:
        """A source's failure is the connector's to show. The next sync tries again."""
        job.require(PERMISSION_SYNC)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            connector = await uow.row(CONNECTOR, id=job.run_id)
        if connector is None:
            return {}
        progress = Progress(self.deps.store, job.claim.lease, connector)
        try:
            source = open_source(connector.kind, cast(Place, connector), self.allowlist)
        except NotAllowed as refusal:
            await progress.finish(refusal.error_class)
            return {}
        failure = await self._list(job, source, progress)
        if failure is None:
            await self._delete_what_is_gone(job, progress)
        await progress.finish(failure)
        return {}

    async def _list(self, job: Job, source: Source, progress: Progress) -> str | None:
        """Return why the listing is not whole, if it is not."""
        listing, deadline = (
            source.files(progress.connector.cursor),
            time.monotonic() + SLICE_SECONDS,
        )
        while True:
            try:
                page: list[File | Gap] = await asyncio.to_thread(list, islice(listing, PAGE_FILES))
            except OSError as error:
                return _listing_failure(error)
            if not page:
                return "partial_listing" if await progress.has_gap() else None
            await self._handle_page(job, source, progress, page)
            if time.monotonic() >= deadline:
                raise Snooze(0)

    async def _handle_page(
        self, job: Job, source: Source, progress: Progress, page: list[File | Gap]
    ) -> None:
        listed = [_storable(each) for each in page if isinstance(each, File)]
        files = await progress.unerased(listed)
        handled = {
            file.path: await self._handle(job, source, progress, file)
            for file in await progress.changed(files)
        }
        await progress.advance(
            handled, files[-1].cursor if files else None, len(listed) < len(page)
        )

    async def _handle(self, job: Job, source: Source, progress: Progress, file: File) -> Handled:
        if len(file.path.encode()) > MAX_PATH_BYTES:
            return Handled(file.fingerprint, "path_too_long")
        if file.size > MAX_BYTES:
            return Handled(file.fingerprint, "too_large")
        version = ingest_pb2.AcceptVersionRequest(
            scope_path=progress.connector.scope_path,
            key=progress.key_prefix + file.path,
            file_name=file.path,
            occurred_at=file.modified_at.isoformat() if file.modified_at else "",
            priority=ingest_pb2.PRIORITY_BACKFILL,
        )
        try:
            async with spooled(_in_thread(source.pieces(file))) as spool:
                await self.submission.submit(job.caller.account_id, spool, version, job.token)
        except TooLarge:
            return Handled(None, "too_large")
        except Conflict:
            return Handled(file.fingerprint, "erased")
        except OSError:
            return Handled(None, "unreadable")
        return Handled(file.fingerprint)

    async def _delete_what_is_gone(self, job: Job, progress: Progress) -> None:
        done: list[str] = []
        while gone := await progress.gone(forget=done):
            for document_id in filter(None, (file.document_id for file in gone)):
                request = governance_pb2.WithdrawDocumentRequest(document_id=str(document_id))
                await self.deps.channels.call(
                    request, governance_pb2.WithdrawDocumentResponse, job.token
                )
            done = [file.path for file in gone]


def _storable(file: File) -> File:
    """A path that is too long is cut to what an index can hold, and is still too long."""
    path = file.path.encode()[: 2 * MAX_PATH_BYTES].decode(errors="ignore")
    return replace(file, path=path)
