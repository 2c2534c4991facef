"""The vector index. Each embedder has its own, since their vectors cannot be compared."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from uuid import UUID

import numpy as np
from pgvector import HalfVector

from memhouse_models.abridging import is_code
from memhouse_models.embedding import EmbeddingClient, Embeddings
from memhouse_models.failures import BadRequest
from memhouse_models.passages import PASSAGE_CHARS, search_passages
from memhouse_models.usage_meter import CallOrigin
from memhouse_models.vector_space import PROBES, unit
from memhouse_projection.binary_quantization import rotate, sketch_of
from memhouse_projection.filters import FILTERS, column_types
from memhouse_projection.indexing.index import (
    AMONG_ITEM_KEYS,
    IndexEntry,
    IndexTable,
    IndexWrite,
    ItemsByScope,
    common_values,
    computed,
    item_keys,
)
from memhouse_projection.indexing.long_messages import full_passages
from memhouse_projection.items import EntryType, Item
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.job_failures import Snooze

# A vector index is named after its embedder's identity, and no other index's name has a colon.
IS_VECTOR_INDEX = "index LIKE '%:%'"

VECTORS = IndexTable(
    "projection.vectors",
    scope_id="uuid",
    item_id="uuid",
    passage="integer",
    **column_types(FILTERS),
    sketch="bytea",
    embedding="projection.embedding",
)


class ItemKey(NamedTuple):
    """An item in one scope's indexes."""

    scope_id: UUID
    item_id: UUID


SELECT_EMBEDDED = Query(
    ItemKey,
    f"""
    SELECT DISTINCT scope_id, item_id FROM projection.vectors
    WHERE {AMONG_ITEM_KEYS} AND embedder = (SELECT projection.embedder_key(:embedder))
    """,
)
_COLUMNS = ", ".join(each.column for each in FILTERS)
_ARRAYS = ", ".join(f":{each.column} ::{each.column_type.name}[]" for each in FILTERS)
_OLD, _NEW = (", ".join(f"{row}.{each.column}" for each in FILTERS) for row in ("v", "item"))
# Another attempt may have written some since they were found missing. A small scope stores no
# sketches: few reads need them, and those can make them. One with 200 audiences counts as large.
# The rows share one serial, which its index then stores once, and lie together as a search scans.
INSERT_VECTORS = Statement(f"""
    WITH new AS (
        SELECT DISTINCT ON (item_id, scope_id, passage) *, projection.embedder_key(:embedder) AS key
        FROM unnest(:scope_id ::uuid[], :item_id ::uuid[], :passage ::integer[],
                    {_ARRAYS}, :sketch ::bytea[], :embedding ::projection.embedding[])
            AS given (scope_id, item_id, passage, {_COLUMNS}, sketch, embedding)
    ), large AS (
        SELECT scope_id FROM (SELECT DISTINCT scope_id FROM new) scope WHERE 2000 <= (
            SELECT sum(items + 10) FROM (SELECT items FROM projection.totals
                                         WHERE scope_id = scope.scope_id LIMIT 200) total))
    INSERT INTO projection.vectors (
        scope_id, embedder, item_id, passage, {_COLUMNS}, serial, sketch, embedding)
    OVERRIDING SYSTEM VALUE
    SELECT scope_id, key, item_id, passage, {_COLUMNS},
           (SELECT nextval('projection.vectors_serial_seq')),
           CASE WHEN scope_id IN (TABLE large) THEN sketch ELSE '' END, embedding
    FROM new WHERE (
        SELECT true FROM projection.vectors v WHERE v.item_id = new.item_id
          AND (v.scope_id = new.scope_id) IS TRUE AND v.embedder = key AND v.passage = new.passage
        LIMIT 1) IS NULL
    ORDER BY scope_id, audience, type
""")
# The new serial makes the in-memory quantized index load the row again.
UPDATE_FILTER_COLUMNS = Statement(f"""
    UPDATE projection.vectors v SET ({_COLUMNS}) = ({_NEW}), serial = DEFAULT
    FROM unnest(:ids ::uuid[], :scope_ids ::uuid[], {_ARRAYS}) AS item (id, in_scope, {_COLUMNS})
    WHERE item_id = item.id AND item_id = ANY (:ids) AND (scope_id = in_scope) IS TRUE
      AND ({_OLD}) IS DISTINCT FROM ({_NEW})
""")
DELETE_OTHER_EMBEDDERS = Statement(f"""
    WITH retired AS (
        DELETE FROM projection.cursors
        WHERE scope_id = :scope_id AND {IS_VECTOR_INDEX} AND index <> :embedder RETURNING index
    ), versions AS (
        DELETE FROM projection.versions WHERE scope_id = :scope_id AND index IN (TABLE retired))
    DELETE FROM projection.vectors
    WHERE scope_id = :scope_id AND EXISTS (TABLE retired)
      AND embedder = ANY (ARRAY(SELECT projection.embedder_key(index) FROM retired))
""")


