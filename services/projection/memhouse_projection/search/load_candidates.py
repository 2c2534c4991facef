"""Admits the nominees that the reader may see, and adds the turns around them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.indexing.recall_documents import OPENING_CHARS, TextFeatures, text_features
from memhouse_projection.items import ITEM_COLUMNS, VISIBLE_ITEMS, ItemType
from memhouse_projection.search.search_view import Nominee, View, admitted
from memhouse_projection.search.vector_candidates import DISTANCE, Meaning
from memhouse_rpc.wire_values import at_offset
from memhouse_store.unit_of_work import UnitOfWork

WITH_NEIGHBOURS = 15  # the first so many messages bring two turns from either side
MOST_SOURCES = 20

_HEADS = {
    ItemType.KNOWLEDGE: "NULL::uuid AS session_id, subject_id AS peer_id, said_at",
    ItemType.MESSAGE: "session_id, speaker_id AS peer_id, occurred_at AS said_at",
    ItemType.CHUNK: "NULL::uuid AS session_id, NULL::uuid AS peer_id, occurred_at AS said_at",
}


def _turns(side: str, order: str) -> str:
    return f"""(
        SELECT id, {_HEADS[ItemType.MESSAGE]} FROM {VISIBLE_ITEMS[ItemType.MESSAGE]}
        WHERE session_id = centre.session_id
          AND (occurred_at, id) {side} (centre.said_at, centre.id)
        ORDER BY occurred_at {order}, id {order} LIMIT 2)"""


GATHER = text(f"""
    WITH seed AS MATERIALIZED (
        SELECT item_id AS id, type, item.*
        FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS nominee (item_id, type),
             {admitted("nominee", _HEADS)} item
        LIMIT :most
    ), around AS (
        SELECT turn.*, lag(turn.id) OVER (PARTITION BY centre.id
                                          ORDER BY turn.said_at, turn.id) AS previous_id
        FROM (SELECT * FROM seed WHERE type = {ItemType.MESSAGE} LIMIT {WITH_NEIGHBOURS}) centre,
             LATERAL (SELECT centre.id, centre.session_id, centre.peer_id, centre.said_at
                      UNION ALL {_turns("<", "DESC")} UNION ALL {_turns(">", "ASC")}) turn
    ), gathered AS (
        SELECT id, type, session_id, peer_id, said_at, bool_or(is_seed) AS is_seed,
               any_value(previous_id) AS previous_id
        FROM (SELECT *, true AS is_seed, NULL::uuid AS previous_id FROM seed
              UNION ALL
              SELECT id, {ItemType.MESSAGE}, session_id, peer_id, said_at, false, previous_id
              FROM around) each
        GROUP BY 1, 2, 3, 4, 5)
    SELECT gathered.*,
        CASE WHEN type = {ItemType.KNOWLEDGE} THEN ARRAY(
            SELECT CASE WHEN document_id IS NULL THEN observation_id
                        ELSE (document.chunks_spanning(observation_id, span_start, span_end))[1] END
            FROM governance.published_support WHERE knowledge_id = id LIMIT {MOST_SOURCES})
        ELSE '{{}}' END AS source_ids,
        (SELECT -min({DISTANCE}) FROM projection.vectors
         WHERE item_id = id AND embedder = :embedder) AS cosine,
        recall.*
    FROM gathered LEFT JOIN LATERAL (
        SELECT {", ".join(TextFeatures._fields)} FROM projection.recall_documents
        WHERE item_id = id LIMIT 1) recall ON true
""")
UNDESCRIBED = text(f"""
    SELECT id, left(text, {OPENING_CHARS}) AS text, said_at, utc_offset,
           relevant_from, relevant_until
    FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS entry (item_id, type),
         {admitted("entry", ITEM_COLUMNS)} item
""")


class Gathered(NamedTuple):
    id: UUID
    type: int
    session_id: UUID | None
    peer_id: UUID | None
    said_at: datetime
    is_seed: bool
    previous_id: UUID | None  # the turn before, if that was gathered too
    source_ids: list[UUID]  # the messages and chunks that support a statement
    cosine: float | None
    about_from: datetime | None
    about_until: datetime | None
    words: int
    asks: bool
    has_names: bool
    is_english: bool


def id_parameters(items: Sequence[Nominee | Gathered]) -> dict[str, list[object]]:
    return {"ids": [each.id for each in items], "id_types": [each.type for each in items]}


async def gather(
    uow: UnitOfWork, view: View, nominees: Sequence[Nominee], meaning: Meaning | None, most: int
) -> list[Gathered]:
    """The first `most` that are admitted are the seeds."""
    vector = meaning.parameters if meaning else {"embedder": None, "vector": None}
    rows = await uow.rows(GATHER, **view.parameters, **id_parameters(nominees), **vector, most=most)
    gathered = {row[0]: Gathered(*row) for row in rows}
    if undescribed := [each for each in gathered.values() if each.words is None]:
        for row in await uow.rows(UNDESCRIBED, **view.parameters, **id_parameters(undescribed)):
            said_at = at_offset(row.said_at, row.utc_offset)
            description = text_features(row.text, said_at, row.relevant_from, row.relevant_until)
            gathered[row.id] = gathered[row.id]._replace(**description._asdict())
    return [each for each in gathered.values() if each.words is not None]
