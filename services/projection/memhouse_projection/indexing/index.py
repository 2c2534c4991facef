"""The interface of an index, and the parts that the indexes share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar
from uuid import UUID

from memhouse_projection.filters import column_values
from memhouse_projection.items import Item
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_INLINE_CHARS = 3000  # so little text takes less time to index than to hand to a thread

T = TypeVar("T")
ItemsByScope = Mapping[UUID, Sequence[Item]]  # a statement may be in the root scope as well
IndexEntry = dict[str, object]  # one row of an index's table, by column
IndexWrite = Callable[[UnitOfWork], Awaitable[None]]

# IS TRUE makes the check of the pairs a hash lookup.
AMONG_ITEM_KEYS = """item_id = ANY (:ids) AND scope_id = ANY (:scope_ids) AND (
    (item_id, scope_id) IN (SELECT * FROM unnest(:ids ::uuid[], :scope_ids ::uuid[]))) IS TRUE"""


class Index(Protocol):
    """An index is updated one page of items at a time, in two steps.

    `prepare` does the slow work, such as tokenizing or embedding, while no connection is held. The
    function that it returns writes the entries, in the transaction that also records the progress.
    """

    @property
    def name(self) -> str: ...

    @property
    def page_size(self) -> int: ...

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        """Return a write that replaces the items' entries. An item with no audience gets none."""


class IndexTable(BulkInsert):
    """A table of index entries: its bulk insert, and statements that delete items' entries."""

    def __init__(self, table: str, **columns: str) -> None:
        super().__init__(table, "", **columns)
        self.delete_items = Statement(
            f"DELETE FROM {table} WHERE item_id = ANY (:ids) AND scope_id = :scope_id"
        )
        self.delete_page = Statement(f"DELETE FROM {table} WHERE {AMONG_ITEM_KEYS}")


def item_keys(page: ItemsByScope) -> dict[str, list[UUID]]:
    """The parameters of `AMONG_ITEM_KEYS`."""
    return {
        "ids": [item.id for items in page.values() for item in items],
        "scope_ids": [scope_id for scope_id, items in page.items() for _ in items],
    }


async def computed(function: Callable[[], T], characters: int) -> T:
    """Call a function that works through this much text. Much of it is left to a thread."""
    return function() if characters <= MAX_INLINE_CHARS else await asyncio.to_thread(function)


def common_values(scope_id: UUID, item: Item) -> IndexEntry:
    """The columns that all of an item's entries share. A table takes those that it has."""
    return {"scope_id": scope_id, "item_id": item.id} | column_values(item)


async def lock_indexes(uow: UnitOfWork, *scope_ids: UUID) -> None:
    """Take the lock that every writer of a scope's entries, cursors and totals holds."""
    await uow.lock(*(f"indexes:{scope_id}" for scope_id in sorted(scope_ids)))


@dataclass(frozen=True)
class PerItemIndex:
    """An index whose entries are a pure function of each item."""

    name: str
    tables: Sequence[IndexTable]
    entries_of: Callable[[Item], Iterable[tuple[IndexTable, IndexEntry]]]
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        characters = sum(len(item.text) for item in items)
        entries = await computed(partial(self.entries, {scope_id: items}), characters)

        async def write(uow: UnitOfWork) -> None:
            ids = [item.id for item in items]
            for table, rows in entries.items():
                await uow.execute(table.delete_items, ids=ids, scope_id=scope_id)
                await uow.insert(table, rows)

        return write

    def entries(self, page: ItemsByScope) -> Mapping[IndexTable, list[IndexEntry]]:
        entries: dict[IndexTable, list[IndexEntry]] = {table: [] for table in self.tables}
        for scope_id, items in page.items():
            for item in items:
                common = common_values(scope_id, item)
                for table, entry in self.entries_of(item) if item.audience else ():
                    entries[table].append(common | entry)
        return entries
