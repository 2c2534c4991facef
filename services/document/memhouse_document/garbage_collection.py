"""The hourly collection of blobs that no version names, and of tombstones' chunks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from asyncpg import IntegrityConstraintViolationError
from sqlalchemy import TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_COLLECT, PERMISSION_IMPORT
from memhouse.errors import Unavailable
from memhouse_blobs.store import Blob, BlobStore
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job

GRACE = timedelta(hours=1)  # longer than any upload may take
PAGE = 100
RETRIED_IMPORT_SECONDS = 30

# From here on, the foreign key keeps any version from naming these blobs.
_DISCARD = """
    WITH orphans AS (
        DELETE FROM document.blobs WHERE id = ANY (ARRAY(
            SELECT id FROM document.blobs b
            WHERE NOT EXISTS (SELECT FROM ingest.published_versions WHERE blob_id = b.id) AND {}))
        RETURNING id, hash)
    INSERT INTO document.discards (id, hash) SELECT * FROM orphans RETURNING id
"""
DISCARD = text(
    _DISCARD.format("touched_at < now() - :grace ::interval LIMIT :size FOR UPDATE SKIP LOCKED")
)
DISCARD_THESE = text(_DISCARD.format("id = ANY (:ids) ORDER BY id FOR UPDATE"))
DISCARDS = text("SELECT hash, id FROM document.discards LIMIT :size")
FORGET = text("DELETE FROM document.discards WHERE id = ANY (:ids)")
# A first attempt is an import's own call, which may be about to name the same blobs.
IMPORT = text("""
    SELECT EXISTS (SELECT FROM admin.published_account) AS has_succeeded,
           EXISTS (SELECT FROM ledger.runs WHERE kind = 'import' AND id <> :id
                   AND state = 'running' AND attempt = 1) AS is_retried
""")
DROP_CHUNKS = text("""
    WITH dead AS MATERIALIZED (
        SELECT id FROM ingest.published_versions v WHERE state IN ('superseded', 'deleted')
           AND EXISTS (SELECT FROM document.chunks WHERE version_id = v.id) LIMIT :size
    ), chunks AS (DELETE FROM document.chunks WHERE version_id = ANY (ARRAY(TABLE dead))),
       parses AS (DELETE FROM document.parses WHERE version_id = ANY (ARRAY(TABLE dead)))
    TABLE dead
""")


@dataclass(frozen=True)
class Collection:
    store: Store
    blobs: BlobStore

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_COLLECT)
        account_id = job.caller.account_id
        versions = await self._repeat(account_id, DROP_CHUNKS)
        try:
            await self._repeat(account_id, DISCARD)
        except IntegrityConstraintViolationError:
            raise Snooze(1) from None  # a very late upload has just named one
        return {"versions": versions, "blobs": await self._delete_discards(account_id)}

    async def clear_failed_import(self, job: Job) -> Outcome:
        """The hourly collection would never reach the blobs of an Account that does not exist."""
        job.require(PERMISSION_IMPORT)
        account_id = job.caller.account_id
        async with self.store.unit_of_work(account_id) as uow:
            since = await uow.one(IMPORT, id=job.run_id)
        if since.has_succeeded:
            return {"blobs": 0}
        if since.is_retried:
            raise Snooze(RETRIED_IMPORT_SECONDS)
        await self._repeat(account_id, DISCARD, grace=timedelta())
        return {"blobs": await self._delete_discards(account_id)}

    async def delete_unless_named(self, account_id: UUID, blob_ids: Sequence[UUID]) -> None:
        """With no grace, so an upload of the same bytes at this moment has to be repeated."""
        try:
            async with self.store.unit_of_work(account_id) as uow:
                await uow.execute(DISCARD_THESE, ids=blob_ids)
                await uow.commit()
        except IntegrityConstraintViolationError:
            raise Unavailable("An upload has just named one of the blobs. Try again.") from None
        await self._delete_discards(account_id)

    async def _repeat(
        self, account_id: UUID, statement: TextClause, grace: timedelta = GRACE
    ) -> int:
        done = 0
        while True:
            async with self.store.unit_of_work(account_id) as uow:
                page = len(await uow.rows(statement, grace=grace, size=PAGE))
                await uow.commit()
            done += page
            if page < PAGE:
                return done

    async def _delete_discards(self, account_id: UUID) -> int:
        deleted = 0
        while True:
            async with self.store.unit_of_work(account_id) as uow:
                discards = await uow.rows(DISCARDS, size=PAGE)
            if not discards:
                return deleted
            for discard in discards:
                await self.blobs.delete(Blob(account_id, discard.hash, discard.id))
            async with self.store.unit_of_work(account_id) as uow:
                await uow.execute(FORGET, ids=[discard.id for discard in discards])
                await uow.commit()
            deleted += len(discards)
