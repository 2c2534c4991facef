"""The first stage of a document's run: parse the version, store its chunks, hand the run over.

The extraction service takes the run from there, on the `ingest` lane. Readers see the chunks only
after governance has committed the version.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_PROCESS
from memhouse.errors import DataLoss
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document.containers.unpacker import Unpacker
from memhouse_document.parsing.errors import OCR_NOT_INSTALLED, TERMINAL_CAUSES, ParseError
from memhouse_document.parsing.pool import ParserPool
from memhouse_document.stored_parses import CHUNKS_PER_STATEMENT, Parse, ParseWriter
from memhouse_jobs import leases
from memhouse_jobs.kinds import Lane
from memhouse_jobs.lease_batches import hand_over_each
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import Priority
from memhouse_models import downloads
from memhouse_rpc.wire_values import Page
from memhouse_store.sql import Query, Statement
from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze
from memhouse_workers.runner import Job, JobRunner

# A backfill's job also takes this many waiting files of at most this size.
MAX_SIBLINGS = 31
MAX_SIBLING_BYTES = 2**16
TIME_SLICE_SECONDS = 10  # then those that still wait for their turn go back to the queue


class VersionFile(NamedTuple):
    """A version, and the stored file that it refers to."""

    id: UUID
    blob_id: UUID
    hash: bytes
    size: int
    file_name: str
    is_current: bool


SELECT_UNPARSED = Query(
    VersionFile,
    """
    SELECT id, blob_id, hash, size, file_name, state = 'current' AS is_current
    FROM ingest.published_versions v
    WHERE id = ANY (:ids) AND (state IN ('pending', 'current')) IS TRUE
      AND (SELECT true FROM document.parses WHERE version_id = v.id) IS NULL
    """,
)
# A run that has been tried before is left to a job of its own, since its file may be the cause.
SELECT_SIBLINGS = Query(
    UUID,
    f"""
    SELECT run_id FROM (
        SELECT run_id FROM ledger.outbox
        WHERE lane = '{Lane.PARSE}' AND priority = '{Priority.BACKFILL}' AND state = 'waiting'
          AND due_at <= now() ORDER BY due_at, run_id LIMIT {MAX_SIBLINGS}) next
    WHERE (SELECT attempt FROM ledger.runs WHERE id = run_id) = 0
      AND (SELECT size FROM ingest.published_versions WHERE id = run_id) <= {MAX_SIBLING_BYTES}
    """,
)
SELECT_WITH_MISSING_CHUNKS = Query(
    VersionFile,
    """
    SELECT id, blob_id, hash, size, file_name, true AS is_current FROM ingest.published_versions v
    WHERE id > :after AND state = 'current'
      AND (SELECT chunks FROM document.parses WHERE version_id = v.id AND error_class IS NULL)
          IS DISTINCT FROM (SELECT count(*) FROM document.chunks WHERE version_id = v.id)
    ORDER BY id LIMIT :fetch
    """,
)
RECORD_FAILED_RESTORE = Statement("""
    INSERT INTO document.parses (version_id, chunks, sections, error_class)
    VALUES (:id, 0, 0, :error_class)
    ON CONFLICT (account_id, version_id) DO UPDATE SET error_class = excluded.error_class
