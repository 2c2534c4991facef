"""Parses a version and stages its chunks. They become visible with governance's commit."""

from contextlib import aclosing
from dataclasses import dataclass

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_PROCESS
from memhouse.errors import DataLoss
from memhouse_blobs.store import Blob, BlobStore
from memhouse_document.parsing.errors import FINAL, Unreadable
from memhouse_document.parsing.pool import ParserPool
from memhouse_jobs import leases
from memhouse_jobs.kinds import Lane
from memhouse_jobs.leases import Lease
from memhouse_rpc.wire_values import Page
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.database import Store
from memhouse_store.ids import chunk_id
from memhouse_store.legacy import Row
from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry
from memhouse_workers.runner import Job

CHUNKS_AT_ONCE = 500

UNPARSED = text("""
    SELECT id, blob_id, hash, size, file_name FROM ingest.published_versions v
    WHERE id = :id AND state IN ('pending', 'current')
      AND NOT EXISTS (SELECT FROM document.parses WHERE version_id = v.id)
""")
INCOMPLETE = text("""
    SELECT id, blob_id, hash, size, file_name FROM ingest.published_versions v
    WHERE id > :after AND state = 'current'
      AND (SELECT chunks FROM document.parses WHERE version_id = v.id) IS DISTINCT FROM
          (SELECT count(*) FROM document.chunks WHERE version_id = v.id)
    ORDER BY id LIMIT :fetch
""")
# What an interrupted attempt staged is overwritten, as another parser may have made it.
STAGE = BulkInsert(
    "document.chunks",
    "ON CONFLICT (account_id, id) DO UPDATE SET (section, start, page, heading, text) = "
    "(excluded.section, excluded.start, excluded.page, excluded.heading, excluded.text)",
    id="uuid",
    version_id="uuid",
    position="integer",
    section="integer",
    start="bigint",
    page="integer",
    heading="text",
    text="text",
)
FINISH = text("""
    WITH surplus AS (DELETE FROM document.chunks WHERE version_id = :id AND position >= :chunks)
    INSERT INTO document.parses (version_id, chunks, sections) VALUES (:id, :chunks, :sections)
    ON CONFLICT (account_id, version_id) DO UPDATE
    SET chunks = excluded.chunks, sections = excluded.sections
""")


@dataclass(frozen=True)
class Staging:
    store: Store
    blobs: BlobStore
    parsers: ParserPool

    async def run(self, job: Job) -> None:
        job.require(PERMISSION_PROCESS)
        lease = job.claim.lease
        async with self.store.unit_of_work(lease.account_id) as uow:
            version = await uow.row(UNPARSED, id=lease.run_id)
        if version and (failure := await self._try_to_stage(lease, version)):
            raise failure
        async with self.store.unit_of_work(lease.account_id) as uow:
            await leases.hand_over(uow, lease, Lane.INGEST)
            await uow.commit()

    async def restore(self, lease: Lease, page_token: str) -> tuple[str, JobFailure | None]:
        """Chunks that are all there are left alone: provenance and masks hold offsets into them."""
        page = Page(1, page_token)
        async with self.store.unit_of_work(lease.account_id) as uow:
            versions = await uow.rows(INCOMPLETE, after=page.after, fetch=page.fetch)
        setback = await self._try_to_stage(lease, versions[0]) if versions else None
        return page.next_token(versions), setback

    async def _try_to_stage(self, lease: Lease, version: Row) -> JobFailure | None:
        try:
            await self._stage(lease, version)
        except DataLoss:
            return GiveUp("blob_damaged")
        except Unreadable as unreadable:
            if unreadable.cause == "parser_crashed":  # or somebody killed it
                return LimitedRetry(unreadable.cause, "repairable")
            return GiveUp(
                unreadable.cause, "terminal" if unreadable.cause in FINAL else "repairable"
            )
        return None

    async def _stage(self, lease: Lease, version: Row) -> None:
        account_id = lease.account_id
        content = self.blobs.read(Blob(account_id, version.hash, version.blob_id))
        rows: list[dict[str, object]] = []
        count = sections = 0
        async with aclosing(
            self.parsers.chunks(content, version.size, version.file_name)
        ) as chunks:
            async for chunk in chunks:
                place = {
                    "id": chunk_id(version.id, count),
                    "version_id": version.id,
                    "position": count,
                }
                rows.append(chunk._asdict() | place)
                count, sections = count + 1, chunk.section + 1
                if len(rows) == CHUNKS_AT_ONCE:
                    async with self.store.unit_of_work(account_id) as uow:
                        await leases.fence(uow, lease)
                        await uow.insert(STAGE, rows)
                        await uow.commit()
                    rows = []
        async with self.store.unit_of_work(account_id) as uow:
            await leases.fence(uow, lease)
            await uow.insert(STAGE, rows)
            await uow.execute(FINISH, id=version.id, chunks=count, sections=sections)
            await uow.commit()
