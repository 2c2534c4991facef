"""Runs one search, from request to response. Start here to follow how search works.

It makes three round trips to the database: `begin_search`, `load_candidates` and `read_items`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple
from uuid import UUID

from cachetools import TTLCache

from memhouse.errors import Unavailable
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_models.availability import ModelAvailability
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.endpoints import ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.local_embedder import MULTILINGUAL_REMEDY
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.idle_refresh import IdleRefresher
from memhouse_projection.item_reader import read_items
from memhouse_projection.search.excerpts import within_budget
from memhouse_projection.search.highlights import highlights_in
from memhouse_projection.search.keyword_candidates import build_scorer, terms_in
from memhouse_projection.search.quantized_index import QuantizedIndex, cursors_of
from memhouse_projection.search.query_names import KnownNames
from memhouse_projection.search.query_parser import (
    ParsedQuery,
    parse_query,
    text_to_embed,
    with_names,
)
from memhouse_projection.search.results import results_of
from memhouse_projection.search.retrieval import Ranking, Retrieval
from memhouse_projection.search.search_start import SearchStart, begin_search
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.segment_cache import SegmentCache
from memhouse_projection.search.unindexed_candidates import fragments_of
from memhouse_projection.search.vector_candidates import QueryEmbedding, VectorSearch
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import ItemFilter, read_matching_ids
from memhouse_rpc.read_access import ReadAccess, ScopeSelection
from memhouse_store.database import Store

DEFAULT_LIMIT = 10
DEFAULT_BUDGET_CHARS = 8000
EMBEDDER_TIMEOUT_SECONDS = 3
NEW_VECTOR_PAUSES = (0.02, 0.02, 0.04, 0.08, 0.16, 0.18)  # in seconds, half a second in all
REEMBED_INTERVAL_SECONDS = 60  # between this process's requests to re-embed one Account

EMBEDDER_FAILED = "The embedder failed ({}), so only keywords were used."
LACKS_VECTORS = "Vectors are still being made, so for now some items are found by keywords only."
ENGLISH_ONLY = f"The query is not in English, so it was matched by keywords. {MULTILINGUAL_REMEDY}"
MISSES_ITEMS = "The keyword index is far behind, so for now some items are not found."


class Found(NamedTuple):
    """A search's ranked matches, whose text has yet to be read."""

    view: SearchView
    query: ParsedQuery
    ranking: Ranking
    warnings: list[str]


