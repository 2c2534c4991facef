"""Candidates whose vectors are nearest to the query's: exactly, or by sketch in a large scope."""

from dataclasses import dataclass

from pgvector import HalfVector

from memhouse_models.embedding import Embeddings
from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace, unit
from memhouse_projection.binary_quantization import rotate
from memhouse_projection.filters import AUDIENCE, FILTERS, where_sql
from memhouse_projection.items import ItemRef
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.search_view import SearchView
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

SHORTLIST_FACTOR = 3  # this many times the limit are found by sketch, and then compared exactly

DISTANCE_SQL = "embedding <#> (SELECT :vector ::halfvec)"  # the negative inner product
# The audiences are joined and not filtered, so that others' vectors are never read.
SELECT_NEAREST = Query(
    ItemRef,
    f"""
    SELECT item_id AS id, type FROM unnest(:audiences ::uuid[]) AS own (id), LATERAL (
        SELECT item_id, type, {DISTANCE_SQL} AS distance FROM projection.vectors
        WHERE audience = own.id AND scope_id = ANY (:scopes) AND embedder = :embedder
          AND {where_sql(each for each in FILTERS if each is not AUDIENCE)} OFFSET 0) v
    ORDER BY distance, item_id LIMIT :limit
    """,
)
SELECT_NEAREST_OF_SHORTLIST = Query(
    ItemRef,
    f"""
    SELECT item_id AS id, type FROM unnest(:ids ::uuid[]) AS shortlist (id), LATERAL (
        SELECT item_id, type, {DISTANCE_SQL} AS distance FROM projection.vectors
        WHERE item_id = shortlist.id AND embedder = :embedder OFFSET 0) v
    ORDER BY distance, item_id LIMIT :limit
    """,
)


@dataclass(frozen=True, slots=True)
class QueryEmbedding:
    """A query's unit vector. For a long query, it is the mean direction of its passages."""

    space: VectorSpace
    vector: Vector
    parameters: dict[str, object]  # `embedder` and `vector`, for SQL

    @classmethod
    def of(cls, embeddings: Embeddings) -> "QueryEmbedding":
        space, passages = embeddings.space, embeddings.vectors[0]
        vector = unit(sum(passages[1:], passages[0]))
        packed = HalfVector(vector).to_binary()
        return cls(space, vector, {"embedder": space.identity, "vector": packed})


async def vector_candidates(
    uow: UnitOfWork,
    view: SearchView,
    query: QueryEmbedding,
    quantized_index: QuantizedIndex,
    limit: int,
) -> list[ItemRef]:
    """An item is listed once for each of its passages that is near."""
    if view.is_small:
        return await uow.rows(SELECT_NEAREST, **view.parameters, **query.parameters, limit=limit)
    embedder, rotated = query.space.identity, rotate(query.vector, query.space)
    ids = await quantized_index.nearest(uow, view, embedder, rotated, limit * SHORTLIST_FACTOR)
    return await uow.rows(
        SELECT_NEAREST_OF_SHORTLIST, **query.parameters, ids=list(set(ids)), limit=limit
    )
