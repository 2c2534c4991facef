"""The items whose vectors are nearest to a query's."""

from dataclasses import dataclass

from pgvector import HalfVector
from sqlalchemy import text

from memhouse_models.embedding import Embeddings
from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace, unit
from memhouse_projection.binary_quantization import rotate
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.search_view import BEGUN, Nominee, View
from memhouse_store.unit_of_work import UnitOfWork

SHORTLIST = 3  # times as many sketches as are wanted have their vectors compared

DISTANCE = "embedding <#> (SELECT :vector ::halfvec)"
OF_AUDIENCES = text(f"""
    SELECT item_id, type FROM unnest(:audiences ::uuid[]) AS own (id), LATERAL (
        SELECT item_id, type, {DISTANCE} AS distance FROM projection.vectors
        WHERE audience = own.id AND scope_id = ANY (:scopes) AND embedder = :embedder
          AND type = ANY (:types ::smallint[]) AND {BEGUN} OFFSET 0) v
    ORDER BY distance, item_id LIMIT :most
""")
AMONG = text(f"""
    SELECT item_id, type FROM unnest(:ids ::uuid[]) AS shortlist (id), LATERAL (
        SELECT item_id, type, {DISTANCE} AS distance FROM projection.vectors
        WHERE item_id = shortlist.id AND embedder = :embedder OFFSET 0) v
    ORDER BY distance, item_id LIMIT :most
""")


@dataclass(frozen=True, slots=True)
class Meaning:
    space: VectorSpace
    vector: Vector
    parameters: dict[str, object]

    @classmethod
    def of(cls, made: Embeddings) -> "Meaning":
        passages = made.vectors[0]
        vector = unit(sum(passages[1:], passages[0]))
        packed = HalfVector(vector).to_binary()
        return cls(made.space, vector, {"embedder": made.space.identity, "vector": packed})


async def nearest(
    uow: UnitOfWork, view: View, meaning: Meaning, sketches: QuantizedIndex, most: int
) -> list[Nominee]:
    """An item is there once for each of its passages that is near."""
    if view.is_small:
        rows = await uow.rows(OF_AUDIENCES, **view.parameters, **meaning.parameters, most=most)
    else:
        embedder, query = meaning.space.identity, rotate(meaning.vector, meaning.space)
        ids = await sketches.nearest(uow, view, embedder, query, most * SHORTLIST)
        rows = await uow.rows(AMONG, **meaning.parameters, ids=list(set(ids)), most=most)
    return [Nominee(*row) for row in rows]
