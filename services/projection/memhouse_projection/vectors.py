"""Exact similarity between a query and the items that a reader may see."""

from collections.abc import Collection
from functools import cache
from uuid import UUID

from pgvector import Vector
from sqlalchemy import TextClause, text

from memhouse_models.embedding import Embeddings
from memhouse_projection.view import ItemTypes, View, of_each
from memhouse_store.unit_of_work import UnitOfWork


@cache
def _similarities(types: ItemTypes) -> TextClause:
    visible = of_each(types, lambda item: f"SELECT id FROM {item.visible}")
    return text(f"""
        WITH near AS MATERIALIZED (
            SELECT item_id, -min(embedding <#> :query ::vector) AS similarity
            FROM projection.vectors
            WHERE scope_id = ANY (:scopes) AND embedder = :embedder
              AND (item_id IN ({visible})) IS TRUE
            GROUP BY item_id)
        (SELECT * FROM near ORDER BY similarity DESC LIMIT :most)
        UNION ALL
        SELECT * FROM near WHERE item_id = ANY (:also)
    """)


async def similarities(
    uow: UnitOfWork, view: View, query: Embeddings, most: int, also: Collection[UUID]
) -> dict[UUID, float]:
    """Those of the nearest items, and of any in `also` that has a vector."""
    passages = query.vectors[0]
    rows = await uow.rows(
        _similarities(view.types),
        **view.parameters,
        query=Vector(sum(passages[1:], passages[0]) / len(passages)).to_text(),
        embedder=query.embedder,
        most=most,
        also=list(also),
    )
    return {row.item_id: row.similarity for row in rows}
