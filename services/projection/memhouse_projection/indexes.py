"""Writes texts into the keyword and vector indexes, and takes them out."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from pgvector import Vector
from sqlalchemy import text

from memhouse_models.embedding import Embedding
from memhouse_models.meter import Purpose
from memhouse_projection.items import KEYWORDS, ItemType
from memhouse_projection.terms import postings_of
from memhouse_store.bulk import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork

KEYWORD_PAGE = 500
VECTOR_PAGE = 64

ADD_POSTINGS = BulkInsert(
    "projection.postings",
    "ON CONFLICT DO NOTHING",
    scope_id="uuid",
    term="text",
    item_id="uuid",
    frequency="integer",
    item_length="integer",
)
ADD_VECTORS = BulkInsert(
    "projection.vectors",
    "ON CONFLICT DO NOTHING",
    scope_id="uuid",
    embedder="text",
    item_id="uuid",
    passage="integer",
    embedding="vector",
)
DROP = text(f"""
    WITH vectors AS (DELETE FROM projection.vectors WHERE item_id = ANY (:ids)),
         unembedded AS (DELETE FROM projection.unembedded WHERE item_id = ANY (:ids)),
         postings AS (DELETE FROM projection.postings WHERE item_id = ANY (:ids)
                      RETURNING scope_id, item_id, frequency)
    UPDATE projection.cursors c
    SET items = greatest(c.items - gone.items, 0),
        total_length = greatest(c.total_length - gone.total_length, 0)
    FROM (SELECT scope_id, count(DISTINCT item_id) AS items, sum(frequency) AS total_length
          FROM postings GROUP BY scope_id) gone
    WHERE c.scope_id = gone.scope_id AND c.action = :action AND c.index = '{KEYWORDS}'
""")


@dataclass(frozen=True, slots=True)
class Entries:
    """One page's rows for one index, made with no connection held."""

    into: BulkInsert
    rows: list[dict[str, object]]
    total_length: int = 0

    async def write(self, uow: UnitOfWork) -> None:
        await uow.insert(self.into, self.rows)


async def drop_entries(uow: UnitOfWork, item_ids: Sequence[UUID], uncount: ItemType | None) -> None:
    """Items that are about to be written again stay in their scope's counts."""
    await uow.execute(DROP, ids=item_ids, action=uncount.arrival if uncount else None)


def page_size(index: str) -> int:
    return KEYWORD_PAGE if index == KEYWORDS else VECTOR_PAGE


async def entries_for(
    index: str, scope_id: UUID, texts: Mapping[UUID, str], embedding: Embedding, purpose: Purpose
) -> Entries | None:
    """None if the Account's embedder has just changed, so that `index` is no longer its."""
    if index == KEYWORDS or not texts:
        postings = await asyncio.to_thread(postings_of, texts)
        rows = [posting._asdict() | {"scope_id": scope_id} for posting in postings]
        return Entries(ADD_POSTINGS, rows, sum(posting.frequency for posting in postings))
    made = await embedding.embed(list(texts.values()), purpose)
    if made.embedder != index:
        return None
    place = {"scope_id": scope_id, "embedder": index}
    rows = [
        place | {"item_id": item_id, "passage": at, "embedding": Vector(vector).to_text()}
        for item_id, vectors in zip(texts, made.vectors, strict=True)
        for at, vector in enumerate(vectors)
    ]
    return Entries(ADD_VECTORS, rows)
