"""Reads a scope's change feeds, and keeps each index's cursor in each of them.

The view `ledger.arrivals` lists the changes: the audit entries that name a `ChangeFeed`. Their
`seq` is in commit order, so a cursor cannot skip a change that commits late.
"""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse_projection.items import ITEM_COLUMNS, Item, ItemRow, ItemType, union_of_types
from memhouse_store.audit import ChangeFeed
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_PAGE_BYTES = 2**18  # of text. A page ends with the item that reaches this.

# The feeds whose changes name items. Those of the third feed name document versions.
ITEM_TYPES_BY_FEED = {
    ChangeFeed.SOURCES: (ItemType.MESSAGE, ItemType.CHUNK),
    ChangeFeed.KNOWLEDGE: (ItemType.KNOWLEDGE,),
}
_ALL_ITEMS = {
    ItemType.KNOWLEDGE: "governance.addressed_knowledge",
    ItemType.MESSAGE: "ingest.masked_messages",
    ItemType.CHUNK: "document.current_chunks",
}


def cursor_sql(scope_id: str, feed: str, index: str) -> str:
    """A FROM item with one row, whose column `reached` is the last `seq` that the index has."""
    return f"""LATERAL (SELECT coalesce(max(seq), 0) AS reached FROM projection.cursors c
               WHERE c.scope_id = {scope_id} AND c.feed = {feed} AND c.index = {index}) position"""


def unindexed_changes_sql(scope_id: str, feed: str, index: str, order_and_limit: str) -> str:
    """FROM items for the changes after an index's cursor.

    The cursor is joined and is not a subquery, because under row-level security PostgreSQL uses a
    B-tree only for a comparison with a plain value.
    """
    return f"""{cursor_sql(scope_id, feed, index)}, LATERAL (
        SELECT seq, at, resource_id FROM ledger.arrivals a
        WHERE a.scope_id = {scope_id} AND a.feed = {feed} AND a.seq > reached
        {order_and_limit}) change"""


def changed_item_sql(feed: ChangeFeed, scope_id: str, item_id: str) -> str:
    """A SELECT of the item that a change names. It has no row if the item was deleted.

    The root scope's feed also names statements of other scopes. One that the root does not show is
    `hidden`, so that it cannot affect a score there.
    """
    hidden = "false"
    if feed is ChangeFeed.KNOWLEDGE:
        hidden = f"scope_id <> {scope_id} AND (target <> 'account' OR ingest.is_private(scope_id))"
    return union_of_types(
        lambda item_type: (
            f"""SELECT {ITEM_COLUMNS[item_type]}, {hidden} AS hidden
                FROM {_ALL_ITEMS[item_type]} item WHERE id = {item_id}"""
        ),
        ITEM_TYPES_BY_FEED[feed],
    )


class Change(NamedTuple):
    """An entry of a change feed. It names an item or a document version."""

    seq: int
    resource_id: UUID


@dataclass(slots=True)
class _PageRow(ItemRow):
    hidden: bool
    ordinal: int  # of its change in the page, from 1
    fills_page: bool


class _FeedHead(NamedTuple):
    feed: str
    seq: int


class _CursorRow(NamedTuple):
    feed: str
    index_name: str
    seq: int


SELECT_NEXT_CHANGES = Query(
    Change,
    f"""
    SELECT seq, resource_id
    FROM {unindexed_changes_sql(":scope_id", ":feed", ":index", "ORDER BY seq LIMIT :size")}
    ORDER BY seq
    """,
)
SELECT_CHANGED_ITEMS = {
    feed: Query(
        _PageRow,
        f"""
        SELECT *, total_bytes >= {MAX_PAGE_BYTES} AS fills_page FROM (
            SELECT item.*, ordinal,
                   sum(octet_length(item.text)) OVER (ORDER BY ordinal) AS total_bytes
            FROM unnest(:ids ::uuid[]) WITH ORDINALITY AS change (resource_id, ordinal),
                 LATERAL ({changed_item_sql(feed, ":scope_id", "resource_id")} LIMIT 1) item
        ) page WHERE total_bytes - octet_length(text) < {MAX_PAGE_BYTES} ORDER BY ordinal
        """,
    )
    for feed in ITEM_TYPES_BY_FEED
}
UPSERT_CURSOR = Statement("""
    INSERT INTO projection.cursors (scope_id, feed, index, seq)
    VALUES (:scope_id, :feed, :index, :seq)
    ON CONFLICT (scope_id, feed, index, account_id) DO UPDATE SET seq = excluded.seq
""")
SELECT_FEED_HEADS = Query(
    _FeedHead,
    """
    SELECT feed, coalesce((SELECT max(seq) FROM ledger.arrivals a
                           WHERE a.scope_id = :scope_id AND a.feed = each.feed), 0) AS seq
    FROM unnest(:feeds ::text[]) AS each (feed)
    """,
)
SELECT_CURSORS = Query(
    _CursorRow,
    "SELECT feed, index AS index_name, seq FROM projection.cursors WHERE scope_id = :scope_id",
)


@dataclass(frozen=True, slots=True)
class Backlog:
    """A scope's feeds and cursors when a refresh began. A later change queues another refresh."""

    heads: dict[str, int]  # the last `seq` of each feed
    cursors: dict[tuple[str, str], int]  # by feed and index

    @classmethod
    async def read(cls, uow: UnitOfWork, scope_id: UUID) -> "Backlog":
        heads = await uow.rows(SELECT_FEED_HEADS, scope_id=scope_id, feeds=list(ChangeFeed))
        cursors = await uow.rows(SELECT_CURSORS, scope_id=scope_id)
        return cls(dict(heads), {(feed, index): seq for feed, index, seq in cursors})

    def has_changes(self, feed: ChangeFeed, index: str) -> bool:
        return self.cursors.get((feed, index), 0) < self.heads[feed]

    @property
    def index_names(self) -> set[str]:
        return {index for _, index in self.cursors}


@dataclass(frozen=True, slots=True)
class FeedCursor:
    """One index's position in one feed. Only the scope's refresh moves it, and one runs at once."""

    scope_id: UUID
    feed: ChangeFeed
    index: str

    @property
    def _key(self) -> dict[str, object]:
        return {"scope_id": self.scope_id, "feed": self.feed, "index": self.index}

    async def next_changes(self, uow: UnitOfWork, size: int) -> list[Change]:
        """Call this only while the backlog has changes for the index."""
        if not (changes := await uow.rows(SELECT_NEXT_CHANGES, **self._key, size=size)):
            raise LeaseLost  # only a later attempt of this run can have moved the cursor past them
        return changes

    async def next_page(self, uow: UnitOfWork, size: int) -> tuple[int, list[Item]]:
        """Return the `seq` at which the page ends, and its items in their current state."""
        changes = await self.next_changes(uow, size)
        ids = [change.resource_id for change in changes]
        rows = await uow.rows(SELECT_CHANGED_ITEMS[self.feed], ids=ids, scope_id=self.scope_id)
        last = changes[rows[-1].ordinal - 1] if rows and rows[-1].fills_page else changes[-1]
        items = {row.id: Item.from_row(row, hidden=row.hidden) for row in rows}
        return last.seq, list(items.values())

    async def advance(self, uow: UnitOfWork, seq: int) -> None:
        await uow.execute(UPSERT_CURSOR, **self._key, seq=seq)
