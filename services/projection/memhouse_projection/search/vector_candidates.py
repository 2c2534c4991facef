"""Candidates whose vectors are nearest to the query's: exactly, or by sketch in a large scope."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from pgvector import HalfVector

from memhouse_models.embedding import Embeddings
from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace, unit
from memhouse_projection.binary_quantization import rotate
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.quantized_index import (
    QuantizedIndex,
    SketchesByScope,
    nearest_by_sketch,
)
from memhouse_projection.search.search_view import SearchView

MAX_EXACT_VECTORS = 2000  # if the reader has no more, all are compared with the query
SHORTLIST_FACTOR = 3  # this many times the limit are found by sketch, and then compared exactly
NO_VECTOR: dict[str, object] = {"meaning": None, "vector": None}


@dataclass(frozen=True, slots=True)
class QueryEmbedding:
    """A query's unit vector. For a long query, it is the mean direction of its passages."""

    space: VectorSpace
    vector: Vector

    @classmethod
    def of(cls, embeddings: Embeddings) -> "QueryEmbedding":
        passages = embeddings.vectors[0]
        return cls(embeddings.space, unit(sum(passages[1:], passages[0])))


@dataclass(frozen=True)
class VectorSearch:
    """Tells the SQL function `nearest_items` which vectors to compare with a query's."""

    view: SearchView
    quantized_index: QuantizedIndex
    sketched_scopes: Sequence[UUID]
    sketches: SketchesByScope  # those that this search has brought up to date

    async def arguments(
        self, query: QueryEmbedding, limit: int, mix: CandidateMix
    ) -> dict[str, object]:
        """The parameters `meaning`, which is a `routines.vector_query`, and `vector`."""
        exact_scopes, shortlist = self.view.access.scope_ids, self.view.filters.item_ids
        if not self.sketched_scopes:
            shortlist = []
        elif shortlist is not None and len(shortlist) <= MAX_EXACT_VECTORS:
            exact_scopes = []
        else:
            exact_scopes = list(set(exact_scopes).difference(self.sketched_scopes))
            shortlist = await self._by_sketch(query, limit * SHORTLIST_FACTOR, mix)
        meaning = {
            "embedder": query.space.identity,
            "strides": list(mix),
            "exact_scopes": exact_scopes,
            "shortlist": list(set(shortlist)),
        }
        return {"meaning": meaning, "vector": HalfVector(query.vector).to_binary()}

    async def _by_sketch(self, query: QueryEmbedding, limit: int, mix: CandidateMix) -> list[UUID]:
        embedder = query.space.identity
        loaded = {at for at, each in self.sketches.items() if each.space.identity == embedder}
        if missing := [each for each in self.sketched_scopes if each not in loaded]:
            self.sketches.update(await self.quantized_index.load(self.view, missing, query.space))
        scopes = [self.sketches[each] for each in self.sketched_scopes]
        rotated = rotate(query.vector, query.space)
        return await asyncio.to_thread(
            nearest_by_sketch, scopes, rotated, self.view.filters, limit, mix
        )
