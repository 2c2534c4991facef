"""Unpacks what the SQL function `keyword_postings` returns, and applies a search's filters."""

from binascii import a2b_base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.keyword_segments import (
    ITEM,
    LENGTH,
    POSTING,
    POSTING_CHARS,
    Segment,
    microseconds_of,
)
from memhouse_projection.items import EntryType

MAX_PASSAGES = 4096  # of one item

PassageKeys = NDArray[np.int64]  # for each passage, its item's key plus its position
Positions = NDArray[np.intp]
# Six parts, each with something of every segment: its `HEADER`; whether each of its audiences is
# wanted; its items; its passages' lengths; each posting list's term and size; and the lists.
PackedPostings = Sequence[bytes]
# The sizes are the bytes that the segment has in the second, third, fourth and sixth part.
HEADER = np.dtype([("sizes", ">i4", 4), ("id", "V16"), ("scope_id", "V16")])

_UNITS = np.array([1, ITEM.itemsize, LENGTH.itemsize, POSTING_CHARS])
_TYPE_NUMBERS = range(max(EntryType) + 1)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class Postings(NamedTuple):
    """The passages that have any of a query's terms, sorted by key, and their postings."""

    keys: PassageKeys
    ids: NDArray[np.void]
    types: NDArray[np.uint8]
    # The rest have one value for each posting.
    terms: Positions  # in the query's terms
    passages: Positions  # in `keys`
    frequencies: NDArray[np.uint8]
    lengths: NDArray[np.uint16]


def item_keys(ids: NDArray[np.void]) -> PassageKeys:
    """The key of each item's first passage, which is a hash of its id."""
    high, low = np.ascontiguousarray(ids).view("<u8").reshape(-1, 2).T
    mixed = high * _MULTIPLIER
    mixed = (mixed ^ mixed >> 32 ^ low.byteswap()) * _MULTIPLIER
    return np.asarray(mixed.view(np.int64) & -MAX_PASSAGES)


def with_segment(packed: PackedPostings, segment: Segment, terms: Sequence[str]) -> PackedPostings:
    """Add a segment that is not stored, and whose items the reader may all see."""
    lists = {at: segment.postings[t] for at, t in enumerate(terms) if t in segment.postings}
    is_wanted, joined = b"\x01" * len(segment.audiences), "".join(lists.values()).encode()
    parts = [is_wanted, segment.items.tobytes(), segment.lengths.tobytes()]
    header = np.array(([*map(len, parts), len(joined)], b"", b""), HEADER).tobytes()
    list_sizes = np.array([(at, len(each)) for at, each in lists.items()], ">i4").tobytes()
    added = [header, *parts, list_sizes, joined]
    return [b"".join(both) for both in zip(packed, added, strict=True)] if packed else added


def _passes(items: NDArray[np.void], filters: FilterArguments) -> NDArray[np.bool]:
    passes = np.array([each in filters.types for each in _TYPE_NUMBERS]).take(items["type"])
    if filters.as_of:
        passes &= items["since"] <= microseconds_of(filters.as_of)
    if filters.item_ids is not None:
        wanted = np.frombuffer(b"".join(each.bytes for each in filters.item_ids), ITEM["id"])
        passes &= np.isin(item_keys(items["id"]), item_keys(wanted))
    return np.asarray(passes)


def unpack_postings(packed: PackedPostings, filters: FilterArguments) -> Postings:
    """A passage that several segments hold, for two audiences or in two scopes, counts once."""
    headers, is_wanted, all_items, all_lengths, list_sizes, lists = packed or [b""] * 6
    counts = (np.frombuffer(headers, HEADER)["sizes"] // _UNITS).T
    audience_starts, _, passage_starts, _ = counts.cumsum(axis=1) - counts
    items, lengths = np.frombuffer(all_items, ITEM), np.frombuffer(all_lengths, LENGTH)
    postings = np.frombuffer(a2b_base64(lists), POSTING)
    term_of_list, list_chars = np.frombuffer(list_sizes, ">i4").astype(np.intp).reshape(-1, 2).T

    # Items and passages are numbered through all the segments.
    passage = postings["passage"] + passage_starts.repeat(counts[3])
    has_term = np.zeros(len(lengths), np.bool)
    has_term[passage] = True
    matched = has_term.nonzero()[0]
    item_ends = items["passages"].astype(np.intp).cumsum()
    item = item_ends.searchsorted(matched, "right")
    found, segment = items.take(item), passage_starts.searchsorted(matched, "right") - 1
    audience = found["audience"] + audience_starts.take(segment)
    shown = (np.frombuffer(is_wanted, np.bool).take(audience) & _passes(found, filters)).nonzero()[
        0
    ]

    positions = matched - item_ends.take(item) + found["passages"]
    keys = (item_keys(found["id"]) + positions).take(shown)
    order = keys.argsort()
    keys = keys.take(order)
    is_first = np.ones(len(keys), np.bool)
    is_first[1:] = keys[1:] != keys[:-1]
    chosen = shown.take(order[is_first])

    column = np.full(len(lengths), -1, np.int32)
    column[matched.take(chosen)] = np.arange(len(chosen))
    columns = column.take(passage)
    kept = (columns >= 0).nonzero()[0]
    return Postings(
        keys[is_first],
        found["id"].take(chosen),
        found["type"].take(chosen),
        term_of_list.repeat(list_chars // POSTING_CHARS).take(kept),
        columns.take(kept).astype(np.intp),
        postings["frequency"].take(kept),
        lengths.take(passage.take(kept)),
    )
