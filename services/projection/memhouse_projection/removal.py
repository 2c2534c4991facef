"""Takes erased items, and masked words, out of the indexes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from sqlalchemy import text

from memhouse_models.embedding import Embedding
from memhouse_models.meter import Purpose
from memhouse_projection.chunks import INDEXED_TEXT, drop_version
from memhouse_projection.indexes import drop_entries, entries_for
from memhouse_projection.items import KEYWORDS, KNOWLEDGE, MESSAGE
from memhouse_rpc.values import Page
from memhouse_store import leases
from memhouse_store.database import Store
from memhouse_store.leases import Lease

ITEMS_AT_ONCE = 1000

ERASED = text("""
    SELECT id, type FROM governance.erased_items WHERE erasure_id = :id AND id > :after
    ORDER BY id LIMIT :fetch
""")
MASKED = text(f"""
    SELECT id, scope_id, content AS text FROM ingest.masked_messages WHERE id = ANY (:ids)
    UNION ALL
    SELECT id, (SELECT scope_id FROM ingest.published_versions v WHERE v.id = version_id),
           {INDEXED_TEXT}
    FROM document.masked_chunks WHERE id = ANY (:ids)
    ORDER BY scope_id
""")


@dataclass(frozen=True)
class Removal:
    store: Store
    embedding: Embedding

    async def purge(self, lease: Lease, page_token: str) -> str:
        """Drop one page of an erasure's items, and return the next page's token."""
        page = Page(ITEMS_AT_ONCE, page_token)
        async with self.store.unit_of_work(lease.account_id) as uow:
            erased = await uow.rows(ERASED, id=lease.run_id, after=page.after, fetch=page.fetch)
            for version_id in (each.id for each in erased if each.type == "version"):
                await drop_version(uow, version_id)
            for item in (MESSAGE, KNOWLEDGE):
                await drop_entries(uow, [e.id for e in erased if e.type == item.name], item)
            await uow.commit()
        return page.next_token(erased)

    async def reindex(self, lease: Lease, item_ids: Sequence[UUID]) -> None:
        """The old vectors go with the old keywords, so a failing embedder keeps no masked word."""
        purpose = Purpose(lease.account_id, lease.run_id)
        async with self.store.unit_of_work(lease.account_id) as uow:
            rows = await uow.rows(MASKED, ids=item_ids)
        by_scope = {
            scope_id: {row.id: row.text for row in group}
            for scope_id, group in groupby(rows, lambda row: row.scope_id)
        }
        for index in (KEYWORDS, await self.embedding.identity(purpose)):
            for scope_id, texts in by_scope.items():
                entries = await entries_for(index, scope_id, texts, self.embedding, purpose)
                async with self.store.unit_of_work(lease.account_id) as uow:
                    await leases.hold(uow, lease)
                    if index == KEYWORDS:
                        await drop_entries(uow, list(texts), uncount=None)
                    if entries:  # else a new embedder's refresh will come to them
                        await entries.write(uow)
                    await uow.commit()
