"""One search, from its request to its answer."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from uuid import UUID

from cachetools import TTLCache

from memhouse.errors import Unavailable
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_models.availability import ModelAvailability, read_availability
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.endpoints import ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.items import ItemType
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.query import gist_of, understand
from memhouse_projection.search.query_names import names_known
from memhouse_projection.search.results import candidates_of
from memhouse_projection.search.retrieval import Retrieval
from memhouse_projection.search.search_view import View
from memhouse_projection.search.vector_candidates import Meaning
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.wire_values import parse_time
from memhouse_store.database import Store

DEFAULT_LIMIT = 10
EMBEDDER_SECONDS = 3
REMIND_SECONDS = 60

FAILED = "The embedder failed ({}), so only keywords were used."
LACKS_VECTORS = "Vectors are still being made, so for now some items are found by keywords only."
SWAMPED = "The keyword index is far behind, so for now some items are not found."


class Searcher:
    def __init__(self, store: Store, embedding: EmbeddingClient, sketches: QuantizedIndex) -> None:
        self._store = store
        self._embedding = embedding
        self._sketches = sketches
        self._calls: set[asyncio.Task[Meaning | str]] = set()
        self._reembedding: TTLCache[tuple[UUID, str], bool] = TTLCache(10_000, REMIND_SECONDS)

    async def search(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        """Whatever needs no vector is done while the query is being embedded."""
        as_of, limit = parse_time(request.as_of, "as_of"), request.limit or DEFAULT_LIMIT
        types = tuple(kind for kind in ItemType if kind in map(int, request.types))
        path, descendants = request.scope_path, request.include_descendants
        begin = partial(self._store.unit_of_work, caller.account_id, lookups=True, snapshot=True)
        async with AsyncExitStack() as held:
            uow = await held.enter_async_context(begin())
            reading = await require_read_access(
                uow, caller, path, request.peer_key, descendants=descendants
            )
            names = await names_known(uow, reading, as_of, request.query)
            standing = await read_availability(uow, ModelRole.EMBEDDER)
            call = self._embed(gist_of(request.query, names), standing, caller.account_id)
            view = await View.of(uow, reading, types or tuple(ItemType), as_of)
            query = understand(request.query, names, as_of or datetime.now(UTC))
            retrieval = await Retrieval.by_words(uow, view, query, limit)
            if not call.done():  # no connection waits for a model
                await held.aclose()
                await asyncio.wait([call], timeout=EMBEDDER_SECONDS)
                uow = await held.enter_async_context(begin())
            made = call.result() if call.done() else "provider_timeout"
            meaning = None if isinstance(made, str) else made
            best = await retrieval.best(uow, meaning, self._sketches)
            answer = pb.SearchResponse(candidates=await candidates_of(uow, view, best, limit))
            is_swamped, lacks_vectors = await view.delays(uow)
        if isinstance(made, str):
            answer.warnings.append(FAILED.format(made))
        elif lacks_vectors or (view.items and set(view.embedders) - {made.space.identity}):
            answer.warnings.append(LACKS_VECTORS)
            await self._ask_for_reembedding(caller.account_id, made.space.identity)
        if is_swamped:
            answer.warnings.append(SWAMPED)
        return answer

    def _embed(
        self, gist: str, standing: ModelAvailability, account_id: UUID
    ) -> asyncio.Task[Meaning | str]:
        """The task gives the query's vector, or the class of the failure."""

        async def embed() -> Meaning | str:
            purpose = CallOrigin(account_id, is_query=True, clearance=standing.permit())
            try:
                endpoint = self._embedding.resolve(standing.choice)
                return Meaning.of(await self._embedding.embed(endpoint, [gist], purpose))
            except ModelFailure as failure:
                return failure.error_class
            except Unavailable:  # the ledger, which meters the call
                return "service_unavailable"

        # A slow call is left to end by itself, so that the ledger and the circuit learn of it.
        call = asyncio.create_task(embed())
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return call

    async def _ask_for_reembedding(self, account_id: UUID, embedder: str) -> None:
        """A change of the deployment's embedder, or its return, is first seen here."""
        if (account_id, embedder) not in self._reembedding:
            self._reembedding[account_id, embedder] = True
            async with self._store.unit_of_work(account_id) as uow:
                await queue.enqueue(uow, [runs.singleton(account_id, JobKind.REEMBED)])
                await uow.commit()
