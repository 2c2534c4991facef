"""The statements nearest in meaning to some others, for a dream-time pass."""

from itertools import chain, zip_longest
from uuid import UUID

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs.leases import Lease
from memhouse_models.embedding import EmbeddingClient, Embeddings
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.items import EVERYONE, ItemType
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.search_view import View
from memhouse_projection.search.vector_candidates import Meaning, nearest
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.wire_values import parse_id
from memhouse_store.database import Store

# A statement is set beside what is shared, and what its own owner has.
STATEMENTS = text("""
    SELECT id, scope_id, statement, owner_id
    FROM governance.published_knowledge
    WHERE id = ANY (:ids) AND scope_id = (SELECT scope_id FROM ledger.runs WHERE id = :run_id)
    ORDER BY id
""")


async def find_neighbours(
    store: Store,
    embedding: EmbeddingClient,
    sketches: QuantizedIndex,
    lease: Lease,
    request: pb.FindNeighboursRequest,
) -> list[pb.Neighbour]:
    """They are embedded afresh, since no refresh may have reached them yet."""
    ids, purpose = (
        [parse_id(each, "statement") for each in request.knowledge_ids],
        CallOrigin.of(lease),
    )
    async with store.unit_of_work(lease.account_id, lookups=True) as uow:
        if not (rows := await uow.rows(STATEMENTS, ids=ids, run_id=lease.run_id)):
            return []
    endpoint = await embedding.endpoint(purpose)
    made = await embedding.embed(endpoint, [row.statement for row in rows], purpose)
    views: dict[UUID | None, View] = {}
    lists = []
    async with store.unit_of_work(lease.account_id, lookups=True, snapshot=True) as uow:
        for row, vectors in zip(rows, made.vectors, strict=True):
            if row.owner_id not in views:
                reading, audiences = ReadAccess(None, {row.scope_id: ""}), {EVERYONE, row.owner_id}
                views[row.owner_id] = await View.of(
                    uow, reading, (ItemType.KNOWLEDGE,), None, [*filter(None, audiences)]
                )
            meaning = Meaning.of(Embeddings(made.space, [vectors]))
            found = await nearest(uow, views[row.owner_id], meaning, sketches, request.limit + 1)
            others = [each for each in dict.fromkeys(found) if each.id != row.id][: request.limit]
            lists.append(
                [
                    pb.Neighbour(
                        type=pb.CANDIDATE_TYPE_KNOWLEDGE, id=str(each.id), of_id=str(row.id)
                    )
                    for each in others
                ]
            )
    return list(filter(None, chain(*zip_longest(*lists))))
