"""Approximate vector search for large scopes: a scan of binary sketches that are kept in memory.

Each scope has its own sketches, so no other scope or Account can lower its recall.
"""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple
from uuid import UUID
from weakref import WeakValueDictionary

import numpy as np
from cachetools import TLRUCache
from numpy.typing import NDArray

from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace
from memhouse_projection.binary_quantization import SKETCH_BITS, rotate, sketch_of
from memhouse_projection.filter_operators import MemoryColumn
from memhouse_projection.filters import FILTERS, FilterArguments
from memhouse_projection.indexing.removal import VECTORS_DROPPED
from memhouse_projection.search.candidate_mix import CandidateMix, groups_of
from memhouse_projection.search.search_view import SearchView
from memhouse_store.ids import as_uuid
from memhouse_store.read_routine import ReadRoutine
from memhouse_workers.broker import Broker

MAX_CACHE_BYTES = 2**28
TTL_SECONDS = 600  # if an eviction signal is lost, an erased item's sketch stays at most this long
RESCORE_FACTOR = 5  # this many times the limit are scored again, against the unquantized query

SKETCH_WORDS = SKETCH_BITS // 64
FILTERED_OUT = SKETCH_BITS + 1  # further than any Hamming distance
_ENTRY = [("id", "V16"), *((each.column, each.column_type.dtype) for each in FILTERS)]
ROW = np.dtype([("sketch", "u8", SKETCH_WORDS), *_ENTRY])


class SketchCursor(NamedTuple):
    """How far a scope's sketches have been loaded."""

    scope_id: UUID
    embedder: str
    serial: int


class NewSketches(NamedTuple):
    """A scope's sketches after a cursor."""

    scope_id: UUID
    serial: int  # the highest among them
    packed: bytes  # an array of `ROW`
    unsketched: bytes  # the same, with each vector in place of a sketch that is not stored

    def rows(self, space: VectorSpace) -> NDArray[np.void]:
        rows = np.frombuffer(self.packed, ROW)
        if not self.unsketched:
            return rows
        halfvec = [("header", "V4"), ("vector", ">f2", (space.width,))]
        given = np.frombuffer(self.unsketched, np.dtype([*halfvec, *_ENTRY]))
        made = np.empty(len(given), ROW)
        made["sketch"] = sketch_of(rotate(given["vector"].astype(np.float32), space))
        for name, _ in _ENTRY:
            made[name] = given[name]
        return np.concatenate([made, rows], dtype=ROW)


READ_NEW_SKETCHES = ReadRoutine(list[NewSketches], "new_sketches", "cursors", "scopes")


