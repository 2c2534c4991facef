"""How far each index of a scope has come along the arrivals, and what lies next."""

from dataclasses import dataclass
from functools import cache
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse.errors import LeaseLost
from memhouse_projection.items import ItemType
from memhouse_store.unit_of_work import UnitOfWork

PAGE_BYTES = 2**18  # a page ends with the item that passes this

_THIS = "scope_id = :scope_id AND action = :action AND index = :index"

POSITION = text(f"SELECT seq FROM projection.cursors WHERE {_THIS}")
NEXT_ARRIVAL = text("""
    SELECT seq, resource_id FROM ledger.arrivals
    WHERE scope_id = :scope_id AND action = 'version.settled' AND seq > :after ORDER BY seq LIMIT 1
""")
ADVANCE = text("""
    INSERT INTO projection.cursors AS c (scope_id, action, index, seq, items, total_length)
    VALUES (:scope_id, :action, :index, :until, :items, :total_length)
    ON CONFLICT (account_id, scope_id, action, index) DO UPDATE
    SET seq = excluded.seq, items = c.items + excluded.items,
        total_length = c.total_length + excluded.total_length
    WHERE c.seq = :after
    RETURNING seq
""")


@cache
def _next_page(item: ItemType) -> TextClause:
    return text(f"""
        SELECT seq, id, text FROM (
            SELECT *, sum(octet_length(text)) OVER (
                ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
            FROM (SELECT seq, resource_id AS id,
                         (SELECT {item.text} FROM {item.stored} WHERE id = resource_id) AS text
                  FROM ledger.arrivals
                  WHERE scope_id = :scope_id AND action = '{item.arrival}' AND seq > :after
                  ORDER BY seq LIMIT :size) arrived
        ) page WHERE coalesce(bytes_before, 0) < :bytes ORDER BY seq
    """)


@dataclass(frozen=True, slots=True)
class Page:
    after: int
    until: int
    texts: dict[UUID, str]  # without the items that are gone


@dataclass(frozen=True, slots=True)
class Cursor:
    scope_id: UUID
    item: ItemType
    index: str

    @property
    def _key(self) -> dict[str, object]:
        return {"scope_id": self.scope_id, "action": self.item.arrival, "index": self.index}

    async def _position(self, uow: UnitOfWork) -> int:
        position = await uow.row(POSITION, **self._key)
        return position.seq if position else 0

    async def next_arrival(self, uow: UnitOfWork) -> tuple[UUID, Page] | None:
        """For chunks, which arrive a whole version at a time."""
        after = await self._position(uow)
        row = await uow.row(NEXT_ARRIVAL, scope_id=self.scope_id, after=after)
        return (row.resource_id, Page(after, row.seq, {})) if row else None

    async def next_page(self, uow: UnitOfWork, size: int) -> Page | None:
        after = await self._position(uow)
        rows = await uow.rows(
            _next_page(self.item), scope_id=self.scope_id, after=after, size=size, bytes=PAGE_BYTES
        )
        return Page(after, rows[-1].seq, {r.id: r.text for r in rows if r.text}) if rows else None

    async def advance(self, uow: UnitOfWork, page: Page, total_length: int = 0) -> None:
        """Call this before the page is written: only one attempt gets past it."""
        bounds = {"after": page.after, "until": page.until, "items": len(page.texts)}
        if not await uow.row(ADVANCE, **self._key, **bounds, total_length=total_length):
            raise LeaseLost
