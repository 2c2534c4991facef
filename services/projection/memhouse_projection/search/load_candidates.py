"""Loads the candidates that the reader may see, and the messages adjacent to them, for ranking."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.indexing.recall_documents import OPENING_CHARS, text_features
from memhouse_projection.items import (
    ITEM_COLUMNS,
    VISIBLE_ITEMS,
    ItemRef,
    ItemType,
    visible_item_sql,
)
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.vector_candidates import DISTANCE_SQL, QueryEmbedding
from memhouse_rpc.wire_values import at_offset
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_EXPANDED_MESSAGES = 15  # of the candidates, which bring the two messages before and after them
MAX_SOURCES = 20  # per statement


class LoadedItem(NamedTuple):
    """An item that the reader may see, with what ranking needs to know about it."""

    id: UUID
    type: int  # an `ItemType`
    session_id: UUID | None
    peer_id: UUID | None
    said_at: datetime
    role: str | None  # a message's
    kind: str | None  # a statement's
    is_candidate: bool  # false if it was loaded only because it is adjacent to one
    previous_id: UUID | None  # the message before it, if that was loaded too
    source_ids: list[UUID | None]  # the messages and chunks that support a statement
    cosine: float | None  # between the query and its nearest passage, if both have a vector
    nearest_passage: int  # that passage's position, or -1
    has_features: bool  # whether the following, which are its `TextFeatures`, are filled in
    about_from: datetime | None
    about_until: datetime | None
    words: int
    asks: bool
    is_english: bool
    has_number: bool
    about_self: float


class _Opening(NamedTuple):
    id: UUID
    text: str
    said_at: datetime
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None


_COLUMNS = {
    ItemType.KNOWLEDGE: f"""{ItemType.KNOWLEDGE} AS type, NULL::uuid AS session_id,
        subject_id AS peer_id, said_at, NULL AS role, kind""",
    ItemType.MESSAGE: f"""{ItemType.MESSAGE} AS type, session_id, speaker_id AS peer_id,
        occurred_at AS said_at, role, NULL AS kind""",
    ItemType.CHUNK: f"{ItemType.CHUNK}, NULL::uuid, NULL::uuid, occurred_at, NULL, NULL",
}


def _adjacent_sql(comparison: str, order: str) -> str:
    return f"""(
        SELECT id, {_COLUMNS[ItemType.MESSAGE]} FROM {VISIBLE_ITEMS[ItemType.MESSAGE]}
        WHERE session_id = centre.session_id
          AND (occurred_at, id) {comparison} (centre.said_at, centre.id)
        ORDER BY occurred_at {order}, id {order} LIMIT 2)"""


SELECT_ITEMS = Query(
    LoadedItem,
    f"""
    WITH candidate AS MATERIALIZED (
        SELECT item_id AS id, item.*
        FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS entry (item_id, type),
             {visible_item_sql("entry", _COLUMNS)} item
        LIMIT :limit ::integer
    ), adjacent AS (
        SELECT turn.*, lag(turn.id) OVER (PARTITION BY centre.id
                                          ORDER BY turn.said_at, turn.id) AS previous_id
        FROM (SELECT * FROM candidate WHERE type = {ItemType.MESSAGE}
              LIMIT least({MAX_EXPANDED_MESSAGES}, :limit / 3)) centre,
             LATERAL (SELECT centre.*
                      UNION ALL {_adjacent_sql("<", "DESC")}
                      UNION ALL {_adjacent_sql(">", "ASC")}) turn
    ), loaded AS (
        SELECT id, type, session_id, peer_id, said_at, role, kind,
               bool_or(is_candidate) AS is_candidate, any_value(previous_id) AS previous_id
        FROM (SELECT *, NULL::uuid AS previous_id, true AS is_candidate FROM candidate
              UNION ALL SELECT *, false FROM adjacent) each
        GROUP BY 1, 2, 3, 4, 5, 6, 7)
    SELECT loaded.*,
        CASE WHEN type = {ItemType.KNOWLEDGE} THEN ARRAY(
            SELECT CASE WHEN document_id IS NULL THEN observation_id
                        ELSE (document.chunks_spanning(observation_id, span_start, span_end))[1] END
            FROM governance.published_support WHERE knowledge_id = id LIMIT {MAX_SOURCES})
        ELSE '{{}}' END AS source_ids,
        -distance AS cosine, coalesce(passage, -1) AS nearest_passage,
        about_self IS NOT NULL AS has_features, about_from, about_until,
        coalesce(words, 0) AS words, asks IS TRUE AS asks,
        is_english IS TRUE AS is_english, has_number IS TRUE AS has_number,
        coalesce(about_self, 0) AS about_self
    FROM loaded LEFT JOIN LATERAL (
        SELECT {DISTANCE_SQL} AS distance, passage FROM projection.vectors
        WHERE item_id = id AND embedder = :embedder ORDER BY 1 LIMIT 1) nearest ON true
    LEFT JOIN LATERAL (
        SELECT about_from, about_until, words, asks, is_english, has_number, about_self
        FROM projection.recall_documents WHERE item_id = id LIMIT 1) recall ON true
    """,
)
SELECT_OPENINGS = Query(
    _Opening,
    f"""
    SELECT id, left(text, {OPENING_CHARS}) AS text, said_at, utc_offset,
           relevant_from, relevant_until
    FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS entry (item_id, type),
         {visible_item_sql("entry", ITEM_COLUMNS)} item
    """,
)


def id_parameters(items: Sequence[ItemRef | LoadedItem]) -> dict[str, list[object]]:
    return {"ids": [each.id for each in items], "id_types": [each.type for each in items]}


async def load_candidates(
    uow: UnitOfWork,
    view: SearchView,
    candidates: Sequence[ItemRef],
    embedding: QueryEmbedding | None,
    limit: int,
) -> list[LoadedItem]:
    """Load the first `limit` that are visible. Compute the features of those not indexed yet."""
    vector = embedding.parameters if embedding else {"embedder": None, "vector": None}
    rows = await uow.rows(
        SELECT_ITEMS, **view.parameters, **id_parameters(candidates), **vector, limit=limit
    )
    items = {item.id: item for item in rows}
    if unindexed := [item for item in items.values() if not item.has_features]:
        for row in await uow.rows(SELECT_OPENINGS, **view.parameters, **id_parameters(unindexed)):
            said_at = at_offset(row.said_at, row.utc_offset)
            features = text_features(row.text, said_at, row.relevant_from, row.relevant_until)
            items[row.id] = items[row.id]._replace(has_features=True, **features._asdict())
    return [item for item in items.values() if item.has_features]
