"""Finds near vectors in a large scope by their sketches, which this process keeps in memory.

A scope's sketches are its own, so no other scope or Account can lower its recall.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID
from weakref import WeakValueDictionary

import numpy as np
from cachetools import TLRUCache
from numpy.typing import NDArray
from sqlalchemy import text

from memhouse_models.local_embedder import Vector
from memhouse_projection.binary_quantization import SKETCH_BITS, sketch_of
from memhouse_projection.indexing.removal import VECTORS_DROPPED
from memhouse_projection.items import ItemType
from memhouse_projection.search.search_view import View
from memhouse_store.ids import as_uuid
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.broker import Broker

MOST_BYTES = 2**28
KEEP_SECONDS = 600  # bounds how long a lost signal can leave an erased item's sketch here
SECOND_LOOK = 5  # times as many as are wanted are weighed with the query's own coordinates

WORDS = SKETCH_BITS // 64
TYPES = max(ItemType) + 1
AUDIENCE_BYTES = 128  # in a dict
ROW = np.dtype(
    [("sketch", "u8", WORDS), ("id", "V16"), ("audience", "V16"), ("type", ">i2"), ("since", ">i8")]
)
EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL's, from which `since` counts microseconds
NEWER = text("""
    SELECT s.id, serial, packed FROM unnest(:scopes ::uuid[], :serials ::bigint[]) AS s (id, after),
    LATERAL (SELECT max(serial) AS serial, string_agg(
                 sketch || uuid_send(item_id) || uuid_send(audience) || int2send(type)
                 || timestamptz_send(since), '') AS packed
             FROM projection.vectors
             WHERE scope_id = s.id AND embedder = :embedder AND serial > after) newer
    WHERE packed IS NOT NULL
""")


@dataclass(frozen=True, slots=True)
class _Shelf:
    """One scope's, up to a serial. An entry that is out of date only nominates in vain."""

    embedder: str
    until: float = field(default_factory=lambda: time.monotonic() + KEEP_SECONDS)
    serial: int = 0
    words: NDArray[np.uint64] = field(default_factory=lambda: np.empty((WORDS, 0), np.uint64))
    ids: NDArray[np.void] = field(default_factory=lambda: np.empty(0, "V16"))
    # Each is the number of an audience, times TYPES, plus an item's type.
    addresses: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    numbers: dict[bytes, int] = field(default_factory=dict)  # of the audiences
    since: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    def with_more(self, serial: int, packed: bytes) -> "_Shelf":
        rows = np.frombuffer(packed, ROW)
        numbers = dict(self.numbers)
        numbered = [numbers.setdefault(each, len(numbers)) for each in rows["audience"].tolist()]
        addresses = np.array(numbered, np.int32) * TYPES + rows["type"]
        return replace(
            self,
            serial=serial,
            numbers=numbers,
            words=np.ascontiguousarray(np.hstack([self.words, rows["sketch"].T])),
            ids=np.concatenate([self.ids, rows["id"]]),
            addresses=np.concatenate([self.addresses, addresses]),
            since=np.concatenate([self.since, rows["since"]], dtype=np.int64),
        )

    @property
    def size(self) -> int:
        arrays = (self.words, self.ids, self.addresses, self.since)
        return sum(each.nbytes for each in arrays) + AUDIENCE_BYTES * len(self.numbers) + 1024

    def nearest(self, query: Vector, view: View, most: int) -> tuple[NDArray[np.void], Vector]:
        """Return ids, and how near each seems."""
        wanted, as_of = np.zeros((len(self.numbers), TYPES), np.bool), view.as_of
        own = [self.numbers[a.bytes] for a in view.audiences if a.bytes in self.numbers]
        wanted[np.ix_(own, view.types)] = True
        signs = np.frombuffer(sketch_of(query), np.uint64)
        distances = np.where(wanted.take(self.addresses), np.uint16(0), np.uint16(SKETCH_BITS + 1))
        if as_of:
            distances[self.since > (as_of - EPOCH) // timedelta(microseconds=1)] = SKETCH_BITS + 1
        for column, sign in zip(self.words, signs, strict=True):
            distances += np.bitwise_count(column ^ sign)
        last = min(most * SECOND_LOOK, len(distances)) - 1
        near = np.flatnonzero(distances <= min(np.partition(distances, last)[last], SKETCH_BITS))
        bits = np.unpackbits(self.words[:, near].T.copy().view(np.uint8), axis=1)
        return self.ids[near], bits.astype(np.float32) @ query


class QuantizedIndex:
    def __init__(self) -> None:
        self._shelves: TLRUCache[UUID, _Shelf] = TLRUCache(
            MOST_BYTES, lambda _, shelf, __: shelf.until, getsizeof=lambda shelf: shelf.size
        )
        self._loading: WeakValueDictionary[UUID | None, asyncio.Lock] = WeakValueDictionary()

    async def nearest(
        self, uow: UnitOfWork, view: View, embedder: str, query: Vector, most: int
    ) -> list[UUID]:
        """`query` is rotated."""
        async with self._loading.setdefault(uow.account_id, asyncio.Lock()):
            shelves = await self._up_to_date(uow, view.reading.scope_ids, embedder)
        return await asyncio.to_thread(_nearest, shelves, query, view, most)

    async def _up_to_date(
        self, uow: UnitOfWork, scope_ids: Sequence[UUID], embedder: str
    ) -> list[_Shelf]:
        shelves = {}
        for scope_id in scope_ids:
            if not (shelf := self._shelves.get(scope_id)) or shelf.embedder != embedder:
                shelf = self._shelves[scope_id] = _Shelf(embedder)
            shelves[scope_id] = shelf
        serials = [shelf.serial for shelf in shelves.values()]
        for row in await uow.rows(NEWER, scopes=scope_ids, serials=serials, embedder=embedder):
            before = shelves[row.id]
            shelves[row.id] = before.with_more(row.serial, row.packed)
            if self._shelves.get(row.id) is before:  # else it was dropped meanwhile
                with suppress(ValueError):  # it alone is over the limit
                    self._shelves[row.id] = shelves[row.id]
        return [shelf for shelf in shelves.values() if shelf.serial]

    async def evict_forever(self, broker: Broker) -> None:
        async with broker.on_signal(
            f"{VECTORS_DROPPED}.*", lambda scope_id: self._shelves.pop(UUID(scope_id), None)
        ):
            while True:
                await asyncio.sleep(KEEP_SECONDS / 10)
                self._shelves.expire()


def _nearest(shelves: Sequence[_Shelf], query: Vector, view: View, most: int) -> list[UUID]:
    if not shelves:
        return []
    found = [shelf.nearest(query, view, most) for shelf in shelves]
    ids, nearness = (np.concatenate(column) for column in zip(*found, strict=True))
    return [as_uuid(each) for each in ids[np.argsort(-nearness, kind="stable")[:most]].tolist()]
