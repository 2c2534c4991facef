"""Indexes the chunks of document versions, and unindexes those of replaced or deleted ones.

A version is indexed while it is still pending, so it is searchable as soon as it becomes current.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_jobs.lease_batches import fence_each
from memhouse_jobs.leases import Lease
from memhouse_projection.indexing.index import Index, IndexWrite, lock_indexes
from memhouse_projection.indexing.removal import unindex_version
from memhouse_projection.items import ITEM_COLUMNS, Item, ItemRow, ItemType
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.database import Store
from memhouse_store.ids import chunk_id
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class VersionProgress(NamedTuple):
    """How much of a pending or current version one index holds."""

    version_id: UUID
    scope_id: UUID
    index_name: str
    indexed_chunks: int
    chunks: int


SELECT_PROGRESS = Query(
    VersionProgress,
    """
    SELECT v.id AS version_id, scope_id, index_name,
           coalesce((SELECT p.chunks FROM projection.versions p
                     WHERE version_id = v.id AND index = index_name), 0) AS indexed_chunks, chunks
    FROM unnest(:ids ::uuid[]) AS v (id), LATERAL (
        SELECT scope_id, (SELECT coalesce(max(position) + 1, 0) FROM document.published_chunks
                          WHERE version_id = v.id) AS chunks
        FROM ingest.published_versions
        WHERE id = v.id AND (state IN ('pending', 'current')) IS TRUE LIMIT 1) live,
        unnest(:indexes ::text[]) AS index_name
    ORDER BY v.id, index_name
    """,
)
SELECT_CHUNKS = Query(
    ItemRow,
    f"""
    SELECT chunk.* FROM unnest(:ids ::uuid[], :starts ::integer[], :stops ::integer[])
        AS page (version, low, high), LATERAL (
        SELECT {ITEM_COLUMNS[ItemType.CHUNK]} FROM document.masked_chunks,
            (SELECT occurred_at, utc_offset,
                    (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id)
             FROM ingest.published_versions WHERE id = page.version) version
        WHERE version_id = page.version AND position >= low AND position < high OFFSET 0) chunk
    """,
)
UPSERT_PROGRESS = BulkInsert(
    "projection.versions",
    "ON CONFLICT (version_id, index, account_id) DO UPDATE SET chunks = excluded.chunks",
    version_id="uuid",
    index="text",
    scope_id="uuid",
    chunks="integer",
)
SELECT_INDEXED_SCOPES = Query(
    UUID, "SELECT DISTINCT scope_id FROM projection.versions WHERE version_id = ANY (:ids)"
)


async def index_versions(
    store: Store, leases: Sequence[Lease], version_ids: Sequence[UUID], indexes: Sequence[Index]
) -> bool:
    """Add the versions' next page of chunks to the indexes, and unindex those that are not live.

    Return whether to call again.
    """
    account_id, by_name = leases[0].account_id, {index.name: index for index in indexes}
    keys = {"ids": sorted(set(version_ids)), "indexes": list(by_name)}
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        progress = await uow.rows(SELECT_PROGRESS, **keys)
        if dead_ids := set(version_ids) - {each.version_id for each in progress}:
            await _unindex(uow, sorted(dead_ids))
        if not (behind := [each for each in progress if each.indexed_chunks < each.chunks]):
            await uow.commit()
            return False
        page = _next_page(behind, min(by_name[each.index_name].page_size for each in behind))
        rows = await uow.rows(
            SELECT_CHUNKS,
            ids=list(page),
            starts=[each.start for each in page.values()],
            stops=[each.stop for each in page.values()],
        )
        await uow.commit()
    steps = {
        each: range(each.indexed_chunks, page[each.version_id].stop)
        for each in behind
        if each.indexed_chunks in page.get(each.version_id, ())
    }
    writes = await _prepare(steps, {row.id: Item.from_row(row) for row in rows}, by_name)
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        await fence_each(uow, leases)
        await uow.lock(*page)
        await lock_indexes(uow, *{each.scope_id for each in steps})
        if not steps.keys() <= set(await uow.rows(SELECT_PROGRESS, **keys)):
            return True  # another run has changed one of them
        reached = [
            each._asdict() | {"index": each.index_name, "chunks": positions.stop}
            for each, positions in steps.items()
        ]
        await uow.insert(UPSERT_PROGRESS, reached)
        for write in writes:
            await write(uow)
        await uow.commit()
    return any(each not in steps or steps[each].stop < each.chunks for each in behind)


def _next_page(behind: Sequence[VersionProgress], size: int) -> dict[UUID, range]:
    """The positions to read in each version. They begin where its slowest index is."""
    page = {}
    for each in sorted(behind, key=lambda each: (each.version_id, each.indexed_chunks)):
        if size and each.version_id not in page:
            page[each.version_id] = range(each.indexed_chunks, each.chunks)[:size]
            size -= len(page[each.version_id])
    return page


async def _prepare(
    steps: Mapping[VersionProgress, range], items: Mapping[UUID, Item], indexes: Mapping[str, Index]
) -> list[IndexWrite]:
    wanted: defaultdict[tuple[str, UUID], list[Item]] = defaultdict(list)
    for each, positions in steps.items():
        ids = (chunk_id(each.version_id, position) for position in positions)
        wanted[each.index_name, each.scope_id] += filter(None, map(items.get, ids))
    return [
        await indexes[name].prepare(scope_id, chunks)
        for (name, scope_id), chunks in wanted.items()
        if chunks
    ]


async def _unindex(uow: UnitOfWork, version_ids: Sequence[UUID]) -> None:
    """All the locks come first, to keep their order."""
    await uow.lock(*version_ids)
    await lock_indexes(uow, *await uow.rows(SELECT_INDEXED_SCOPES, ids=version_ids))
    for version_id in version_ids:
        await unindex_version(uow, version_id)