@dataclass(frozen=True, slots=True)
class ScopeSketches:
    """One scope's sketches, up to a serial number, stored by column.

    Entries are only appended. A stale one wastes a candidate, which is dropped when it is loaded.
    """

    space: VectorSpace
    expires_at: float = field(default_factory=lambda: time.monotonic() + TTL_SECONDS)
    serial: int = 0
    # Row n has the nth 64 bits of every sketch, so that the scan reads memory in order.
    words: NDArray[np.uint64] = field(
        default_factory=lambda: np.empty((SKETCH_WORDS, 0), np.uint64)
    )
    ids: NDArray[np.void] = field(default_factory=lambda: np.empty(0, "V16"))
    filter_columns: Sequence[MemoryColumn] = (MemoryColumn(),) * len(FILTERS)
    groups: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))

    def extended(self, new: NewSketches) -> "ScopeSketches":
        rows = new.rows(self.space)
        return replace(
            self,
            serial=new.serial,
            words=np.ascontiguousarray(np.hstack([self.words, rows["sketch"].T])),
            ids=np.concatenate([self.ids, rows["id"]]),
            groups=np.concatenate([self.groups, groups_of(rows["type"])]),
            filter_columns=[
                each.append(column, rows[each.column])
                for each, column in zip(FILTERS, self.filter_columns, strict=True)
            ],
        )

    @property
    def nbytes(self) -> int:
        columns = sum(column.nbytes for column in self.filter_columns)
        return self.words.nbytes + self.ids.nbytes + self.groups.nbytes + columns + 1024

    def mask(self, filters: FilterArguments) -> NDArray[np.bool]:
        """Which entries pass every filter."""
        masks = (
            each.mask(column, getattr(filters, each.parameter))
            for each, column in zip(FILTERS, self.filter_columns, strict=True)
        )
        passes = reduce(np.logical_and, masks)
        if filters.item_ids is None:
            return passes
        # The last 8 bytes of an id are random, and are far quicker to compare than all 16.
        wanted = np.frombuffer(b"".join(each.bytes for each in filters.item_ids), np.uint64)
        return passes & np.isin(self.ids.view(np.uint64)[1::2], wanted[1::2])

    def nearest(
        self, query: Vector, filters: FilterArguments, limit: int, mix: CandidateMix
    ) -> tuple[NDArray[np.void], NDArray[np.uint8], Vector]:
        """Each group's nearest by Hamming distance: ids, groups and estimated similarities."""
        distances = ~self.mask(filters) * np.uint16(FILTERED_OUT)
        for words, query_word in zip(self.words, sketch_of(query), strict=True):
            distances += np.bitwise_count(words ^ query_word)
        near = _nearest_of_groups(distances, self.groups, limit * RESCORE_FACTOR // np.array(mix))
        bits = np.unpackbits(self.words[:, near].T.copy().view(np.uint8), axis=1)
        return self.ids[near], self.groups[near], bits.astype(np.float32) @ query


def _nearest_of_groups(
    distances: NDArray[np.uint16], groups: NDArray[np.uint8], counts: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The positions of each group's nearest: at least its count, unless they are filtered out."""
    bins = 2 * FILTERED_OUT
    histogram = np.bincount(distances + groups * np.uint16(bins), minlength=bins * len(counts))
    at_most = histogram.reshape(-1, bins)[:, :FILTERED_OUT].cumsum(axis=1)
    limits = (at_most < counts[:, None]).sum(axis=1).clip(max=SKETCH_BITS).astype(np.uint16)
    return np.flatnonzero(distances <= limits.take(groups))


SketchesByScope = dict[UUID, ScopeSketches]


def cursors_of(scopes: SketchesByScope) -> list[SketchCursor]:
    return [SketchCursor(at, each.space.identity, each.serial) for at, each in scopes.items()]


class QuantizedIndex:
    """This process's cache of scopes' sketches. A search first loads those that are new."""

    def __init__(self) -> None:
        self._cache: TLRUCache[UUID, ScopeSketches] = TLRUCache(
            MAX_CACHE_BYTES,
            lambda _, sketches, __: sketches.expires_at,
            getsizeof=lambda sketches: sketches.nbytes,
        )
        self._account_locks: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

    def cached(self, scope_ids: Iterable[UUID]) -> SketchesByScope:
        """For a search to ask what is newer, and then to call `extend`."""
        if not self._cache.currsize:
            return {}
        return {
            each: sketches
            for each in scope_ids
            if (sketches := self._cache.get(each)) and sketches.serial
        }

    async def extend(self, before: SketchesByScope, new: Iterable[NewSketches]) -> SketchesByScope:
        after = dict(before)
        for each in new:
            scope_id = each.scope_id
            after[scope_id] = await asyncio.to_thread(before[scope_id].extended, each)
            if self._cache.get(scope_id) is before[scope_id]:  # else it was evicted or extended
                with suppress(ValueError):  # raised if this one scope exceeds the cache's size
                    self._cache[scope_id] = after[scope_id]
        return after

    async def load(
        self, view: SearchView, scope_ids: Sequence[UUID], space: VectorSpace
    ) -> SketchesByScope:
        """Bring these scopes up to date, in a round trip of its own."""
        async with self._account_locks.setdefault(view.account_id, asyncio.Lock()):
            before = {}
            for scope_id in scope_ids:
                sketches = self._cache.get(scope_id)
                if not sketches or sketches.space.identity != space.identity:
                    sketches = self._cache[scope_id] = ScopeSketches(space)
                before[scope_id] = sketches
            new = await view.call(READ_NEW_SKETCHES, cursors=cursors_of(before), scopes=scope_ids)
            return await self.extend(before, new)

    async def evict_forever(self, broker: Broker) -> None:
        """Evict a scope when some of its vectors are deleted, or when its time is up."""
        async with broker.on_signal(
            f"{VECTORS_DROPPED}.*", lambda scope_id: self._cache.pop(UUID(scope_id), None)
        ):
            while True:
                await asyncio.sleep(TTL_SECONDS / 10)
                self._cache.expire()


def nearest_by_sketch(
    scopes: Sequence[ScopeSketches],
    query: Vector,
    filters: FilterArguments,
    limit: int,
    mix: CandidateMix,
) -> list[UUID]:
    if not (found := [each.nearest(query, filters, limit, mix) for each in scopes if each.serial]):
        return []
    ids, groups, similarities = (np.concatenate(column) for column in zip(*found, strict=True))
    best = np.argsort(-similarities, kind="stable")
    best = best[mix.order(groups[best])][:limit]
    return [as_uuid(each) for each in ids[best].tolist()]
