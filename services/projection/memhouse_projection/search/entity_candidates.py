"""Follows the names in the best matches to the other items that mention them."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.search.search_view import WANTED, Nominee, View
from memhouse_store.unit_of_work import UnitOfWork

ORIGINS = 3
MOST_NAMES = 8  # of one origin
MOST_MENTIONS = 8  # a commoner name says too little to be followed

Links = dict[Nominee, list[UUID]]  # each item, and the origins with which it shares a name

LINKS = text(f"""
    SELECT item_id, type, array_agg(origin_id) FROM (
        SELECT other.*, origin_id, count(*) OVER (PARTITION BY origin_id, own.name) AS mentions
        FROM unnest(:ids ::uuid[]) AS origin (origin_id),
             LATERAL (SELECT DISTINCT name FROM projection.mentions
                      WHERE item_id = origin_id AND certain ORDER BY name LIMIT {MOST_NAMES}) own,
             LATERAL (SELECT item_id, type FROM projection.mentions
                      WHERE scope_id = ANY (:scopes) AND name = own.name AND {WANTED}
                      LIMIT {MOST_MENTIONS + 1}) other) link
    WHERE mentions <= {MOST_MENTIONS} AND item_id <> origin_id GROUP BY 1, 2 ORDER BY 1
""")


async def links_from(uow: UnitOfWork, view: View, best: Sequence[Nominee]) -> Links:
    """A link counts only once both of its ends have been admitted."""
    ids = [each.id for each in best[:ORIGINS]]
    rows = await uow.rows(LINKS, **view.parameters, ids=ids) if ids else []
    return {Nominee(item_id, kind): origins for item_id, kind, origins in rows}
