"""Takes entries out of every index: erased items, masked ones, a tombstone's, or a scope's."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import text

from memhouse_jobs import leases, queue, runs
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.cards import CARDS
from memhouse_projection.indexing.entities import ENTITIES
from memhouse_projection.indexing.index import drop_from, lock_indexes
from memhouse_projection.indexing.keywords import POSTINGS, drop_postings
from memhouse_projection.indexing.recall_documents import RECALL
from memhouse_projection.indexing.vectors import VECTORS
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import Page
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.database import Store
from memhouse_store.ids import chunk_id
from memhouse_store.unit_of_work import UnitOfWork

ITEMS_AT_ONCE = 1000
VECTORS_DROPPED = "vectors-dropped"  # a signal, which the scope's id follows

UNCOUNTED = [each.table for each in (VECTORS, *RECALL.tables, *ENTITIES.tables, *CARDS.tables)]
TABLES = [POSTINGS.table, *UNCOUNTED]
CLEAR = [
    text(f"DELETE FROM {table} WHERE scope_id = :scope_id")
    for table in (*TABLES, "projection.totals", "projection.versions", "projection.cursors")
]
SCOPES_OF = text(
    " UNION ".join(f"SELECT scope_id FROM {t} WHERE item_id = ANY (:ids)" for t in TABLES)
    + " ORDER BY 1"
)
FORGET = text("DELETE FROM projection.versions WHERE version_id = :id RETURNING chunks")
HELD = text("SELECT scope_id FROM projection.versions WHERE version_id = :id LIMIT 1")
ERASED = text("""
    SELECT id, type FROM governance.erased_items WHERE erasure_id = :id AND id > :after
    ORDER BY id LIMIT :fetch
""")
SOURCES = text("""
    SELECT id, scope_id FROM ingest.published_messages WHERE id = ANY (:ids)
    UNION ALL SELECT id, scope_id FROM document.current_chunks WHERE id = ANY (:ids)
""")


async def _drop(uow: UnitOfWork, scope_id: UUID, item_ids: Sequence[UUID]) -> None:
    await drop_postings(uow, scope_id, item_ids)
    for table in UNCOUNTED:
        await uow.execute(drop_from(table), ids=item_ids, scope_id=scope_id)
    uow.signal(f"{VECTORS_DROPPED}.{scope_id}")


async def _drop_everywhere(uow: UnitOfWork, item_ids: Sequence[UUID]) -> None:
    for (scope_id,) in await uow.rows(SCOPES_OF, ids=item_ids):
        await lock_indexes(uow, scope_id)
        await _drop(uow, scope_id, item_ids)


async def drop_version(uow: UnitOfWork, version_id: UUID) -> None:
    """The chunks themselves may be gone by now, so their ids are derived."""
    await uow.lock(version_id)
    if held := await uow.row(HELD, id=version_id):
        await lock_indexes(uow, held.scope_id)
        count = max((row.chunks for row in await uow.rows(FORGET, id=version_id)), default=0)
        await _drop(uow, held.scope_id, [chunk_id(version_id, at) for at in range(count)])


async def clear_scope(uow: UnitOfWork, scope_id: UUID) -> None:
    await lock_indexes(uow, scope_id)
    for statement in CLEAR:
        await uow.execute(statement, scope_id=scope_id)
    uow.signal(f"{VECTORS_DROPPED}.{scope_id}")


async def purge(store: Store, lease: Lease, page_token: str) -> str:
    """Drop one page of an erasure's items, and return the next page's token."""
    page = Page(ITEMS_AT_ONCE, page_token)
    async with store.unit_of_work(lease.account_id) as uow:
        erased = await uow.rows(ERASED, id=lease.run_id, after=page.after, fetch=page.fetch)
        await _drop_everywhere(uow, [each.id for each in erased])
        await uow.commit()
    for version_id in (each.id for each in erased if each.type == "version"):
        async with store.unit_of_work(lease.account_id) as uow:
            await drop_version(uow, version_id)
            await uow.commit()
    return page.next_token(erased)


async def unindex_masked(store: Store, caller: Caller, item_ids: Sequence[UUID]) -> None:
    """They arrive again, so keywords find them at once and a redaction waits for no embedder."""
    async with store.unit_of_work(caller.account_id) as uow:
        await leases.fence(uow, caller.run)
        await _drop_everywhere(uow, item_ids)
        for item_id, scope_id in await uow.rows(SOURCES, ids=item_ids):
            uow.audit(
                AuditEntry(
                    caller.actor, "source.masked", item_id, scope_id, feed=ChangeFeed.SOURCES
                )
            )
            queue.enqueue_at_commit(
                uow, runs.refresh(scope_id, MaintenancePlan.CURRENT, datetime.now(UTC))
            )
        await uow.commit()
