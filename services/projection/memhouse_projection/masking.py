"""Indexes messages and chunks again when words in them are masked.

The old entries go at once. New vectors come with a refresh, so a redaction waits for no embedder.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from uuid import UUID

from sqlalchemy import text

from memhouse_models.embedding import Embedding
from memhouse_models.meter import Purpose
from memhouse_projection.chunks import INDEXED_TEXT, is_indexed
from memhouse_projection.indexes import VECTOR_PAGE, Entries, drop_entries, entries_for
from memhouse_projection.items import KEYWORDS
from memhouse_store import leases, runs
from memhouse_store.database import Store
from memhouse_store.leases import Lease
from memhouse_store.runs import Plan

MASKED = text(f"""
    SELECT id, scope_id, NULL::uuid AS version_id, content AS text FROM ingest.masked_messages
    WHERE id = ANY (:ids)
    UNION ALL
    SELECT id, scope_id, version_id, {INDEXED_TEXT} FROM document.current_chunks
    WHERE id = ANY (:ids)
    ORDER BY scope_id, version_id
""")
OWE = text("""
    INSERT INTO projection.unembedded (item_id, scope_id) SELECT unnest(:ids ::uuid[]), :scope_id
""")
OWED = text("SELECT item_id FROM projection.unembedded WHERE scope_id = :scope_id LIMIT :size")
SETTLE = text("DELETE FROM projection.unembedded WHERE item_id = ANY (:ids) RETURNING item_id")


def _only(entries: Entries, item_ids: set[UUID]) -> Entries:
    return replace(entries, rows=[row for row in entries.rows if row["item_id"] in item_ids])


@dataclass(frozen=True)
class Masking:
    store: Store
    embedding: Embedding

    async def reindex(self, lease: Lease, item_ids: Sequence[UUID]) -> None:
        purpose = Purpose.of(lease)
        async with self.store.unit_of_work(lease.account_id) as uow:
            rows = await uow.rows(MASKED, ids=item_ids)
        for (scope_id, version_id), items in groupby(rows, lambda r: (r.scope_id, r.version_id)):
            texts = {item.id: item.text for item in items}
            entries = await entries_for(KEYWORDS, scope_id, texts, self.embedding, purpose)
            async with self.store.unit_of_work(lease.account_id) as uow:
                await leases.hold(uow, lease)
                if entries and (version_id is None or await is_indexed(uow, version_id)):
                    await drop_entries(uow, list(texts), uncount=None)
                    await entries.write(uow)
                    await uow.execute(OWE, ids=list(texts), scope_id=scope_id)
                    refresh = runs.refresh(scope_id, Plan.CURRENT, datetime.now(UTC))
                    runs.enqueue_at_commit(uow, refresh)
                    await uow.commit()

    async def embed_page(self, scope_id: UUID, lease: Lease) -> bool:
        """Return whether to go on."""
        purpose = Purpose.of(lease)
        async with self.store.unit_of_work(lease.account_id) as uow:
            ids = [row.item_id for row in await uow.rows(OWED, scope_id=scope_id, size=VECTOR_PAGE)]
            if not ids:
                return False
            texts = {row.id: row.text for row in await uow.rows(MASKED, ids=ids)}
        embedder = await self.embedding.identity(purpose)
        if entries := await entries_for(embedder, scope_id, texts, self.embedding, purpose):
            async with self.store.unit_of_work(lease.account_id) as uow:
                await leases.hold(uow, lease)
                still_owed = {row.item_id for row in await uow.rows(SETTLE, ids=ids)}
                await _only(entries, still_owed).write(uow)
                await uow.commit()
        return True
