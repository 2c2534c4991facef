"""Removes entries from all indexes: of erased items, masked items, a version or a whole scope."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_jobs import leases, queue, runs
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.cards import CARD_INDEX
from memhouse_projection.indexing.entities import ENTITY_INDEX
from memhouse_projection.indexing.index import lock_indexes
from memhouse_projection.indexing.keywords import DELETE_SEGMENTS_OF_SCOPE, delete_postings
from memhouse_projection.indexing.recall_documents import RECALL_DOCUMENTS
from memhouse_projection.indexing.vectors import VECTORS
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import Page
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.database import Store
from memhouse_store.ids import chunk_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

PURGE_BATCH_SIZE = 1000
VECTORS_DROPPED = "vectors-dropped"  # a signal's topic is this, a dot and the scope's id


class _ErasedItem(NamedTuple):
    id: UUID
    type: str


class _Source(NamedTuple):
    id: UUID
    scope_id: UUID


_TABLES_WITHOUT_TOTALS = [VECTORS, *ENTITY_INDEX.tables, *CARD_INDEX.tables]
_ENTRY_TABLES = [each.table for each in (RECALL_DOCUMENTS, *_TABLES_WITHOUT_TOTALS)]
DELETE_SCOPE = [
    Statement(f"DELETE FROM {table} WHERE scope_id = :scope_id")
    for table in (*_ENTRY_TABLES, "projection.totals", "projection.versions", "projection.cursors")
] + [DELETE_SEGMENTS_OF_SCOPE]
SELECT_SCOPES_OF_ITEMS = Query(
    UUID,
    " UNION ".join(f"SELECT scope_id FROM {t} WHERE item_id = ANY (:ids)" for t in _ENTRY_TABLES)
    + " ORDER BY 1",
)
SELECT_SCOPE_OF_VERSION = Query(
    UUID, "SELECT scope_id FROM projection.versions WHERE version_id = :id LIMIT 1"
)
DELETE_VERSION_PROGRESS = Query(
    int, "DELETE FROM projection.versions WHERE version_id = :id RETURNING chunks"
)
SELECT_ERASED_ITEMS = Query(
    _ErasedItem,
    """
    SELECT id, type FROM governance.erased_items WHERE erasure_id = :id AND id > :after
    ORDER BY id LIMIT :fetch
    """,
)
SELECT_SOURCES = Query(
    _Source,
    """
    SELECT id, scope_id FROM ingest.published_messages WHERE id = ANY (:ids)
    UNION ALL SELECT id, scope_id FROM document.current_chunks WHERE id = ANY (:ids)
    """,
)


async def _unindex(uow: UnitOfWork, scope_id: UUID, item_ids: Sequence[UUID]) -> None:
    await delete_postings(uow, scope_id, item_ids)
    for table in _TABLES_WITHOUT_TOTALS:
        await uow.execute(table.delete_items, ids=item_ids, scope_id=scope_id)
    uow.signal(f"{VECTORS_DROPPED}.{scope_id}")


async def _unindex_in_all_scopes(uow: UnitOfWork, item_ids: Sequence[UUID]) -> None:
    for scope_id in await uow.rows(SELECT_SCOPES_OF_ITEMS, ids=item_ids):
        await lock_indexes(uow, scope_id)
        await _unindex(uow, scope_id, item_ids)


async def unindex_version(uow: UnitOfWork, version_id: UUID) -> None:
    """The chunks may have been deleted already, so their ids are computed and not read."""
    await uow.lock(version_id)
    if scope_id := await uow.row(SELECT_SCOPE_OF_VERSION, id=version_id):
        await lock_indexes(uow, scope_id)
        count = max(await uow.rows(DELETE_VERSION_PROGRESS, id=version_id), default=0)
        await _unindex(uow, scope_id, [chunk_id(version_id, position) for position in range(count)])


async def unindex_scope(uow: UnitOfWork, scope_id: UUID) -> None:
    """The cursors are deleted too, so the scope's refresh indexes everything again."""
    await lock_indexes(uow, scope_id)
    for statement in DELETE_SCOPE:
        await uow.execute(statement, scope_id=scope_id)
    uow.signal(f"{VECTORS_DROPPED}.{scope_id}")


async def unindex_erased(store: Store, lease: Lease, page_token: str) -> str:
    """Remove one page of an erasure's items, and return the next page's token."""
    page = Page(PURGE_BATCH_SIZE, page_token)
    async with store.unit_of_work(lease.account_id) as uow:
        erased = await uow.rows(
            SELECT_ERASED_ITEMS, id=lease.run_id, after=page.after, fetch=page.fetch
        )
        await _unindex_in_all_scopes(uow, [each.id for each in erased])
        await uow.commit()
    for version_id in (each.id for each in erased if each.type == "version"):
        async with store.unit_of_work(lease.account_id) as uow:
            await unindex_version(uow, version_id)
            await uow.commit()
    return page.next_token(erased)


async def unindex_masked(store: Store, caller: Caller, item_ids: Sequence[UUID]) -> None:
    """Remove the entries of sources in which words were masked, and put them on the feed again.

    Keyword search reads unindexed items directly, so it finds the remaining words at once, and a
    redaction never waits for the embedder.
    """
    async with store.unit_of_work(caller.account_id) as uow:
        await leases.fence(uow, caller.run)
        sources, now = await uow.rows(SELECT_SOURCES, ids=item_ids), uow.clock()
        # A refresh locks its run before the scope's indexes, so this cannot wait for the commit.
        await queue.enqueue(
            uow, [runs.refresh(each.scope_id, MaintenancePlan.CURRENT, now) for each in sources]
        )
        await _unindex_in_all_scopes(uow, item_ids)
        for item_id, scope_id in sources:
            entry = AuditEntry(
                caller.actor, "source.masked", item_id, scope_id, feed=ChangeFeed.SOURCES
            )
            uow.audit(entry)
        await uow.commit()
