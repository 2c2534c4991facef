"""One search, from its request to its answer."""

import asyncio
from datetime import UTC, datetime
from itertools import chain, count, zip_longest
from uuid import UUID

import numpy as np
from cachetools import TTLCache

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_models.embedding import Embedding
from memhouse_models.endpoints import Choice, Role
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import choice_for
from memhouse_models.meter import Purpose
from memhouse_projection.items import ItemType, draw_of
from memhouse_projection.searching.candidates import candidates_of
from memhouse_projection.searching.gathering import Gathered, gather
from memhouse_projection.searching.keywords import Matches, find_matches
from memhouse_projection.searching.naming import meanings_in
from memhouse_projection.searching.occasions import occasions
from memhouse_projection.searching.query import Query, gist_of, understand
from memhouse_projection.searching.ranking import ranked
from memhouse_projection.searching.signals import Signals
from memhouse_projection.searching.sketches import Sketches
from memhouse_projection.searching.vectors import Meaning, nearest
from memhouse_projection.searching.view import View
from memhouse_rpc.caller import Caller
from memhouse_rpc.reading import reading_at
from memhouse_rpc.values import parse_time
from memhouse_store import runs
from memhouse_store.database import Store
from memhouse_store.runs import Kind
from memhouse_store.unit_of_work import UnitOfWork

DEFAULT_LIMIT = 10
SEEDS = 40  # and two more for each candidate that is asked for
WIDENING = 8
EMBEDDER_SECONDS = 3
REMIND_SECONDS = 60

FAILED = "The embedder failed ({}), so only keywords were used."
REEMBEDDING = (
    "The embedder has changed. Until all is embedded again, some is found by keywords only."
)


class Search:
    def __init__(self, store: Store, embedding: Embedding, sketches: Sketches) -> None:
        self._store = store
        self._embedding = embedding
        self._sketches = sketches
        self._calls: set[asyncio.Task[Meaning | str]] = set()
        self._reembedding: TTLCache[tuple[UUID, str], bool] = TTLCache(10_000, REMIND_SECONDS)

    async def answer(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        as_of, limit = parse_time(request.as_of, "as_of"), request.limit or DEFAULT_LIMIT
        types = tuple(kind for kind in ItemType if kind in map(int, request.types)) or tuple(
            ItemType
        )
        path, descendants = request.scope_path, request.include_descendants
        async with self._store.unit_of_work(caller.account_id, lookups=True) as uow:
            reading = await reading_at(uow, caller, path, request.peer_key, descendants=descendants)
            meanings = await meanings_in(uow, reading, as_of, request.query)
            gist, choice = gist_of(request.query, meanings), await choice_for(uow, Role.EMBEDDER)
            call = self._embed(gist, choice, caller.account_id)
            view = await View.of(uow, reading, types, as_of)
            query = understand(request.query, meanings, as_of or datetime.now(UTC))
            matches = await find_matches(uow, view, query.words)
        await asyncio.wait([call], timeout=EMBEDDER_SECONDS)
        made = call.result() if call.done() else "provider_timeout"
        meaning = None if isinstance(made, str) else made
        async with self._store.unit_of_work(caller.account_id, lookups=True) as uow:
            items = await self._gather(uow, view, query, matches, meaning, SEEDS + 2 * limit)
            best = await _rank(uow, view, query, matches, meaning, items) if items else []
            answer = pb.SearchResponse(candidates=await candidates_of(uow, view, best[:limit]))
        if isinstance(made, str):
            answer.warnings.append(FAILED.format(made))
        elif set(view.embedders) - {made.space.identity}:
            answer.warnings.append(REEMBEDDING)
            await self._ask_for_reembedding(caller.account_id, made.space.identity)
        return answer

    def _embed(
        self, gist: str, choice: Choice | None, account_id: UUID
    ) -> asyncio.Task[Meaning | str]:
        """The task gives the query's vector, or the class of the failure."""

        async def embed() -> Meaning | str:
            try:
                endpoint, purpose = (
                    self._embedding.resolve(choice),
                    Purpose(account_id, is_query=True),
                )
                return Meaning.of(await self._embedding.embed(endpoint, [gist], purpose))
            except ModelFailure as failure:
                return failure.error_class

        # A slow call is left to end by itself, so that the ledger and the circuit learn of it.
        call = asyncio.create_task(embed())
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return call

    async def _gather(
        self,
        uow: UnitOfWork,
        view: View,
        query: Query,
        matches: Matches,
        meaning: Meaning | None,
        seeds: int,
    ) -> list[Gathered]:
        """Nominees that the reader may not see take no places: the indexes are asked for more."""
        for depth in (seeds * WIDENING**turn for turn in count()):
            lists = [matches.best(depth)]
            if meaning:
                lists.append(await nearest(uow, view, meaning, self._sketches, depth))
            lists.append(await occasions(uow, view, query, [*chain(*lists)], depth))
            in_turn = list(dict.fromkeys(filter(None, chain(*zip_longest(*lists)))))
            items = await gather(uow, view, in_turn, meaning, seeds)
            admitted = sum(item.is_seed for item in items)
            if admitted >= seeds // 2 or all(len(each) < depth for each in lists):
                break
        return items

    async def _ask_for_reembedding(self, account_id: UUID, embedder: str) -> None:
        """A change of the deployment's embedder, or of a model's width, is first seen here."""
        if (account_id, embedder) not in self._reembedding:
            self._reembedding[account_id, embedder] = True
            async with self._store.unit_of_work(account_id) as uow:
                await runs.enqueue(uow, [runs.standing(account_id, Kind.REEMBED)])
                await uow.commit()


async def _rank(
    uow: UnitOfWork,
    view: View,
    query: Query,
    matches: Matches,
    meaning: Meaning | None,
    items: list[Gathered],
) -> list[tuple[Gathered, float]]:
    draws = [draw_of(item.id) for item in items]
    await matches.complete(uow, view, draws)
    strengths = matches.strengths(np.array(draws))
    space = meaning.space if meaning else None
    trusts_meaning = space is not None and (query.is_english or not space.english_only)
    return ranked(
        Signals(items, query, strengths, matches.rarities, space), trusts_meaning=trusts_meaning
    )
