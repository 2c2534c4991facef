"""Indexes the chunks of a document version, and unindexes those of a replaced or deleted one.

A version is indexed while it is still pending, so it is searchable as soon as it becomes current.
"""

from typing import NamedTuple
from uuid import UUID

from memhouse_jobs import leases
from memhouse_jobs.leases import Lease
from memhouse_projection.indexing.index import Index, lock_indexes
from memhouse_projection.indexing.removal import unindex_version
from memhouse_projection.items import ITEM_COLUMNS, Item, ItemRow, ItemType
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement


class VersionProgress(NamedTuple):
    """How much of a version one index holds."""

    scope_id: UUID
    is_live: bool  # pending or current
    indexed_chunks: int


SELECT_PROGRESS = Query(
    VersionProgress,
    """
    SELECT scope_id, state IN ('pending', 'current') AS is_live,
           coalesce((SELECT chunks FROM projection.versions
                     WHERE version_id = :id AND index = :index), 0) AS indexed_chunks
    FROM ingest.published_versions WHERE id = :id
    """,
)
SELECT_CHUNKS = Query(
    ItemRow,
    f"""
    SELECT {ITEM_COLUMNS[ItemType.CHUNK]} FROM document.masked_chunks,
        (SELECT occurred_at, utc_offset,
                (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id)
         FROM ingest.published_versions WHERE id = :id) version
    WHERE version_id = :id AND position >= :start ORDER BY position LIMIT :size
    """,
)
UPSERT_PROGRESS = Statement("""
    INSERT INTO projection.versions (version_id, index, scope_id, chunks)
    VALUES (:id, :index, :scope_id, :chunks)
    ON CONFLICT (version_id, index, account_id) DO UPDATE SET chunks = excluded.chunks
""")


async def index_version(store: Store, lease: Lease, version_id: UUID, index: Index) -> bool:
    """Index the version's next page of chunks, or unindex it. Return whether to call again."""
    key = {"id": version_id, "index": index.name}
    async with store.unit_of_work(lease.account_id) as uow:
        progress = await uow.row(SELECT_PROGRESS, **key)
        if not (progress and progress.is_live):
            await unindex_version(uow, version_id)
            await uow.commit()
            return False
        start = progress.indexed_chunks
        page = await uow.rows(SELECT_CHUNKS, id=version_id, start=start, size=index.page_size)
    if not page:
        return False
    write = await index.prepare(progress.scope_id, [Item.from_row(chunk) for chunk in page])
    async with store.unit_of_work(lease.account_id) as uow:
        await leases.fence(uow, lease)
        await uow.lock(version_id)
        await lock_indexes(uow, progress.scope_id)
        if await uow.one(SELECT_PROGRESS, **key) == progress:  # else another run changed it
            chunks = start + len(page)
            await uow.execute(UPSERT_PROGRESS, **key, scope_id=progress.scope_id, chunks=chunks)
            await write(uow)
            await uow.commit()
    return True
