"""A vector index. Each embedder has its own, so that two embedders' vectors never meet."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from pgvector import HalfVector
from sqlalchemy import text

from memhouse_models.embedding import EmbeddingClient, Embeddings
from memhouse_models.failures import BadRequest
from memhouse_models.usage_meter import CallOrigin
from memhouse_models.vector_space import PROBES
from memhouse_projection.binary_quantization import rotated, signs_of
from memhouse_projection.indexing.index import Entry, Write, drop_from
from memhouse_projection.items import Item
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.database import Store
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.job_failures import Snooze

IS_VECTOR_INDEX = "index LIKE '%:%'"

VECTORS = BulkInsert(
    "projection.vectors",
    "ON CONFLICT DO NOTHING",
    scope_id="uuid",
    embedder="text",
    item_id="uuid",
    passage="integer",
    audience="uuid",
    since="timestamptz",
    type="smallint",
    sketch="bytea",
    embedding="halfvec",
)
EMBEDDED = text("""
    SELECT item_id, audience, since FROM projection.vectors
    WHERE item_id = ANY (:ids) AND embedder = :embedder AND scope_id = :scope_id AND passage = 0
""")
READDRESS = text("""
    UPDATE projection.vectors v SET audience = item.audience, since = item.since, serial = DEFAULT
    FROM unnest(:ids ::uuid[], :audiences ::uuid[], :sinces ::timestamptz[])
        AS item (id, audience, since)
    WHERE item_id = item.id AND item_id = ANY (:ids) AND scope_id = :scope_id
""")
RETIRE = text(f"""
    WITH retired AS (
        DELETE FROM projection.cursors
        WHERE scope_id = :scope_id AND {IS_VECTOR_INDEX} AND index <> :embedder RETURNING index
    ), versions AS (
        DELETE FROM projection.versions WHERE scope_id = :scope_id AND index IN (TABLE retired))
    DELETE FROM projection.vectors
    WHERE scope_id = :scope_id AND embedder = ANY (ARRAY(TABLE retired))
""")


@dataclass(frozen=True)
class VectorIndex:
    name: str  # the embedder's identity
    store: Store
    embedding: EmbeddingClient
    purpose: CallOrigin
    page_size: int = 64

    @classmethod
    async def current(
        cls, store: Store, embedding: EmbeddingClient, purpose: CallOrigin
    ) -> "VectorIndex":
        return cls((await embedding.space(purpose)).identity, store, embedding, purpose)

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> Write:
        """A statement's words never change, so one that has its vectors keeps them."""
        wanted = [item for item in items if item.audience]
        async with self.store.unit_of_work(self.purpose.account_id) as uow:
            ids = [item.id for item in wanted]
            rows = await uow.rows(EMBEDDED, ids=ids, embedder=self.name, scope_id=scope_id)
        held = {row.item_id: (row.audience, row.since) for row in rows}
        entries = await self._embed(scope_id, [item for item in wanted if item.id not in held])
        moved = [i for i in wanted if i.id in held and held[i.id] != (i.widest_audience, i.since)]

        async def write(uow: UnitOfWork) -> None:
            if hidden := [item.id for item in items if not item.audience]:
                await uow.execute(drop_from(VECTORS.table), ids=hidden, scope_id=scope_id)
            if moved:
                await uow.execute(
                    READDRESS,
                    ids=[item.id for item in moved],
                    audiences=[item.widest_audience for item in moved],
                    sinces=[item.since for item in moved],
                    scope_id=scope_id,
                )
            await uow.insert(VECTORS, entries)

        return write

    async def retire_others(self, uow: UnitOfWork, scope_id: UUID) -> None:
        await uow.execute(RETIRE, scope_id=scope_id, embedder=self.name)

    async def confirm(self) -> None:
        """Fails unless the embedder works, and is still this index's."""
        await self._vectors(PROBES[:1])

    async def _embed(self, scope_id: UUID, items: Sequence[Item]) -> list[Entry]:
        """A text that a working embedder refuses gets no vector, and so holds up no other."""
        if not items:
            return []
        try:
            made = await self._vectors([item.text for item in items])
        except BadRequest:
            await self.confirm()
            if not (half := len(items) // 2):
                return []
            first = await self._embed(scope_id, items[:half])
            return first + await self._embed(scope_id, items[half:])
        return await asyncio.to_thread(_entries, scope_id, items, made)

    async def _vectors(self, texts: Sequence[str]) -> Embeddings:
        endpoint = await self.embedding.endpoint(self.purpose)
        made = await self.embedding.embed(endpoint, texts, self.purpose)
        if made.space.identity != self.name:
            raise Snooze(0)  # the embedder has just changed, and the next attempt has its index
        return made


def _entries(scope_id: UUID, items: Sequence[Item], made: Embeddings) -> list[Entry]:
    return [
        {
            "scope_id": scope_id,
            "embedder": made.space.identity,
            "item_id": item.id,
            "passage": passage,
            "audience": item.widest_audience,
            "type": item.type,
            "since": item.since,
            "sketch": signs_of(rotated(vector, made.space)),
            "embedding": HalfVector(vector).to_binary(),
        }
        for item, vectors in zip(items, made.vectors, strict=True)
        for passage, vector in enumerate(vectors)
    ]
