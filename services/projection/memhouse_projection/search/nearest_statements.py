"""Finds the statements that are most similar to others, or to a message, for a model to compare."""

from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs.leases import Lease
from memhouse_models.availability import ModelAvailability
from memhouse_models.embedding import EmbeddingClient, Embeddings
from memhouse_models.endpoints import ModelRole
from memhouse_models.passages import PASSAGE_CHARS
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.filters import FilterArguments
from memhouse_projection.items import ENTRY_TYPES, ItemRef, ItemType
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.quantized_index import QuantizedIndex, SketchesByScope
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.vector_candidates import (
    MAX_EXACT_VECTORS,
    QueryEmbedding,
    VectorSearch,
)
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.wire_values import parse_id
from memhouse_store.database import Store
from memhouse_store.read_routine import ReadRoutine


class _StatementRow(NamedTuple):
    id: UUID
    scope_id: UUID
    statement: str
    audiences: list[UUID]  # everyone, and its owner
    sketched_scopes: list[UUID]


class _Compared(NamedTuple):
    holds_lease: bool
    statements: list[_StatementRow]
    availability: dict[str, Any]  # of the Account's models


TEXTS_TO_COMPARE = ReadRoutine(
    _Compared, "texts_to_compare", "run_id", "attempt", "ids", "max_chars", "max_exact"
)
NEAREST_ITEMS = ReadRoutine(list[ItemRef], "nearest_items", "view", "meaning", "vector", "size")


async def find_neighbours(
    store: Store,
    embedding: EmbeddingClient,
    quantized_index: QuantizedIndex,
    lease: Lease,
    request: pb.FindNeighboursRequest,
) -> list[pb.Neighbour]:
    """Return every statement's nearest neighbour, then every one's second nearest, and so on.

    The given statements are embedded here, because they may not be indexed yet.
    """
    ids = [parse_id(each, "statement") for each in request.knowledge_ids]
    nearest = await _nearest(store, embedding, quantized_index, lease, ids, request.limit)
    lists = [[_neighbour(each, of_id) for each in found] for of_id, found in nearest.items()]
    return list(filter(None, chain(*zip_longest(*lists))))


async def find_near_message(
    store: Store,
    embedding: EmbeddingClient,
    quantized_index: QuantizedIndex,
    lease: Lease,
    limit: int,
) -> list[UUID]:
    """The statements nearest to the start of the run's message."""
    nearest = await _nearest(store, embedding, quantized_index, lease, None, limit)
    return nearest.get(lease.run_id, [])


async def _nearest(
    store: Store,
    embedding: EmbeddingClient,
    quantized_index: QuantizedIndex,
    lease: Lease,
    ids: list[UUID] | None,
    limit: int,
) -> dict[UUID, list[UUID]]:
    """For each of these statements, or with None for the run's message."""
    run = {"run_id": lease.run_id, "attempt": lease.attempt}
    holds_lease, rows, models = await TEXTS_TO_COMPARE.call(
        store,
        lease.account_id,
        **run,
        ids=ids,
        max_chars=PASSAGE_CHARS,
        max_exact=MAX_EXACT_VECTORS,
    )
    if not holds_lease:
        raise LeaseLost
    if not rows:
        return {}
    availability = ModelAvailability.of(models, ModelRole.EMBEDDER)
    origin = replace(CallOrigin.of(lease), clearance=availability.permit(), defers_usage=True)
    texts = [row.statement for row in rows]
    embeddings = await embedding.embed(embedding.resolve(availability.choice), texts, origin)
    sketches: SketchesByScope = {}
    nearest = {}
    for row, vectors in zip(rows, embeddings.vectors, strict=True):
        filters = FilterArguments(types=ENTRY_TYPES[ItemType.KNOWLEDGE], audiences=row.audiences)
        view = SearchView(store, lease.account_id, ReadAccess(None, {row.scope_id: ""}), filters)
        search = VectorSearch(view, quantized_index, row.sketched_scopes, sketches)
        query = QueryEmbedding.of(Embeddings(embeddings.space, [vectors]))
        by_vector = await search.arguments(query, limit + 1, CandidateMix(standing=1))
        found = await view.call(NEAREST_ITEMS, **by_vector, size=limit + 1)
        nearest[row.id] = [each.id for each in found if each.id != row.id][:limit]
    return nearest


def _neighbour(neighbour_id: UUID, of_id: UUID) -> pb.Neighbour:
    return pb.Neighbour(type=pb.CANDIDATE_TYPE_KNOWLEDGE, id=str(neighbour_id), of_id=str(of_id))
