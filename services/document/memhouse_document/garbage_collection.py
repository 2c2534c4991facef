"""Deletes blobs that no version uses, and the chunks of replaced or deleted versions.

A blob goes in two steps. Its row moves to `document.discards`, after which a foreign key stops any
version from using it. Then its bytes are deleted, which can be repeated after a crash.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from asyncpg import IntegrityConstraintViolationError

from memhouse.api.v1.options_pb2 import PERMISSION_COLLECT, PERMISSION_IMPORT
from memhouse.errors import Unavailable
from memhouse_blobs.store import Blob, BlobStore
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job

GRACE = timedelta(hours=1)  # longer than any upload may take
PAGE_SIZE = 100
RETRIED_IMPORT_SECONDS = 30


class DiscardedBlob(NamedTuple):
    """A blob whose bytes are still to be deleted."""

    id: UUID
    hash: bytes


class ImportState(NamedTuple):
    """What has happened to an Account since one of its imports failed."""

    has_succeeded: bool
    is_being_retried: bool


def _discard_unused(condition: str) -> Query[UUID]:
    return Query(
        UUID,
        f"""
        WITH unused AS (
            DELETE FROM document.blobs WHERE id = ANY (ARRAY(
                SELECT id FROM document.blobs b
                WHERE NOT EXISTS (SELECT FROM ingest.published_versions WHERE blob_id = b.id)
                  AND {condition}))
            RETURNING id, hash)
        INSERT INTO document.discards (id, hash) SELECT * FROM unused RETURNING id
        """,
    )


DISCARD_OLD = _discard_unused(
    "touched_at < now() - :grace ::interval LIMIT :size FOR UPDATE SKIP LOCKED"
)
DISCARD_BY_ID = _discard_unused("id = ANY (:ids) ORDER BY id FOR UPDATE")
SELECT_DISCARDED = Query(DiscardedBlob, "SELECT id, hash FROM document.discards LIMIT :size")
DELETE_DISCARDED = Statement("DELETE FROM document.discards WHERE id = ANY (:ids)")
# An import run's first attempt is the importing call itself, which may need the same blobs.
SELECT_IMPORT_STATE = Query(
    ImportState,
    """
    SELECT EXISTS (SELECT FROM admin.published_account) AS has_succeeded,
           EXISTS (SELECT FROM ledger.runs WHERE kind = 'import' AND id <> :id
                   AND state = 'running' AND attempt = 1) AS is_being_retried
    """,
)
DELETE_DEAD_CHUNKS = Query(
    UUID,
    """
    WITH dead AS MATERIALIZED (
        SELECT id FROM ingest.published_versions v WHERE state IN ('superseded', 'deleted')
           AND EXISTS (SELECT FROM document.chunks WHERE version_id = v.id) LIMIT :size
    ), chunks AS (DELETE FROM document.chunks WHERE version_id = ANY (ARRAY(TABLE dead))),
       parses AS (DELETE FROM document.parses WHERE version_id = ANY (ARRAY(TABLE dead)))
    TABLE dead
    """,
)


@dataclass(frozen=True)
class GarbageCollector:
    """Runs the hourly collection, and deletes particular blobs on request."""

    store: Store
    blobs: BlobStore

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_COLLECT)
        account_id = job.caller.account_id
        versions = await self._delete_in_pages(account_id, DELETE_DEAD_CHUNKS)
        try:
            await self._delete_in_pages(account_id, DISCARD_OLD, grace=GRACE)
        except IntegrityConstraintViolationError:
            raise Snooze(1) from None  # a very slow upload has just used one of the blobs
        return {"versions": versions, "blobs": await self._delete_discarded(account_id)}

    async def clear_failed_import(self, job: Job) -> Outcome:
        """A failed import leaves no Account, so the hourly collection would miss its blobs."""
        job.require(PERMISSION_IMPORT)
        account_id = job.caller.account_id
        async with self.store.unit_of_work(account_id) as uow:
            state = await uow.one(SELECT_IMPORT_STATE, id=job.run_id)
        if state.has_succeeded:
            return {"blobs": 0}
        if state.is_being_retried:
            raise Snooze(RETRIED_IMPORT_SECONDS)
        await self._delete_in_pages(account_id, DISCARD_OLD, grace=timedelta())
        return {"blobs": await self._delete_discarded(account_id)}

    async def delete_if_unused(self, account_id: UUID, blob_ids: Sequence[UUID]) -> None:
        """There is no grace period, so a concurrent upload of the same bytes must be repeated."""
        try:
            async with self.store.unit_of_work(account_id) as uow:
                await uow.execute(DISCARD_BY_ID, ids=blob_ids)
                await uow.commit()
        except IntegrityConstraintViolationError:
            raise Unavailable("An upload has just named one of the blobs. Try again.") from None
        await self._delete_discarded(account_id)

    async def _delete_in_pages(
        self, account_id: UUID, delete: Query[UUID], **parameters: object
    ) -> int:
        total = 0
        while True:
            async with self.store.unit_of_work(account_id) as uow:
                deleted = len(await uow.rows(delete, size=PAGE_SIZE, **parameters))
                await uow.commit()
            total += deleted
            if deleted < PAGE_SIZE:
                return total

    async def _delete_discarded(self, account_id: UUID) -> int:
        total = 0
        while True:
            async with self.store.unit_of_work(account_id) as uow:
                discarded = await uow.rows(SELECT_DISCARDED, size=PAGE_SIZE)
            if not discarded:
                return total
            for blob in discarded:
                await self.blobs.delete(Blob(account_id, blob.hash, blob.id))
            async with self.store.unit_of_work(account_id) as uow:
                await uow.execute(DELETE_DISCARDED, ids=[blob.id for blob in discarded])
                await uow.commit()
            total += len(discarded)
