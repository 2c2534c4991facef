"""BM25 over the index, and over the rows that no refresh has reached yet."""

import asyncio
from functools import cache
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse_projection.items import CHUNK, KEYWORDS, ItemType
from memhouse_projection.terms import Posting, folded_in_sql, fragments_of, postings_of, terms_of
from memhouse_projection.view import ItemTypes, View, of_each
from memhouse_store.unit_of_work import Rows, UnitOfWork

K1, B = 1.2, 0.75
# Of the unindexed rows that may match, those with most of the query's words are scored.
UNINDEXED_ITEMS = 500
UNINDEXED_BYTES = 2**21


def _unindexed_of(item: ItemType) -> str:
    return f"""
        SELECT id, {item.text} AS text, {folded_in_sql(item.text)} AS folded FROM {item.visible}
        WHERE id = ANY (ARRAY(
            SELECT a.resource_id FROM unnest(:scopes ::uuid[]) AS scope (id), LATERAL (
                SELECT resource_id FROM ledger.arrivals
                WHERE scope_id = scope.id AND action = '{item.arrival}' AND seq > coalesce((
                    SELECT seq FROM projection.cursors WHERE scope_id = scope.id
                       AND action = '{item.arrival}' AND index = '{KEYWORDS}'), 0)
                OFFSET 0) a))
    """


@cache
def _unindexed(types: ItemTypes) -> TextClause:
    return text(f"""
        WITH fresh AS MATERIALIZED ({of_each(types, _unindexed_of)}), likely AS (
            SELECT id, text, matches, count(*) OVER () AS items
            FROM fresh, LATERAL (SELECT count(*) AS matches FROM unnest(:fragments ::text[]) f
                                 WHERE strpos(folded, f) > 0) m
            ORDER BY matches DESC, id DESC LIMIT {UNINDEXED_ITEMS})
        SELECT id, text, items FROM (
            SELECT *, sum(octet_length(text)) OVER (ORDER BY matches DESC, id DESC) AS bytes
            FROM likely WHERE matches > 0) bounded
        WHERE bytes <= {UNINDEXED_BYTES}
    """)


@cache
def _scores(types: ItemTypes) -> TextClause:
    """A term's rarity counts only what the reader may see, so a score betrays no hidden word."""
    visible = of_each(
        types,
        lambda i: f"SELECT id FROM {i.visible} WHERE id = ANY (ARRAY(SELECT item_id FROM hit))",
    )
    return text(f"""
        WITH hit AS MATERIALIZED (
            SELECT term, item_id, frequency, item_length FROM projection.postings
            WHERE scope_id = ANY (:scopes) AND term = ANY (:terms)
            UNION
            SELECT * FROM unnest(
                :term ::text[], :item_id ::uuid[], :frequency ::int[], :item_length ::int[])
        ), seen AS (
            SELECT *, count(*) OVER (PARTITION BY term)::float AS holders FROM hit
            WHERE (item_id IN ({visible})) IS TRUE
        ), corpus AS MATERIALIZED (
            SELECT coalesce(sum(items), 0)::float + :fresh_items AS items,
                   coalesce(nullif(sum(total_length), 0) / nullif(sum(items), 0),
                            (SELECT avg(item_length) FROM hit))::float AS mean_length
            FROM projection.cursors WHERE scope_id = ANY (:scopes) AND index = '{KEYWORDS}'
        )
        SELECT item_id, sum(
            ln(1 + (greatest(items - holders, 0) + 0.5) / (holders + 0.5)) * frequency
            / (frequency + {K1} * (1 - {B} + {B} * item_length / mean_length))) AS score
        FROM seen, corpus GROUP BY item_id ORDER BY score DESC, item_id DESC LIMIT :most
    """)


async def keyword_scores(uow: UnitOfWork, view: View, query: str, most: int) -> dict[UUID, float]:
    terms = terms_of(query)
    if not terms:
        return {}
    # These are read first. What a refresh indexes meanwhile is then found twice, never missed.
    rows: Rows = []
    if lagging := tuple(item for item in view.types if item is not CHUNK):
        rows = await uow.rows(_unindexed(lagging), **view.parameters, fragments=fragments_of(query))
    texts = {row.id: row.text for row in rows}
    postings = await asyncio.to_thread(postings_of, texts) if texts else []
    fresh = [posting for posting in postings if posting.term in terms]
    scored = await uow.rows(
        _scores(view.types),
        **view.parameters,
        **{name: [getattr(posting, name) for posting in fresh] for name in Posting._fields},
        terms=list(terms),
        fresh_items=rows[0].items if rows else 0,
        most=most,
    )
    return {row.item_id: row.score for row in scored}
