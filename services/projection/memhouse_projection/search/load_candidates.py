"""A search's second round trip: it loads the visible candidates, and the messages next to them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.indexing.recall_documents import OPENING_CHARS, text_features
from memhouse_projection.items import ItemRef
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.search_view import SearchView
from memhouse_rpc.wire_values import at_offset
from memhouse_store.read_routine import ReadRoutine

REPORTING_DELAY = timedelta(days=10)  # people often mention an event some days after it


class LoadedItem(NamedTuple):
    """An item that the reader may see, with what ranking needs to know about it."""

    id: UUID
    type: int  # an `ItemType`
    session_id: UUID | None
    peer_id: UUID | None
    said_at: datetime
    role: str | None  # a message's
    kind: str | None  # a statement's
    is_candidate: bool  # false if it was loaded only because it is adjacent to one
    previous_id: UUID | None  # the message before it, if that was loaded too
    source_ids: list[UUID | None]  # the messages and chunks that support a statement
    cosine: float | None  # between the query and its nearest passage, if both have a vector
    nearest_passage: int  # that passage's position, or -1
    # The rest are its `TextFeatures`.
    about_from: datetime | None
    about_until: datetime | None
    words: int
    asks: bool
    is_english: bool
    has_number: bool
    about_self: float


class EntityLink(NamedTuple):
    """An item shares a rare name with some of the best keyword matches. It may be hidden."""

    id: UUID
    type: int
    origin_ids: list[UUID]


class _Opening(NamedTuple):
    id: UUID
    text: str
    said_at: datetime
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None


class Candidates(NamedTuple):
    """What the indexes nominated."""

    items: list[LoadedItem]
    openings: list[_Opening]  # of the items whose features are not indexed yet
    links: list[EntityLink]
    is_exhausted: bool  # no index has more


LOAD_CANDIDATES = ReadRoutine(Candidates, "load_candidates", "view", "request", "meaning", "vector")


async def load_candidates(
    view: SearchView,
    query: ParsedQuery,
    keyword_matches: Sequence[ItemRef],
    by_vector: Mapping[str, object],
    depth: int,
    needed: int,
) -> Candidates:
    """Take `depth` candidates from each index, and load the first `needed` that are visible."""
    request = {
        "by_keyword": keyword_matches[:depth],
        "dates": _date_query(query, keyword_matches),
        "depth": depth,
        "needed": needed,
        "opening_chars": OPENING_CHARS,
    }
    found = await view.call(LOAD_CANDIDATES, request=request, **by_vector)
    if not found.openings:
        return found
    items = {item.id: item for item in found.items}
    for row in found.openings:
        said_at = at_offset(row.said_at, row.utc_offset)
        features = text_features(row.text, said_at, row.relevant_from, row.relevant_until)
        items[row.id] = items[row.id]._replace(**features._asdict())
    return found._replace(items=list(items.values()))


def _date_query(query: ParsedQuery, keyword_matches: Sequence[ItemRef]) -> dict[str, object] | None:
    """The items of the query's dates are candidates, or the latest ones if it has no topic."""
    if not (query.periods or query.has_no_topic or query.lists_messages):
        return None
    return {
        "lists_messages": query.lists_messages,
        "starts": [start for start, _ in query.periods],
        "ends": [end for _, end in query.periods],
        "delay": REPORTING_DELAY,
        "peer_ids": list(query.peer_ids),
        "replies": query.intent.wants_reply,
        "keyword_matches": [each.id for each in keyword_matches],
    }
