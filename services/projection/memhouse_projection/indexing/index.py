"""What every index has in common: a page of items becomes rows, with no connection held."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse_projection.items import Item
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork

Entry = dict[str, object]
Write = Callable[[UnitOfWork], Awaitable[None]]


class Index(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def page_size(self) -> int: ...

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> Write:
        """Return what replaces these items' entries. An item with no audience gets none."""


async def lock_indexes(uow: UnitOfWork, scope_id: UUID) -> None:
    """Every writer of a scope's entries, cursors and totals holds this."""
    await uow.lock(f"indexes:{scope_id}")


@cache
def drop_from(table: str) -> TextClause:
    return text(f"DELETE FROM {table} WHERE item_id = ANY (:ids) AND scope_id = :scope_id")


@dataclass(frozen=True)
class PlainIndex:
    """One whose entries follow from each item alone."""

    name: str
    tables: Sequence[BulkInsert]
    entries_of: Callable[[Item], Iterable[tuple[BulkInsert, Entry]]]
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> Write:
        entries = await asyncio.to_thread(self._entries, scope_id, items)

        async def write(uow: UnitOfWork) -> None:
            for table, rows in entries.items():
                ids = [item.id for item in items]
                await uow.execute(drop_from(table.table), ids=ids, scope_id=scope_id)
                await uow.insert(table, rows)

        return write

    def _entries(self, scope_id: UUID, items: Sequence[Item]) -> Mapping[BulkInsert, list[Entry]]:
        entries: dict[BulkInsert, list[Entry]] = {table: [] for table in self.tables}
        for item in items:
            own = {"scope_id": scope_id, "item_id": item.id, "type": item.type}
            for table, entry in self.entries_of(item) if item.audience else ():
                entries[table].append(own | entry)
        return entries