class _Passage(NamedTuple):
    scope_id: UUID
    item: Item
    position: int
    text: str

    @property
    def may_be_abridged(self) -> bool:
        """What a person writes in prose, a short message and a document are read in full."""
        is_long = self.item.role is not None and len(self.item.text) > PASSAGE_CHARS
        return is_long and (self.item.entry_type is EntryType.REPLY or is_code(self.text))


@dataclass(frozen=True)
class VectorIndex:
    """One embedder's vectors, with a row for each passage of each item."""

    name: str  # the embedder's identity
    store: Store
    embedding: EmbeddingClient
    origin: CallOrigin
    page_size: int = 64

    @classmethod
    async def current(
        cls, store: Store, embedding: EmbeddingClient, origin: CallOrigin
    ) -> "VectorIndex":
        """The index of the embedder that the Account uses now."""
        return cls((await embedding.space(origin)).identity, store, embedding, origin)

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        async with self.store.unit_of_work(self.origin.account_id) as uow:
            present = await self.present(uow, {scope_id: items})
        return await self.prepare_page({scope_id: items}, present)

    async def present(self, uow: UnitOfWork, page: ItemsByScope) -> set[ItemKey]:
        """The items that have their vectors already."""
        return set(await uow.rows(SELECT_EMBEDDED, **item_keys(page), embedder=self.name))

    async def prepare_page(self, page: ItemsByScope, present: Container[ItemKey]) -> IndexWrite:
        """A statement's words never change, so one that has its vectors keeps them."""
        hidden, kept, new = (defaultdict[UUID, list[Item]](list) for _ in range(3))
        for scope_id, items in page.items():
            for item in items:
                readable = kept if ItemKey(scope_id, item.id) in present else new
                (readable if item.audience else hidden)[scope_id].append(item)
        characters = sum(len(item.text) for items in new.values() for item in items)
        entries = await self._embed(await computed(partial(_passages, new), characters))

        async def write(uow: UnitOfWork) -> None:
            if hidden:
                await uow.execute(VECTORS.delete_page, **item_keys(hidden))
            if items := [item for items in kept.values() for item in items]:
                columns = {each.column: list(map(each.value_of, items)) for each in FILTERS}
                await uow.execute(UPDATE_FILTER_COLUMNS, **item_keys(kept), **columns)
            if entries:
                await uow.execute(INSERT_VECTORS, **VECTORS.arrays(entries), embedder=self.name)

        return write

    async def delete_other_embedders(self, uow: UnitOfWork, scope_id: UUID) -> None:
        await uow.execute(DELETE_OTHER_EMBEDDERS, scope_id=scope_id, embedder=self.name)

    async def check_embedder(self) -> None:
        """Raise unless the embedder works, and the Account still uses it."""
        await self._call_embedder(PROBES[:1])

    async def _embed(self, passages: Sequence[_Passage]) -> list[IndexEntry]:
        """Bisect a refused batch, so that only the texts that the embedder refuses are skipped."""
        if not passages:
            return []
        abridged = {at for at, passage in enumerate(passages) if passage.may_be_abridged}
        try:
            embeddings = await self._call_embedder([each.text for each in passages], abridged)
        except BadRequest:
            await self.check_embedder()
            if not (half := len(passages) // 2):
                return []
            first = await self._embed(passages[:half])
            return first + await self._embed(passages[half:])
        characters = sum(len(passage.text) for passage in passages)
        return await computed(partial(_entries, passages, embeddings), characters)

    async def _call_embedder(
        self, texts: Sequence[str], abridged: Container[int] = ()
    ) -> Embeddings:
        availability = await self.embedding.availability(self.origin.account_id)
        endpoint = self.embedding.resolve(availability.choice)
        origin = replace(self.origin, clearance=availability.permit())
        embeddings = await self.embedding.embed(endpoint, texts, origin, abridged)
        if embeddings.space.identity != self.name:
            raise Snooze(0)  # the embedder has just changed, so retry with the new one's index
        return embeddings


def _passages(page: ItemsByScope) -> list[_Passage]:
    return [
        _Passage(scope_id, item, at, texts[at])
        for scope_id, items in page.items()
        for item in items
        for texts in [search_passages(item.text)]
        for at in full_passages(texts)
    ]


def _entries(passages: Sequence[_Passage], embeddings: Embeddings) -> list[IndexEntry]:
    # An endpoint with a small input limit gives several vectors for one passage.
    vectors = np.array([unit(sum(each[1:], each[0])) for each in embeddings.vectors], np.float16)
    sketches = sketch_of(rotate(vectors.astype(np.float32), embeddings.space))
    return [
        {
            **common_values(passage.scope_id, passage.item),
            "passage": passage.position,
            "sketch": sketch.tobytes(),
            "embedding": HalfVector(vector).to_binary(),
        }
        for passage, vector, sketch in zip(passages, vectors, sketches, strict=True)
    ]
