"""Indexes a version's chunks, before or after its commit, and drops a tombstone's."""

from uuid import UUID

from sqlalchemy import text

from memhouse_jobs import leases
from memhouse_jobs.leases import Lease
from memhouse_projection.indexing.index import Index, lock_indexes
from memhouse_projection.indexing.removal import drop_version
from memhouse_projection.items import COLUMNS, Item, ItemType
from memhouse_store.database import Store

VERSION = text("""
    SELECT scope_id, state IN ('pending', 'current') AS wanted,
           coalesce((SELECT chunks FROM projection.versions
                     WHERE version_id = :id AND index = :index), 0) AS indexed
    FROM ingest.published_versions WHERE id = :id
""")
PAGE = text(f"""
    SELECT {COLUMNS[ItemType.CHUNK]} FROM document.masked_chunks,
        (SELECT occurred_at, utc_offset,
                (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id)
         FROM ingest.published_versions WHERE id = :id) version
    WHERE version_id = :id AND position >= :after ORDER BY position LIMIT :size
""")
ADVANCE = text("""
    INSERT INTO projection.versions (version_id, index, scope_id, chunks)
    VALUES (:id, :index, :scope_id, :chunks)
    ON CONFLICT (version_id, index, account_id) DO UPDATE SET chunks = excluded.chunks
""")


async def index_version(store: Store, lease: Lease, version_id: UUID, index: Index) -> bool:
    """Bring the index one page nearer to the version's state. Return whether to go on."""
    place = {"id": version_id, "index": index.name}
    async with store.unit_of_work(lease.account_id) as uow:
        version = await uow.row(VERSION, **place)
        if not (version and version.wanted):
            await drop_version(uow, version_id)
            await uow.commit()
            return False
        page = await uow.rows(PAGE, id=version_id, after=version.indexed, size=index.page_size)
    if not page:
        return False
    write = await index.prepare(version.scope_id, [Item.of(chunk) for chunk in page])
    async with store.unit_of_work(lease.account_id) as uow:
        await leases.fence(uow, lease)
        await uow.lock(version_id)
        await lock_indexes(uow, version.scope_id)
        if await uow.one(VERSION, **place) == version:
            chunks = version.indexed + len(page)
            await uow.execute(ADVANCE, **place, scope_id=version.scope_id, chunks=chunks)
            await write(uow)
            await uow.commit()
    return True
