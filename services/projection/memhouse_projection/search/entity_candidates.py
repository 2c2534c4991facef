"""Candidates that share a rare name with one of the best keyword matches."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.filters import FILTERS_WITHOUT_TIME, where_sql
from memhouse_projection.items import ItemRef
from memhouse_projection.search.search_view import SearchView
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_ORIGINS = 3  # the keyword matches whose names are followed
MAX_NAMES_PER_ORIGIN = 8
MAX_MENTIONS = 8  # a name with more is too common to link two items

EntityLinks = dict[ItemRef, list[UUID]]  # each item, and the origins with which it shares a name


class _Link(NamedTuple):
    item_id: UUID
    type: int
    origin_ids: list[UUID]


SELECT_LINKS = Query(
    _Link,
    f"""
    SELECT item_id, type, array_agg(origin_id) AS origin_ids FROM (
        SELECT other.*, origin_id, count(*) OVER (PARTITION BY origin_id, own.name) AS mentions
        FROM unnest(:ids ::uuid[]) AS origin (origin_id),
             LATERAL (SELECT DISTINCT name FROM projection.mentions
                      WHERE item_id = origin_id AND certain
                      ORDER BY name LIMIT {MAX_NAMES_PER_ORIGIN}) own,
             LATERAL (SELECT item_id, type FROM projection.mentions
                      WHERE scope_id = ANY (:scopes) AND name = own.name
                        AND {where_sql(FILTERS_WITHOUT_TIME)}
                      LIMIT {MAX_MENTIONS + 1}) other) link
    WHERE mentions <= {MAX_MENTIONS} AND item_id <> origin_id GROUP BY 1, 2 ORDER BY 1
    """,
)


async def entity_candidates(
    uow: UnitOfWork, view: SearchView, keyword_matches: Sequence[ItemRef]
) -> EntityLinks:
    """Ranking uses a link only if the reader may see both of its ends."""
    ids = [each.id for each in keyword_matches[:MAX_ORIGINS]]
    links = await uow.rows(SELECT_LINKS, **view.parameters, ids=ids) if ids else []
    return {ItemRef(link.item_id, link.type): link.origin_ids for link in links}
