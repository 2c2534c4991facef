"""Deletes what an erasure has left in this service."""

from uuid import UUID

from sqlalchemy import text

from memhouse_document.garbage_collection import Collection
from memhouse_jobs.leases import Lease

_ERASED = "ARRAY(SELECT id FROM governance.erased_items WHERE erasure_id = :id AND type = '{}')"

DROP_CHUNKS = text(f"""
    WITH chunks AS (
        DELETE FROM document.chunks WHERE version_id = ANY ({_ERASED.format("version")}))
    DELETE FROM document.parses WHERE version_id = ANY ({_ERASED.format("version")})
""")
# A cursor is a file's path too, so the listing starts again.
FORGET_FILES = text(f"""
    WITH forgotten AS (
        DELETE FROM document.connector_files f USING document.connectors c, LATERAL (
            SELECT substr(source, length(c.name) + 2) AS path
            FROM ingest.erased_among(c.scope_id, ARRAY(
                SELECT c.name || '/' || path FROM document.connector_files
                WHERE connector_id = c.id))) erased
        WHERE cardinality({_ERASED.format("document")}) > 0
          AND f.connector_id = c.id AND f.path = erased.path
        RETURNING connector_id)
    UPDATE document.connectors SET listing = listing + 1, cursor = NULL, partial = false
    WHERE id IN (TABLE forgotten)
""")
BLOBS = text(f"SELECT {_ERASED.format('blob')} AS ids")


async def purge(collection: Collection, lease: Lease) -> None:
    async with collection.store.unit_of_work(lease.account_id) as uow:
        await uow.execute(DROP_CHUNKS, id=lease.run_id)
        await uow.execute(FORGET_FILES, id=lease.run_id)
        blob_ids: list[UUID] = (await uow.one(BLOBS, id=lease.run_id)).ids
        await uow.commit()
    await collection.delete_unless_named(lease.account_id, blob_ids)