""")


class VersionParser:
    """Parses versions into stored chunks: for a document's run, and again for a rebuild."""

    def __init__(
        self, runner: JobRunner, blobs: BlobStore, parsers: ParserPool, unpacker: Unpacker
    ) -> None:
        self._runner = runner
        self._store = runner.store
        self._blobs = blobs
        self._parsers = parsers
        self._unpacker = unpacker
        self._writer = ParseWriter(runner.store)

    async def run(self, job: Job) -> None:
        """Small files of a backfill are parsed one after another, in this job's worker slot."""
        job.require(PERMISSION_PROCESS)
        siblings = await self._claim_siblings(job)
        versions = asyncio.ensure_future(self._read([job, *siblings]))
        deadline, lock = asyncio.get_running_loop().time() + TIME_SLICE_SECONDS, asyncio.Lock()
        run_sibling = partial(self._run_one, versions, lock, deadline)
        try:
            # The leader comes last, because the slot is free as soon as its attempt has ended.
            await asyncio.gather(*(self._runner.run(each, run_sibling) for each in siblings))
            await self._run_one(versions, lock, None, job)
        finally:
            versions.cancel()

    async def _claim_siblings(self, job: Job) -> list[Job]:
        if job.claim.priority is Priority.LIVE or job.claim.failures:
            return []
        account_id = job.caller.account_id
        async with self._store.unit_of_work(account_id) as uow:
            ids = await uow.rows(SELECT_SIBLINGS)
        return await self._runner.claim(account_id, Lane.PARSE, ids, unreleased=True) if ids else []

    async def _read(self, jobs: list[Job]) -> dict[UUID, VersionFile]:
        async with self._store.unit_of_work(jobs[0].caller.account_id) as uow:
            rows = await uow.rows(SELECT_UNPARSED, ids=[job.run_id for job in jobs])
        return {row.id: row for row in rows}

    async def _run_one(
        self,
        versions: Awaitable[dict[UUID, VersionFile]],
        lock: asyncio.Lock,
        deadline: float | None,
        job: Job,
    ) -> None:
        lease = job.claim.lease
        if version := (await asyncio.shield(versions)).get(job.run_id):
            async with _turn(lock, deadline):
                with _as_job_failures():
                    parse = await self._parse(lease, version)
            parse.hands_over = not parse.is_container
            await self._writer.finish(parse)
            if parse.hands_over:
                return
        async with _turn(lock, deadline):
            with _as_job_failures():
                await self._unpacker.unpack(job)
        async with self._store.unit_of_work(lease.account_id) as uow:
            await hand_over_each(uow, [lease], Lane.INGEST)
            await uow.commit()

    async def restore_next(self, lease: Lease, page_token: str) -> tuple[str, JobFailure | None]:
        """Parse the next version that lacks chunks. Return the next page token, and any failure.

        A version with all its chunks is left alone: provenance and masks hold offsets into them.
        """
        page = Page(1, page_token)
        async with self._store.unit_of_work(lease.account_id) as uow:
            found = await uow.rows(SELECT_WITH_MISSING_CHUNKS, after=page.after, fetch=page.fetch)
        try:
            if found:
                with _as_job_failures():
                    await self._writer.finish(await self._parse(lease, found[0]))
        except (GiveUp, LimitedRetry, Retry) as failure:
            async with self._store.unit_of_work(lease.account_id) as uow:
                await leases.fence(uow, lease)
                await uow.execute(
                    RECORD_FAILED_RESTORE, id=found[0].id, error_class=failure.error_class
                )
                await uow.commit()
            return page.next_token(found), failure
        return page.next_token(found), None

    async def _parse(self, lease: Lease, version: VersionFile) -> Parse:
        """Install the OCR program if the file turns out to need it."""
        try:
            return await self._read_chunks(lease, version)
        except ParseError as error:
            if error.cause != OCR_NOT_INSTALLED:
                raise
            await downloads.tesseract()
            return await self._read_chunks(lease, version)

    async def _read_chunks(self, lease: Lease, version: VersionFile) -> Parse:
        account_id, parse = lease.account_id, Parse(lease, version.id)
        content = self._blobs.read(Blob(account_id, version.hash, version.blob_id))
        async with aclosing(
            self._parsers.chunks(content, version.size, version.file_name, account_id)
        ) as chunks:
            async for chunk in chunks:
                parse.add(chunk)
                # A current version's chunks are visible at once, so they commit with its masks.
                if len(parse.unsaved) == CHUNKS_PER_STATEMENT and not version.is_current:
                    await self._writer.save_chunks(parse)
        return parse


@asynccontextmanager
async def _turn(lock: asyncio.Lock, deadline: float | None) -> AsyncIterator[None]:
    """Hold the lock. A run that does not get it by the deadline is left to another job."""
    try:
        async with asyncio.timeout_at(deadline):
            await lock.acquire()
    except TimeoutError:
        raise Snooze(0) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _as_job_failures() -> Iterator[None]:
    try:
        yield
    except downloads.DownloadError:
        raise Retry("ocr_download_failed") from None
    except DataLoss:
        raise GiveUp("blob_damaged") from None
    except ParseError as error:
        if error.cause == "parser_crashed":  # it may have been killed, so try again
            raise LimitedRetry(error.cause, "repairable") from None
        raise GiveUp(
            error.cause, "terminal" if error.cause in TERMINAL_CAUSES else "repairable"
        ) from None
