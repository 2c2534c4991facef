"""Indexes a version's chunks, and drops them when it is a tombstone or erased."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse_models.embedding import Embedding
from memhouse_models.meter import Purpose
from memhouse_projection.indexes import drop_entries, entries_for, page_size
from memhouse_projection.items import CHUNK, KEYWORDS
from memhouse_store import leases
from memhouse_store.database import Store
from memhouse_store.ids import chunk_id
from memhouse_store.leases import Lease
from memhouse_store.unit_of_work import UnitOfWork

VERSION = text("""
    SELECT scope_id, state IN ('pending', 'current') AS wanted,
           coalesce((SELECT chunks FROM projection.versions
                     WHERE version_id = :id AND index = :index), 0) AS indexed
    FROM ingest.published_versions WHERE id = :id
""")
# A chunk that goes on from an earlier one is found by its headings too.
INDEXED_TEXT = "concat_ws(E'\\n', heading, text)"
PAGE = text(f"""
    SELECT id, {INDEXED_TEXT} AS text FROM {CHUNK.stored}
    WHERE version_id = :id AND position >= :after ORDER BY position LIMIT :size
""")
ADVANCE = text("""
    INSERT INTO projection.versions (version_id, index, scope_id, chunks)
    VALUES (:id, :index, :scope_id, :chunks)
    ON CONFLICT (version_id, index, account_id) DO UPDATE SET chunks = excluded.chunks
""")
COUNT = text(f"""
    INSERT INTO projection.cursors AS c (scope_id, action, index, seq, items, total_length)
    VALUES (:scope_id, '{CHUNK.arrival}', '{KEYWORDS}', 0, :items, :total_length)
    ON CONFLICT (account_id, scope_id, action, index) DO UPDATE
    SET items = c.items + excluded.items, total_length = c.total_length + excluded.total_length
""")
HELD = text("SELECT true FROM projection.versions WHERE version_id = :id LIMIT 1")
FORGET = text("DELETE FROM projection.versions WHERE version_id = :id RETURNING chunks")


@dataclass(frozen=True)
class ChunkIndex:
    store: Store
    embedding: Embedding

    async def step(self, version_id: UUID, index: str, lease: Lease) -> bool:
        """Bring the index one page nearer to the version's state. Return whether to go on."""
        purpose = Purpose.of(lease)
        place = {"id": version_id, "index": index}
        async with self.store.unit_of_work(purpose.account_id) as uow:
            version = await uow.row(VERSION, **place)
            if not (version and version.wanted):
                await drop_version(uow, version_id)
                await uow.commit()
                return False
            page = await uow.rows(PAGE, id=version_id, after=version.indexed, size=page_size(index))
        if not page:
            return False
        texts = {chunk.id: chunk.text for chunk in page}
        entries = await entries_for(index, version.scope_id, texts, self.embedding, purpose)
        async with self.store.unit_of_work(purpose.account_id) as uow:
            await leases.hold(uow, lease)
            await uow.lock(version_id)
            if entries and await uow.one(VERSION, **place) == version:
                scope = {"scope_id": version.scope_id}
                await uow.execute(ADVANCE, **place, **scope, chunks=version.indexed + len(page))
                await entries.write(uow)
                if index == KEYWORDS:
                    await uow.execute(
                        COUNT, **scope, items=len(page), total_length=entries.total_length
                    )
                await uow.commit()
        return True


async def is_indexed(uow: UnitOfWork, version_id: UUID) -> bool:
    """If so, it stays so until the commit. Entries for one that is not would never be dropped."""
    await uow.lock(version_id)
    return bool(await uow.row(HELD, id=version_id))


async def drop_version(uow: UnitOfWork, version_id: UUID) -> None:
    """The chunks themselves may be gone by now, so their ids are derived."""
    await uow.lock(version_id)
    if held := await uow.rows(FORGET, id=version_id):
        ids = [chunk_id(version_id, at) for at in range(max(row.chunks for row in held))]
        await drop_entries(uow, ids, CHUNK)
