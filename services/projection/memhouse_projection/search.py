"""Search: keywords and vectors, fused, for one reader."""

import asyncio
from functools import cache
from itertools import islice
from typing import Any
from uuid import UUID

from sqlalchemy import Row, TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_models.embedding import Embedding, Embeddings
from memhouse_models.failures import ModelFailure
from memhouse_models.meter import Purpose
from memhouse_projection.fusion import fused
from memhouse_projection.items import ITEM_TYPES, ItemType
from memhouse_projection.keywords import keyword_scores
from memhouse_projection.vectors import similarities
from memhouse_projection.view import ItemTypes, View, of_each
from memhouse_rpc.caller import Caller
from memhouse_rpc.reading import reading_at
from memhouse_rpc.values import format_time, number, parse_time, word
from memhouse_store import scopes
from memhouse_store.database import Store

DEFAULT_LIMIT = 10
SHORTLIST = 100  # from each of the two indexes
EMBEDDER_SECONDS = 3


def _candidates_of(item: ItemType) -> str:
    return f"""
        SELECT '{item.name}' AS type, id, scope_id, utc_offset, {item.text} AS text,
               {item.peer_key} AS peer_key, {item.said_at} AS said_at, {item.state} AS state,
               {item.source_message_ids} AS source_message_ids,
               {item.source_document_ids} AS source_document_ids,
               {item.document_key} AS document_key, {item.page} AS page, {item.heading} AS heading
        FROM {item.visible} WHERE id = ANY (:ids)
    """


@cache
def _candidates(types: ItemTypes) -> TextClause:
    return text(of_each(types, _candidates_of))


class Search:
    def __init__(self, store: Store, embedding: Embedding) -> None:
        self._store = store
        self._embedding = embedding
        self._calls: set[asyncio.Task[Embeddings | str]] = set()

    async def answer(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        caller.require(PERMISSION_READ, scopes.parse(request.scope_path))
        as_of = parse_time(request.as_of, "as_of")
        wanted = {word(pb.CandidateType, each) for each in request.types}
        types = tuple(item for item in ITEM_TYPES if item.name in wanted or not any(wanted))
        meaning = await self._meaning(request.query, caller.account_id)
        async with self._store.unit_of_work(caller.account_id) as uow:
            reading = await reading_at(
                uow,
                caller,
                request.scope_path,
                request.peer_key,
                descendants=request.include_descendants,
            )
            view = View(reading, types, as_of)
            matches = await keyword_scores(uow, view, request.query, SHORTLIST)
            near = {}
            if isinstance(meaning, Embeddings):
                near = await similarities(uow, view, meaning, SHORTLIST, matches)
            best = dict(islice(fused(matches, near).items(), request.limit or DEFAULT_LIMIT))
            rows = await uow.rows(_candidates(types), **view.parameters, ids=list(best))
        found = {row.id: row for row in rows}
        answer = pb.SearchResponse(
            candidates=[
                _candidate(found[i], score, view) for i, score in best.items() if i in found
            ]
        )
        if isinstance(meaning, str):
            answer.warnings.append(f"The embedder failed ({meaning}), so only keywords were used.")
        return answer

    async def _meaning(self, query: str, account_id: UUID) -> Embeddings | str:
        """Return the query's vectors, or the class of the failure."""

        async def embed() -> Embeddings | str:
            try:
                return await self._embedding.embed([query], Purpose(account_id))
            except ModelFailure as failure:
                return failure.error_class

        # A slow call is left to end by itself, so that the ledger and the circuit learn of it.
        call = asyncio.create_task(embed())
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        await asyncio.wait([call], timeout=EMBEDDER_SECONDS)
        return call.result() if call.done() else "provider_timeout"


def _candidate(row: Row[Any], score: float, view: View) -> pb.Candidate:
    return pb.Candidate(
        type=number(pb.CandidateType, row.type),
        id=str(row.id),
        text=row.text,
        score=score,
        source_message_ids=map(str, row.source_message_ids),
        source_document_ids=map(str, row.source_document_ids),
        document_key=row.document_key,
        page=row.page,
        heading=row.heading,
        scope_path=view.reading.path_of(row.scope_id),
        peer_key=row.peer_key,
        said_at=format_time(row.said_at, row.utc_offset) or "",
        state=number(knowledge_pb2.State, row.state) if row.state else None,
    )
