"""The interface of an index, and the parts that the indexes share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

from memhouse_projection.filters import column_values
from memhouse_projection.items import Item
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

IndexEntry = dict[str, object]  # one row of an index's table, by column
IndexWrite = Callable[[UnitOfWork], Awaitable[None]]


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
    """A table of index entries: its bulk insert, and a statement that deletes items' entries."""

    def __init__(self, table: str, then: str = "", **columns: str) -> None:
        super().__init__(table, then, **columns)
        self.delete_items = Statement(
            f"DELETE FROM {table} WHERE item_id = ANY (:ids) AND scope_id = :scope_id"
        )


def common_values(scope_id: UUID, item: Item) -> IndexEntry:
    """The columns that all of an item's entries share. A table takes those that it has."""
    return {"scope_id": scope_id, "item_id": item.id} | column_values(item)


async def lock_indexes(uow: UnitOfWork, scope_id: UUID) -> None:
    """Take the lock that every writer of a scope's entries, cursors and totals holds."""
    await uow.lock(f"indexes:{scope_id}")


@dataclass(frozen=True)
class PerItemIndex:
    """An index whose entries are a pure function of each item."""

    name: str
    tables: Sequence[IndexTable]
    entries_of: Callable[[Item], Iterable[tuple[IndexTable, IndexEntry]]]
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        entries = await asyncio.to_thread(self._entries, scope_id, items)

        async def write(uow: UnitOfWork) -> None:
            ids = [item.id for item in items]
            for table, rows in entries.items():
                await uow.execute(table.delete_items, ids=ids, scope_id=scope_id)
                await uow.insert(table, rows)

        return write

    def _entries(
        self, scope_id: UUID, items: Sequence[Item]
    ) -> Mapping[IndexTable, list[IndexEntry]]:
        entries: dict[IndexTable, list[IndexEntry]] = {table: [] for table in self.tables}
        for item in items:
            common = common_values(scope_id, item)
            for table, entry in self.entries_of(item) if item.audience else ():
                entries[table].append(common | entry)
        return entries
