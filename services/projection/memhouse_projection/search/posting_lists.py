"""Unpacks what the SQL function `keyword_postings` returns, and applies a search's filters."""

from base64 import b64decode
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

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
_HALVES = np.dtype([("high", "<u8"), ("low", "<u8")])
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


def _keys_of(ids: NDArray[np.void]) -> PassageKeys:
    halves = np.ascontiguousarray(ids).view(_HALVES)
    mixed = halves["high"] * _MULTIPLIER
    mixed = (mixed ^ mixed >> 32 ^ halves["low"].byteswap()) * _MULTIPLIER
    return np.asarray(mixed.view(np.int64) & -MAX_PASSAGES)


def item_keys(item_ids: Iterable[UUID]) -> PassageKeys:
    """The key of each item's first passage, which is a hash of its id."""
    return _keys_of(np.frombuffer(b"".join(each.bytes for each in item_ids), ITEM["id"]))


def with_segment(packed: PackedPostings, segment: Segment, terms: Sequence[str]) -> PackedPostings:
    """Add a segment that is not stored, and whose items the reader may all see."""
    lists = {at: segment.postings[t] for at, t in enumerate(terms) if t in segment.postings}
    is_wanted, joined = b"\x01" * len(segment.audiences), "".join(lists.values()).encode()
    parts = [is_wanted, segment.items.tobytes(), segment.lengths.tobytes()]
    header = np.array(([*map(len, parts), len(joined)], b"", b""), HEADER).tobytes()
    list_sizes = np.array([(at, len(each)) for at, each in lists.items()], ">i4").tobytes()
    added = [header, *parts, list_sizes, joined]
    return [b"".join(both) for both in zip(packed, added, strict=True)] if packed else added


def _starts(counts: NDArray[np.integer]) -> Positions:
    return np.cumsum(counts, dtype=np.intp) - counts


def _passes(items: NDArray[np.void], filters: FilterArguments) -> NDArray[np.bool]:
    passes = np.array([each in filters.types for each in range(max(EntryType) + 1)])[items["type"]]
    if filters.as_of:
        passes &= items["since"] <= microseconds_of(filters.as_of)
    if filters.item_ids is not None:
        passes &= np.isin(_keys_of(items["id"]), item_keys(filters.item_ids))
    return np.asarray(passes)


def unpack_postings(packed: PackedPostings, filters: FilterArguments) -> Postings:
    """A passage that several segments hold, for two audiences or in two scopes, counts once."""
    headers, is_wanted, all_items, all_lengths, list_sizes, lists = packed or [b""] * 6
    counts = np.frombuffer(headers, HEADER)["sizes"] // _UNITS
    audience_counts, item_counts, passage_counts, posting_counts = counts.T
    items, lengths = np.frombuffer(all_items, ITEM), np.frombuffer(all_lengths, LENGTH)
    postings = np.frombuffer(b64decode(lists), POSTING)
    term_of_list, list_chars = np.frombuffer(list_sizes, ">i4").reshape(-1, 2).T.astype(np.intp)

    # Items and passages are numbered through all the segments.
    passage = postings["passage"] + np.repeat(_starts(passage_counts), posting_counts)
    has_term = np.zeros(len(lengths), np.bool)
    has_term[passage] = True
    matched = np.flatnonzero(has_term)
    item_ends = items["passages"].cumsum(dtype=np.int32)
    item = item_ends.searchsorted(matched.astype(np.int32), "right")
    found = items.take(item)
    segment = item_counts.cumsum().searchsorted(item, "right")
    audience = found["audience"] + _starts(audience_counts)[segment]
    shown = np.flatnonzero(np.frombuffer(is_wanted, np.bool)[audience] & _passes(found, filters))

    positions = matched - item_ends[item] + found["passages"]
    keys = (_keys_of(found["id"]) + positions)[shown]
    order = keys.argsort()
    is_first = np.ones(len(keys), np.bool)
    is_first[1:] = np.diff(keys[order]) != 0
    order = order[is_first]
    chosen = shown[order]

    column = np.full(len(lengths), -1, np.int32)
    column[matched[chosen]] = np.arange(len(chosen))
    kept = np.flatnonzero(column[passage] >= 0)
    passage = passage[kept]
    return Postings(
        keys[order],
        found["id"][chosen],
        found["type"][chosen],
        np.repeat(term_of_list, list_chars // POSTING_CHARS)[kept],
        column[passage].astype(np.intp),
        postings["frequency"][kept],
        lengths[passage],
    )
