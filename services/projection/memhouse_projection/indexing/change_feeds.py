"""Reads the change feeds of scopes, and the items that they name.

The view `ledger.arrivals` lists the changes: the audit entries that name a `ChangeFeed`. Their
`seq` is in commit order, so a cursor cannot skip a change that commits late.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.indexing.index import ItemsByScope
from memhouse_projection.items import ITEM_COLUMNS, Item, ItemRow, ItemType
from memhouse_store.audit import ChangeFeed
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MIN_RANGE_CHANGES = 4  # that a page takes of each range, however many share it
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


def _changed_item_sql(feed: ChangeFeed) -> str:
    """A SELECT of the item that a change of this feed names. It has no row if that was deleted.

    The root scope's feed also names statements of other scopes. One that the root does not show is
    `hidden`, so that it cannot affect a score there.
    """
    hidden = "false"
    if feed is ChangeFeed.KNOWLEDGE:
        hidden = "scope_id <> changed_in AND (target <> 'account' OR ingest.is_private(scope_id))"
    return " UNION ALL ".join(
        f"""(SELECT {ITEM_COLUMNS[item_type]}, {hidden} AS hidden
             FROM {_ALL_ITEMS[item_type]} item WHERE id = resource_id)"""
        for item_type in ITEM_TYPES_BY_FEED[feed]
    )


class FeedRange(NamedTuple):
    """The changes of one feed after a position, and the indexes that are at that position."""

    scope_id: UUID
    feed: ChangeFeed
    after: int
    indexes: tuple[str, ...]


class FeedEntry(NamedTuple):
    """Names an item or a document version that has changed."""

    range: FeedRange
    resource_id: UUID
    seq: int  # an index that has this entry and those before it has reached this position


class Change(NamedTuple):
    """A `FeedEntry` with its item in its current state, or None if that was deleted."""

    range: FeedRange
    item: Item | None
    seq: int


class _EntryRow(NamedTuple):
    ordinal: int  # of its range, from 1
    seq: int
    resource_id: UUID


@dataclass(slots=True)
class _PageRow(ItemRow):
    hidden: bool
    ordinal: int  # of its change in the page, from 1
    fills_page: bool


SELECT_ENTRIES = Query(
    _EntryRow,
    """
    SELECT ordinal, seq, resource_id
    FROM unnest(:scope_ids ::uuid[], :feeds ::text[], :afters ::bigint[])
             WITH ORDINALITY AS r (scope_id, feed, after, ordinal),
         LATERAL (SELECT seq, resource_id FROM ledger.arrivals a
                  WHERE a.scope_id = r.scope_id AND a.feed = r.feed AND a.seq > r.after
                  ORDER BY seq LIMIT :size) entry
    ORDER BY ordinal, seq
    """,
)
_CHANGED_ITEM = " UNION ALL ".join(
    f"(SELECT * FROM ({_changed_item_sql(feed)}) item WHERE in_feed = '{feed}')"
    for feed in ITEM_TYPES_BY_FEED
)
SELECT_CHANGED_ITEMS = Query(
    _PageRow,
    f"""
    SELECT *, total_bytes >= {MAX_PAGE_BYTES} AS fills_page FROM (
        SELECT item.*, ordinal, sum(octet_length(item.text)) OVER (ORDER BY ordinal) AS total_bytes
        FROM unnest(:ids ::uuid[], :scope_ids ::uuid[], :feeds ::text[])
                 WITH ORDINALITY AS change (resource_id, changed_in, in_feed, ordinal),
             LATERAL ({_CHANGED_ITEM} LIMIT 1) item
    ) page WHERE total_bytes - octet_length(text) < {MAX_PAGE_BYTES} ORDER BY ordinal
    """,
)


async def read_changes(uow: UnitOfWork, ranges: Sequence[FeedRange], most: int) -> list[FeedEntry]:
    """About `most` of the next entries. The ranges take turns, so a long one holds up no other.

    What changed several times is listed once, at its first change. A reader may stop anywhere.
    """
    scope_ids, feeds, afters, _ = zip(*ranges, strict=True)
    size = max(most // len(ranges), MIN_RANGE_CHANGES)
    rows = await uow.rows(
        SELECT_ENTRIES, scope_ids=scope_ids, feeds=feeds, afters=afters, size=size
    )
    reached: list[dict[UUID, int]] = [{} for _ in ranges]
    for ordinal, seq, resource_id in rows:
        seqs = reached[ordinal - 1]
        seqs[next(reversed(seqs)) if resource_id in seqs else resource_id] = seq
    by_range = (
        [FeedEntry(feed_range, *entry) for entry in seqs.items()]
        for feed_range, seqs in zip(ranges, reached, strict=True)
    )
    return list(filter(None, chain.from_iterable(zip_longest(*by_range))))


async def read_page(uow: UnitOfWork, ranges: Sequence[FeedRange], most: int) -> list[Change]:
    """Like `read_changes`, with the items."""
    entries = await read_changes(uow, ranges, most)
    rows = await uow.rows(
        SELECT_CHANGED_ITEMS,
        ids=[each.resource_id for each in entries],
        scope_ids=[each.range.scope_id for each in entries],
        feeds=[each.range.feed for each in entries],
    )
    if rows and rows[-1].fills_page:
        del entries[rows[-1].ordinal :]
    items = {row.ordinal: Item.from_row(row, hidden=row.hidden) for row in rows}
    return [Change(each.range, items.get(n), each.seq) for n, each in enumerate(entries, 1)]


def by_scope(changes: Iterable[Change]) -> ItemsByScope:
    items = defaultdict(list)
    for each in changes:
        if each.item:
            items[each.range.scope_id].append(each.item)
    return items
