"""An import: verify, store the blobs, and then commit every row in one transaction.

The call holds the lease of a run. If it fails or dies, a worker gets it and deletes the blobs.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from sqlalchemy import text

from memhouse.document.v1.document_pb2 import WriteBlobRequest, WriteBlobResponse
from memhouse.errors import Conflict, LeaseLost, Unavailable
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_jobs import leases, queue
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from memhouse_portability.archive_reader import Archive
from memhouse_portability.import_commit import arrive
from memhouse_portability.progress import begin
from memhouse_portability.spool_file import in_thread, pulled
from memhouse_portability.verification import bytes_to_verify, verify
from memhouse_store.ids import new_id
from memhouse_workers.cancellation import cancel_and_wait
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

BLOBS_AT_ONCE = 4
SETTLE_SECONDS = 5  # for blobs that were on their way when an import failed

ELSEWHERE = "An Account keeps its id, so import it into another deployment."
TAKEN = text("""
    SELECT EXISTS (SELECT FROM admin.accounts) AS account,
           admin.find_account(:name) IS NOT NULL AS name
""")


@dataclass(frozen=True)
class Import:
    deps: Dependencies
    asked: pb.ImportAccountRequest
    progress: pb.Progress

    async def run(self, file: IO[bytes], most_bytes: int, actor: str) -> pb.ImportAccountResponse:
        archive = await in_thread(Archive, file, most_bytes)
        contents = archive.manifest.contents(self.asked.name)
        begin(self.progress, pb.STAGE_VERIFYING, bytes_to_verify(archive))
        async for size in pulled(verify(archive)):
            self.progress.done += size
        conflict = await self._conflict(archive, contents.name)
        if self.asked.validate_only:
            cause = str(conflict) if conflict else None
            return pb.ImportAccountResponse(contents=contents, conflict=cause)
        if conflict:
            raise conflict
        job = await self._start_run(archive)
        try:
            api_key, admin_key = await self._store(archive, job, contents.name, actor)
        except BaseException:
            with suppress(LeaseLost, Unavailable):
                await self.deps.runner.record(job, Snooze(SETTLE_SECONDS))
            raise
        return pb.ImportAccountResponse(api_key=api_key, admin_key=admin_key, contents=contents)

    async def _conflict(self, archive: Archive, name: str) -> Conflict | None:
        account_id = archive.manifest.account_id
        async with self.deps.store.unit_of_work(account_id) as uow:
            taken = await uow.one(TAKEN, name=name.replace("\0", "\ufffd"))
        if taken.account:
            return Conflict(f"Account {account_id} already exists here. {ELSEWHERE}", "file")
        if taken.name:
            return Conflict("Another Account here has this name. Give it a new name.", "name")
        return None

    async def _start_run(self, archive: Archive) -> Job:
        account_id, attempts = archive.manifest.account_id, self.deps.runner
        run = Run(new_id(), JobKind.IMPORT, delay=attempts.lease)
        async with self.deps.store.unit_of_work(account_id) as uow:
            await queue.enqueue(uow, [run])
            await uow.commit()
        for job in await attempts.claim(account_id, [run.id], unreleased=True):
            return job
        raise _stalled()

    async def _store(self, archive: Archive, job: Job, name: str, actor: str) -> list[str]:
        try:
            async with self.deps.runner.holding(job):
                await self._write_blobs(archive, job)
            store = self.deps.store
            async with store.unit_of_work(job.caller.account_id, lookups=True) as uow:
                # Its lock on the run stands in for the lease from here on.
                await leases.complete(uow, job.claim.lease, {"blobs": len(archive.blobs)})
                keys = await arrive(uow, archive, name, actor, self.progress)
                await uow.commit()
        except LeaseLost:
            raise _stalled() from None
        return keys

    async def _write_blobs(self, archive: Archive, job: Job) -> None:
        async def write(paths: Iterator[str]) -> None:
            for path in paths:
                pieces = (WriteBlobRequest(file=p) async for p in pulled(archive.pieces(path)))
                await channels.send(WriteBlobRequest, pieces, WriteBlobResponse, job.token)
                self.progress.done += archive.blobs[path]

        begin(self.progress, pb.STAGE_BLOBS, sum(archive.blobs.values()))
        channels, shared = self.deps.channels, iter(archive.blobs)
        writers = [asyncio.create_task(write(shared)) for _ in range(BLOBS_AT_ONCE)]
        try:
            await asyncio.gather(*writers)
        finally:
            await cancel_and_wait(writers, patience=5)


def _stalled() -> Unavailable:
    return Unavailable("The import stalled for longer than its lease, and is undone. Try again.")
