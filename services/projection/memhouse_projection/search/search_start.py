"""A search's first round trip, which reads all that needs no vector."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.idle_refresh import BACKLOG_JOBS
from memhouse_projection.search import vector_candidates
from memhouse_projection.search.quantized_index import NewSketches, SketchCursor
from memhouse_projection.search.query_names import NameMatch, possible_names
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.unindexed_candidates import UnindexedItem, fragments_of
from memhouse_rpc.read_access import ScopeSelection
from memhouse_store.database import Store
from memhouse_store.read_routine import ReadRoutine

MAX_UNINDEXED = 20_000  # per feed. A search reads this many directly, or a tenth if chunks.
NEW_STATEMENT_AGE = timedelta(seconds=2)  # a search waits for no older statement's vector
MANY_SCOPES = 64  # of more, only those that the reader uses, or that await a refresh, are read


class SearchStart(NamedTuple):
    """The reader's access, the state of the indexes, and what the query's words match."""

    reader_id: UUID | None
    scope_ids: list[UUID]
    paths: list[str]
    availability: dict[str, Any]  # of the Account's models
    audiences: list[UUID]  # the reader's, apart from sessions that have no entries of their own
    item_count: int  # of the passages in the keyword index that are for those audiences
    total_length: int  # of the same passages, in words
    sketched_scopes: list[UUID]  # those with too many of the reader's vectors for an exact search
    new_sketches: list[NewSketches]
    embedders: list[str]  # those that have a vector index here
    # These three count only items that the reader may see.
    misses_items: bool  # some are unindexed, and too far back in the feed to be read directly
    lacks_vectors: bool  # some have had none for a minute
    expects_vectors: bool  # a new statement needs one to be found, and no backlog delays it
    names: list[NameMatch]
    names_of_aliases: list[NameMatch]
    postings: list[bytes]
    unindexed: list[UnindexedItem]


BEGIN_SEARCH = ReadRoutine(SearchStart, "begin_search", "selection", "request")


async def begin_search(
    store: Store,
    account_id: UUID,
    selection: ScopeSelection,
    filters: FilterArguments,
    sketch_cursors: Sequence[SketchCursor],
    cached_segments: Sequence[UUID],
    query: ParsedQuery,
    terms: Sequence[str],
) -> SearchStart:
    request = {
        "as_of": filters.as_of,
        "types": filters.types,
        "item_ids": filters.item_ids,
        **possible_names(query.text),
        "terms": terms,
        "fragments": list(fragments_of(query.words)),
        "sketch_cursors": sketch_cursors,
        "cached_segments": cached_segments,
        "max_exact": vector_candidates.MAX_EXACT_VECTORS,
        "max_unindexed": MAX_UNINDEXED,
        "many_scopes": MANY_SCOPES,
        "new_for": NEW_STATEMENT_AGE,
        "backlog": BACKLOG_JOBS,
    }
    return await BEGIN_SEARCH.call(store, account_id, selection=selection, request=request)
