"""Keeps the item tables of large keyword segments, so that a search reads only its postings.

A segment never changes, and the database says which ones count, so nothing here can be stale. The
tables hold ids, times and lengths, and no term.
"""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from struct import Struct
from typing import NamedTuple
from uuid import UUID

from cachetools import TLRUCache

from memhouse_projection.search.posting_lists import PackedPostings
from memhouse_store.ids import as_uuid

MAX_CACHE_BYTES = 2**26
MIN_ITEM_BYTES = 2**14  # a smaller table is read each time
TTL_SECONDS = 600  # the ids in a segment that was replaced, as by an erasure, stay this long

_HEADER = Struct(">4i16s16s")  # the `HEADER` of posting_lists.py

ItemTables = Mapping[UUID, tuple[bytes, bytes]]  # each segment's items and lengths


class _ScopeTables(NamedTuple):
    tables: ItemTables
    expires_at: float

    def size(self) -> int:
        return sum(len(items) + len(lengths) for items, lengths in self.tables.values())


class SegmentCache:
    """One process's item tables, by scope. Use it only on the event loop."""

    def __init__(self) -> None:
        self._scopes: TLRUCache[UUID, _ScopeTables] = TLRUCache(
            MAX_CACHE_BYTES, lambda _, scope, __: scope.expires_at, getsizeof=_ScopeTables.size
        )

    def tables_in(self, scope_ids: Iterable[UUID]) -> ItemTables:
        """Give their ids to the SQL function `keyword_postings`, which then leaves them out."""
        self._scopes.expire()
        scopes = filter(None, map(self._scopes.get, scope_ids)) if self._scopes else ()
        return {key: each for scope in scopes for key, each in scope.tables.items()}

    def complete(self, packed: PackedPostings, left_out: ItemTables) -> PackedPostings:
        """Put back the tables that were left out, and keep the large ones that were read."""
        if not packed or (not left_out and len(packed[2]) < MIN_ITEM_BYTES):
            return packed
        items, lengths = memoryview(packed[2]), memoryview(packed[3])
        item_parts: list[bytes | memoryview] = []
        length_parts: list[bytes | memoryview] = []
        item_at = length_at = items_done = lengths_done = 0
        for _, item_bytes, length_bytes, _, raw_id, scope_id in _HEADER.iter_unpack(packed[0]):
            item_end, length_end = item_at + item_bytes, length_at + length_bytes
            if item_bytes >= MIN_ITEM_BYTES:
                if tables := left_out.get(segment_id := as_uuid(raw_id)):
                    item_parts += items[items_done:item_at], tables[0]
                    length_parts += lengths[lengths_done:length_at], tables[1]
                    items_done, lengths_done = item_at, length_at
                    continue
                tables = bytes(items[item_at:item_end]), bytes(lengths[length_at:length_end])
                self._keep(as_uuid(scope_id), {segment_id: tables})
            item_at, length_at = item_end, length_end
        all_items = b"".join([*item_parts, items[items_done:]])
        all_lengths = b"".join([*length_parts, lengths[lengths_done:]])
        return [*packed[:2], all_items, all_lengths, *packed[4:]]

    def _keep(self, scope_id: UUID, tables: ItemTables) -> None:
        scope = self._scopes.get(scope_id) or _ScopeTables({}, time.monotonic() + TTL_SECONDS)
        with suppress(ValueError):  # the scope would be larger than the whole cache
            self._scopes[scope_id] = scope._replace(tables={**scope.tables, **tables})