class Searcher:
    """Answers searches. If the embedder fails or is slow, it answers by keywords, and warns."""

    def __init__(
        self,
        primary: Store,
        embedding: EmbeddingClient,
        quantized_index: QuantizedIndex,
        refresher: IdleRefresher | None,
    ) -> None:
        self._primary = primary  # for writes: a search may be given a replica to read
        self._embedding = embedding
        self._quantized_index = quantized_index
        self._refresher = refresher  # None if refreshes never start early
        self._segments = SegmentCache()
        self._embed_tasks: set[asyncio.Task[QueryEmbedding | str]] = set()
        self._reembed_requested: TTLCache[tuple[UUID, str], bool] = TTLCache(
            10_000, REEMBED_INTERVAL_SECONDS
        )

    async def search(
        self, store: Store, request: pb.SearchRequest, caller: Caller
    ) -> pb.SearchResponse:
        limit = request.limit or DEFAULT_LIMIT
        budget = request.budget_chars if request.HasField("budget_chars") else DEFAULT_BUDGET_CHARS
        found = await self.find(store, request, caller)
        matches, results = found.ranking.matches[:limit], []
        if matches:
            rows = await read_items(found.view, [match.ref for match in matches])
            results = results_of(found.view, matches, rows, limit)
        if truncated := sum(len(each.text) for each in results) > budget:
            results = within_budget(results, fragments_of(found.query.words), budget)
        response = pb.SearchResponse(
            candidates=results, warnings=found.warnings, truncated=truncated
        )
        if request.highlight:
            for each in response.candidates:
                each.highlights.extend(highlights_in(each.text, found.query.words))
        return response

    async def find(self, store: Store, request: pb.SearchRequest, caller: Caller) -> Found:
        """Rank the matches. No connection is held between the round trips."""
        account_id = caller.account_id
        selection, filters = await _selection_and_filters(store, request, caller)
        query = parse_query(request.query, filters.as_of or store.clock())
        cached = self._quantized_index.cached(selection.ids)
        tables = self._segments.tables_in(selection.ids)
        begin = partial(
            begin_search, store, account_id, selection, filters, cursors_of(cached), [*tables]
        )
        start = await begin(query, terms := terms_in(query.words))

        names = KnownNames.of(start.names, start.names_of_aliases)
        availability = ModelAvailability.of(start.availability, ModelRole.EMBEDDER)
        call = self._start_embedding(text_to_embed(query, names), availability, account_id)
        for _ in range(2):  # one turn of the loop builds its request, and the next sends it
            await asyncio.sleep(0)
        query = with_names(query, names)
        if names.aliases and not set(terms).issuperset(terms_in(query.words)):
            start = await begin(query, terms := terms_in(query.words))
        start = await self._with_new_vectors(account_id, start, partial(begin, query, terms))

        access = ReadAccess(start.reader_id, dict(zip(start.scope_ids, start.paths, strict=True)))
        view = SearchView(store, account_id, access, filters._replace(audiences=start.audiences))
        cached = {each: cached[each] for each in start.sketched_scopes if each in cached}
        sketches = await self._quantized_index.extend(cached, start.new_sketches)
        vectors = VectorSearch(view, self._quantized_index, start.sketched_scopes, sketches)
        postings = self._segments.complete(start.postings, tables)
        totals = start.item_count, start.total_length
        scorer = await build_scorer(
            query.words, terms, postings, start.unindexed, view.filters, *totals
        )
        retrieval = Retrieval(view, query, request.limit or DEFAULT_LIMIT, scorer, vectors)

        if not call.done():
            await asyncio.wait([call], timeout=EMBEDDER_TIMEOUT_SECONDS)
        embedded = call.result() if call.done() else "provider_timeout"
        embedding = None if isinstance(embedded, str) else embedded
        ranking, warnings = await retrieval.rank(embedding), _warnings(start, query, embedded)
        if embedding and LACKS_VECTORS in warnings:
            await self._request_reembedding(account_id, embedding.space.identity)
        return Found(view, query, ranking, warnings)

    async def _with_new_vectors(
        self, account_id: UUID, start: SearchStart, begin: Callable[[], Awaitable[SearchStart]]
    ) -> SearchStart:
        """Wait briefly for the vector of a fact that has just been stored, unless under load."""
        for seconds in NEW_VECTOR_PAUSES if start.expects_vectors else ():
            if not self._refresher or self._refresher.load.holds_back(account_id):
                break
            await self._refresher.expedite(account_id)  # it would wait for this call to end
            await asyncio.sleep(seconds)
            if not (start := await begin()).expects_vectors:
                break
        return start

    def _start_embedding(
        self, text: str, availability: ModelAvailability, account_id: UUID
    ) -> asyncio.Task[QueryEmbedding | str]:
        """Start a task that returns the query's embedding, or else an error class."""

        async def embed() -> QueryEmbedding | str:
            origin = CallOrigin(account_id, is_query=True, clearance=availability.permit())
            try:
                endpoint = self._embedding.resolve(availability.choice)
                return QueryEmbedding.of(await self._embedding.embed(endpoint, [text], origin))
            except ModelFailure as failure:
                return failure.error_class
            except Unavailable:  # the database, in which the call is metered
                return "service_unavailable"

        # A slow call is not cancelled, so that it is metered and the circuit breaker counts it.
        call = asyncio.create_task(embed())
        self._embed_tasks.add(call)
        call.add_done_callback(self._embed_tasks.discard)
        return call

    async def _request_reembedding(self, account_id: UUID, embedder: str) -> None:
        """A search is often the first to notice that the embedder has changed or recovered."""
        if (account_id, embedder) not in self._reembed_requested:
            self._reembed_requested[account_id, embedder] = True
            async with self._primary.unit_of_work(account_id) as uow:
                await queue.enqueue(uow, [runs.singleton(account_id, JobKind.REEMBED)])
                await uow.commit()


async def _selection_and_filters(
    store: Store, request: pb.SearchRequest, caller: Caller
) -> tuple[ScopeSelection, FilterArguments]:
    """Only a `filter`, or grants that cover some descendants and not others, need the database."""
    filters, item_filter = FilterArguments.from_request(request), ItemFilter.parse(request.filter)
    selection = ScopeSelection.required(
        caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    if not item_filter and selection.is_granted_to(caller):
        return selection, filters
    access = await ReadAccess.read(store, caller, selection)
    if item_filter:
        item_ids = await read_matching_ids(store, caller.account_id, access, item_filter)
        filters = filters._replace(item_ids=item_ids)
    return selection.narrowed_to(access), filters


def _warnings(start: SearchStart, query: ParsedQuery, embedded: QueryEmbedding | str) -> list[str]:
    warnings = []
    if isinstance(embedded, str):
        warnings.append(EMBEDDER_FAILED.format(embedded))
    elif start.lacks_vectors or _has_other_embedders(start, embedded):
        warnings.append(LACKS_VECTORS)
    if not isinstance(embedded, str) and embedded.space.english_only and query.is_other_language:
        warnings.append(ENGLISH_ONLY)
    if start.misses_items:
        warnings.append(MISSES_ITEMS)
    return warnings


def _has_other_embedders(start: SearchStart, embedding: QueryEmbedding) -> bool:
    return bool(start.item_count and set(start.embedders) - {embedding.space.identity})
