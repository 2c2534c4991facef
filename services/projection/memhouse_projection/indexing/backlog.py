"""Keeps each index's cursor in each of a scope's feeds, and finds what is left to read."""

from collections import defaultdict
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.change_feeds import ITEM_TYPES_BY_FEED, FeedRange
from memhouse_projection.indexing.stages import STAGES_BY_PLAN
from memhouse_store.audit import ChangeFeed
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class Cursor(NamedTuple):
    """Names one index's position in one feed. Only the holder of the scope's refresh moves it."""

    scope_id: UUID
    feed: ChangeFeed
    index_name: str


class _FeedRow(NamedTuple):
    scope_id: UUID
    feed: str
    head: int | None
    indexes: list[str] | None
    positions: list[int] | None
    is_rebuild_due: bool


SELECT_FEEDS = Query(
    _FeedRow,
    """
    SELECT s.id AS scope_id, f.feed,
           (SELECT max(seq) FROM ledger.arrivals a
            WHERE a.scope_id = s.id AND a.feed = f.feed) AS head,
           indexes, positions,
           (SELECT true FROM projection.due_rebuilds WHERE scope_id = s.id) IS NOT NULL
               AS is_rebuild_due
    FROM unnest(:scope_ids ::uuid[]) AS s (id), unnest(:feeds ::text[]) AS f (feed), LATERAL (
        SELECT array_agg(index) AS indexes, array_agg(seq) AS positions FROM projection.cursors c
        WHERE c.scope_id = s.id AND c.feed = f.feed) cursors
    """,
)
UPSERT_CURSORS = Statement("""
    INSERT INTO projection.cursors (scope_id, feed, index, seq)
    SELECT * FROM unnest(:scope_ids ::uuid[], :feeds ::text[], :indexes ::text[], :seqs ::bigint[])
    ON CONFLICT (scope_id, feed, index, account_id) DO UPDATE SET seq = excluded.seq
""")


async def advance(uow: UnitOfWork, positions: Mapping[Cursor, int]) -> None:
    scope_ids, feeds, indexes = zip(*positions, strict=True)
    seqs = list(positions.values())
    await uow.execute(UPSERT_CURSORS, scope_ids=scope_ids, feeds=feeds, indexes=indexes, seqs=seqs)


@dataclass(slots=True)
class Backlog:
    """Some scopes' feeds when a refresh began. A later change queues another refresh."""

    heads: dict[tuple[UUID, ChangeFeed], int]  # the last `seq` of each feed that has one
    positions: dict[Cursor, int]
    wanted: list[Cursor]  # those that the scopes' plans keep up to date
    due_rebuilds: set[UUID]

    @classmethod
    async def read(cls, uow: UnitOfWork, plans: Mapping[UUID, MaintenancePlan]) -> "Backlog":
        backlog = cls({}, {}, [], set())
        for row in await uow.rows(SELECT_FEEDS, scope_ids=list(plans), feeds=list(ChangeFeed)):
            scope_id, feed = row.scope_id, ChangeFeed(row.feed)
            if row.is_rebuild_due:
                backlog.due_rebuilds.add(scope_id)
            for index, seq in zip(row.indexes or (), row.positions or (), strict=True):
                backlog.positions[Cursor(scope_id, feed, index)] = seq
            if row.head:
                backlog.heads[scope_id, feed] = row.head
                stages = [each for each in STAGES_BY_PLAN[plans[scope_id]] if feed in each.feeds]
                names = dict.fromkeys(each.index.name for each in stages)
                backlog.wanted += [Cursor(scope_id, feed, name) for name in names]
        return backlog

    def add_vector_index(self, name: str) -> None:
        """Every plan embeds every feed."""
        self.wanted += [Cursor(scope_id, feed, name) for scope_id, feed in self.heads]

    def _behind(self, indexes: Container[str] | None) -> list[Cursor]:
        self.wanted = [c for c in self.wanted if self.positions.get(c, 0) < self.heads[c[:2]]]
        return [each for each in self.wanted if indexes is None or each.index_name in indexes]

    def scopes_behind(self, indexes: Container[str] | None = None) -> set[UUID]:
        """The scopes in which one of these indexes, or any index, has changes left to read."""
        return {each.scope_id for each in self._behind(indexes)}

    def scopes_with_other_embedders(self, name: str) -> set[UUID]:
        return {scope_id for scope_id, _, index in self.positions if ":" in index and index != name}

    def item_ranges(self, indexes: Container[str]) -> list[FeedRange]:
        return self._ranges(indexes, ITEM_TYPES_BY_FEED)

    def version_ranges(self, indexes: Container[str]) -> list[FeedRange]:
        return self._ranges(indexes, [ChangeFeed.VERSIONS])

    def _ranges(self, indexes: Container[str], feeds: Collection[ChangeFeed]) -> list[FeedRange]:
        """Indexes that are at the same position share a range, and so its reads."""
        names = defaultdict(list)
        for each in self._behind(indexes):
            if each.feed in feeds:
                names[each.scope_id, each.feed, self.positions.get(each, 0)].append(each.index_name)
        return [FeedRange(*start, tuple(shared)) for start, shared in names.items()]
