"""A search's second round trip: it loads the visible candidates, and the messages next to them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.filter_operators import TIMESTAMP_COLUMN
from memhouse_projection.indexing.recall_documents import OPENING_CHARS, text_features
from memhouse_projection.items import ItemRef
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.search_view import SearchView
from memhouse_rpc.wire_values import at_offset
from memhouse_store.read_routine import ReadRoutine

REPORTING_DELAY = timedelta(days=10)  # people often mention an event some days after it

# An item that the reader may see, with what ranking needs to know about it. Rows come packed,
# because making Python objects of them would take longer than ranking them. Times are as in
# `TIMESTAMP_COLUMN`, and a missing id is all zeros.
LOADED_ITEM = np.dtype(
    [
        ("id", "V16"),
        ("type", ">i4"),  # an `ItemType`
        ("session_id", "V16"),  # its own id, unless it is a message
        ("peer_id", "V16"),
        ("said_at", ">i8"),
        ("is_reply", "?"),
        ("is_candidate", "?"),  # false if it was loaded only because it is adjacent to one
        ("previous_id", "V16"),  # the message before it, if that was loaded too
        ("cosine", ">f8"),  # between the query and its nearest passage, or NaN with no vector
        ("nearest_passage", ">i4"),  # that passage's position, or -1
        # The rest are its `TextFeatures`. With no dates, `about_from` is after `about_until`.
        ("about_from", ">i8"),
        ("about_until", ">i8"),
        ("words", ">i4"),
        ("asks", "?"),
        ("is_english", "?"),
        ("has_number", "?"),
        ("about_self", ">f4"),
    ]
)
LoadedItems = NDArray[np.void]


class LoadedStatement(NamedTuple):
    """What ranking also needs to know about an item that is a statement."""

    id: UUID
    kind: str
    source_ids: list[UUID | None]  # the messages and chunks that support it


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


class _Loaded(NamedTuple):
    items: bytes
    statements: list[LoadedStatement]
    openings: list[_Opening]  # of the items whose features are not indexed yet
    links: list[EntityLink]
    is_exhausted: bool


class Candidates(NamedTuple):
    """What the indexes nominated."""

    items: LoadedItems  # sorted by id
    statements: list[LoadedStatement]
    links: list[EntityLink]
    is_exhausted: bool  # no index has more


LOAD_CANDIDATES = ReadRoutine(_Loaded, "load_candidates", "view", "request", "meaning", "vector")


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
    items = np.frombuffer(bytearray(found.items), LOADED_ITEM)
    if found.openings:
        _add_features(items, found.openings)
    return Candidates(items, found.statements, found.links, found.is_exhausted)


def _add_features(items: LoadedItems, openings: Sequence[_Opening]) -> None:
    positions = {item_id: at for at, item_id in enumerate(items["id"].tolist())}
    for row in openings:
        item, said_at = items[positions[row.id.bytes]], at_offset(row.said_at, row.utc_offset)
        features = text_features(row.text, said_at, row.relevant_from, row.relevant_until)
        for name, value in features._asdict().items():
            if value is not None:
                item[name] = (
                    TIMESTAMP_COLUMN.encode(value) if isinstance(value, datetime) else value
                )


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
