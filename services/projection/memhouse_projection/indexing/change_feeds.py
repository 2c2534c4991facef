"""A scope's three feeds of arrivals, and how far each index has come along them."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse.errors import LeaseLost
from memhouse_projection.items import COLUMNS, Item, ItemType, of_each
from memhouse_store.audit import ChangeFeed
from memhouse_store.unit_of_work import UnitOfWork

PAGE_BYTES = 2**18  # a page ends with the item that passes this


TYPES = {
    ChangeFeed.SOURCES: (ItemType.MESSAGE, ItemType.CHUNK),
    ChangeFeed.KNOWLEDGE: (ItemType.KNOWLEDGE,),
}
STORED = {
    ItemType.KNOWLEDGE: "governance.addressed_knowledge",
    ItemType.MESSAGE: "ingest.masked_messages",
    ItemType.CHUNK: "document.current_chunks",
}


def position(scope_id: str, feed: str, index: str) -> str:
    """SQL for a cursor: a table of one row."""
    return f"""LATERAL (SELECT coalesce(max(seq), 0) AS reached FROM projection.cursors c
               WHERE c.scope_id = {scope_id} AND c.feed = {feed} AND c.index = {index}) position"""


def unindexed(scope_id: str, feed: str, index: str, rest: str) -> str:
    """SQL for the arrivals past a cursor, which `rest` orders and limits.

    Under row-level security, an index is used only for a comparison with a plain value.
    """
    return f"""{position(scope_id, feed, index)}, LATERAL (
        SELECT seq, at, resource_id FROM ledger.arrivals a
        WHERE a.scope_id = {scope_id} AND a.feed = {feed} AND a.seq > reached {rest}) arrived"""


def stored(feed: ChangeFeed, scope_id: str, item_id: str) -> str:
    """SQL for the item that an arrival names, unless it is gone.

    A statement that only its own scope shows is `hidden` at the root, lest it sway a score there.
    """
    hidden = f"scope_id <> {scope_id} AND (target <> 'account' OR ingest.is_private(scope_id))"
    hidden = hidden if feed is ChangeFeed.KNOWLEDGE else "false"
    return of_each(
        lambda each: (
            f"""SELECT {COLUMNS[each]}, {hidden} AS hidden
                         FROM {STORED[each]} item WHERE id = {item_id}"""
        ),
        TYPES[feed],
    )


_OURS = (":scope_id", ":feed", ":index")


def _next_page(feed: ChangeFeed) -> TextClause:
    return text(f"""
        SELECT * FROM (
            SELECT arrived.seq, item.*, sum(octet_length(item.text)) OVER (
                ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
            FROM {unindexed(*_OURS, "ORDER BY seq LIMIT :size")}
            LEFT JOIN LATERAL ({stored(feed, ":scope_id", "resource_id")} LIMIT 1) item ON true
        ) page WHERE coalesce(bytes_before, 0) < {PAGE_BYTES} ORDER BY seq
    """)


NEXT_PAGE = {feed: _next_page(feed) for feed in TYPES}
NEXT_VERSION = text(f"SELECT seq, resource_id FROM {unindexed(*_OURS, 'ORDER BY seq LIMIT 1')}")
ADVANCE = text("""
    INSERT INTO projection.cursors (scope_id, feed, index, seq)
    VALUES (:scope_id, :feed, :index, :seq)
    ON CONFLICT (scope_id, feed, index, account_id) DO UPDATE SET seq = excluded.seq
""")
LAST_ARRIVALS = text("""
    SELECT feed, (SELECT max(seq) FROM ledger.arrivals a
                  WHERE a.scope_id = :scope_id AND a.feed = each.feed) AS seq
    FROM unnest(:feeds ::text[]) AS each (feed)
""")
CURSORS = text("SELECT feed, index, seq FROM projection.cursors WHERE scope_id = :scope_id")


@dataclass(frozen=True, slots=True)
class Backlog:
    """A scope's feeds as a refresh found them. What arrives later has queued another."""

    last: dict[str, int]
    cursors: dict[tuple[str, str], int]

    @classmethod
    async def of(cls, uow: UnitOfWork, scope_id: UUID) -> "Backlog":
        last = await uow.rows(LAST_ARRIVALS, scope_id=scope_id, feeds=list(ChangeFeed))
        cursors = await uow.rows(CURSORS, scope_id=scope_id)
        return cls(
            {r.feed: r.seq or 0 for r in last}, {(feed, index): seq for feed, index, seq in cursors}
        )

    def awaits(self, feed: ChangeFeed, index: str) -> bool:
        return self.cursors.get((feed, index), 0) < self.last[feed]

    @property
    def indexes(self) -> set[str]:
        return {index for _, index in self.cursors}


@dataclass(frozen=True, slots=True)
class Cursor:
    """Only a scope's refresh moves it, and a scope has one refresh at a time."""

    scope_id: UUID
    feed: ChangeFeed
    index: str

    @property
    def _key(self) -> dict[str, object]:
        return {"scope_id": self.scope_id, "feed": self.feed, "index": self.index}

    async def next_version(self, uow: UnitOfWork) -> tuple[int, UUID]:
        if not (row := await uow.row(NEXT_VERSION, **self._key)):
            raise LeaseLost
        return row.seq, row.resource_id

    async def next_page(self, uow: UnitOfWork, size: int) -> tuple[int, list[Item]]:
        """Return where the page ends, and its items as they stand now."""
        rows = await uow.rows(NEXT_PAGE[self.feed], **self._key, size=size)
        if not rows:
            raise LeaseLost  # only a later attempt can have taken them
        items = {row.id: Item.of(row, hidden=row.hidden) for row in rows if row.id}
        return rows[-1].seq, list(items.values())

    async def advance(self, uow: UnitOfWork, seq: int) -> None:
        await uow.execute(ADVANCE, **self._key, seq=seq)
