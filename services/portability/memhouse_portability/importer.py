"""Imports an archive: verifies it, stores its blobs, then commits every row in one transaction.

The call holds the lease of a run. If the call fails or dies, a worker claims that run and deletes
the blobs.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

from memhouse.document.v1.document_pb2 import WriteBlobRequest, WriteBlobResponse
from memhouse.errors import Conflict, LeaseLost, Unavailable
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_jobs import leases, queue
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from memhouse_portability.archive_reader import ArchiveReader
from memhouse_portability.import_commit import import_records
from memhouse_portability.progress import begin_stage
from memhouse_portability.spool_file import in_thread, iterate_in_thread
from memhouse_portability.verification import bytes_to_verify, verify
from memhouse_store.ids import new_id
from memhouse_store.sql import Query
from memhouse_workers.cancellation import cancel_and_wait
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

CONCURRENT_BLOB_WRITES = 4
CLEANUP_DELAY_SECONDS = 5  # lets blob writes finish that were under way when an import failed


class ConflictRow(NamedTuple):
    """Whether this deployment already has an Account with the archive's id, or with its name."""

    id_taken: bool
    name_taken: bool


SELECT_CONFLICTS = Query(
    ConflictRow,
    """
    SELECT EXISTS (SELECT FROM admin.accounts) AS id_taken,
           admin.find_account(:name) IS NOT NULL AS name_taken
    """,
)


@dataclass(frozen=True)
class Importer:
    """One import of an archive. It updates `progress` as it goes."""

    deps: Dependencies
    request: pb.ImportAccountRequest
    progress: pb.Progress

    async def run(self, file: IO[bytes], max_bytes: int, actor: str) -> pb.ImportAccountResponse:
        archive = await in_thread(ArchiveReader, file, max_bytes)
        contents = archive.manifest.contents(self.request.name)
        begin_stage(self.progress, pb.STAGE_VERIFYING, bytes_to_verify(archive))
        async for size in iterate_in_thread(verify(archive)):
            self.progress.done += size
        conflict = await self._find_conflict(archive, contents.name)
        if self.request.validate_only:
            cause = str(conflict) if conflict else None
            return pb.ImportAccountResponse(contents=contents, conflict=cause)
        if conflict:
            raise conflict
        job = await self._start_run(archive)
        try:
            api_key, admin_key = await self._store(archive, job, contents.name, actor)
        except BaseException:
            with suppress(LeaseLost, Unavailable):
                await self.deps.runner.record(job, Snooze(CLEANUP_DELAY_SECONDS))
            raise
        return pb.ImportAccountResponse(api_key=api_key, admin_key=admin_key, contents=contents)

    async def _find_conflict(self, archive: ArchiveReader, name: str) -> Conflict | None:
        account_id = archive.manifest.account_id
        async with self.deps.store.unit_of_work(account_id) as uow:
            existing = await uow.one(SELECT_CONFLICTS, name=name.replace("\0", "\ufffd"))
        if existing.id_taken:
            return Conflict(
                f"Account {account_id} already exists here. "
                "An Account keeps its id, so import it into another deployment.",
                "file",
            )
        if existing.name_taken:
            return Conflict("Another Account here has this name. Give it a new name.", "name")
        return None

    async def _start_run(self, archive: ArchiveReader) -> Job:
        account_id, runner = archive.manifest.account_id, self.deps.runner
        run = Run(new_id(), JobKind.IMPORT, delay=runner.lease)
        async with self.deps.store.unit_of_work(account_id) as uow:
            await queue.enqueue(uow, [run])
            await uow.commit()
        for job in await runner.claim(account_id, run.kind.spec.lane, [run.id], unreleased=True):
            return job
        raise _lease_lost_error()

    async def _store(self, archive: ArchiveReader, job: Job, name: str, actor: str) -> list[str]:
        try:
            async with self.deps.runner.holding(job):
                await self._write_blobs(archive, job)
            store = self.deps.store
            async with store.unit_of_work(job.caller.account_id, generic_plans=True) as uow:
                # This locks the run's row until the commit, so the lease needs no more renewing.
                await leases.complete(uow, job.claim.lease, {"blobs": len(archive.blobs)})
                keys = await import_records(uow, archive, name, actor, self.progress)
                await uow.commit()
        except LeaseLost:
            raise _lease_lost_error() from None
        return keys

    async def _write_blobs(self, archive: ArchiveReader, job: Job) -> None:
        async def write(paths: Iterator[str]) -> None:
            for path in paths:
                chunks = (
                    WriteBlobRequest(file=p) async for p in iterate_in_thread(archive.chunks(path))
                )
                await channels.send(WriteBlobRequest, chunks, WriteBlobResponse, job.token)
                self.progress.done += archive.blobs[path]

        begin_stage(self.progress, pb.STAGE_BLOBS, sum(archive.blobs.values()))
        channels, remaining = self.deps.channels, iter(archive.blobs)
        writers = [asyncio.create_task(write(remaining)) for _ in range(CONCURRENT_BLOB_WRITES)]
        try:
            await asyncio.gather(*writers)
        finally:
            await cancel_and_wait(writers, patience=5)


def _lease_lost_error() -> Unavailable:
    return Unavailable("The import stalled for longer than its lease, and is undone. Try again.")
