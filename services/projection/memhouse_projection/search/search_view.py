"""One search's view of the indexes: its reader, scopes and filters, and the indexes' statistics."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.vectors import IS_VECTOR_INDEX
from memhouse_projection.items import EVERYONE
from memhouse_projection.result_tags import HAS_TAGS_SQL
from memhouse_projection.search.index_lag import (
    KEYWORDS_FAR_BEHIND_SQL,
    KEYWORDS_LAG_SQL,
    SELECT_READER_LAG,
    VECTORS_OVERDUE_SQL,
    ReaderLag,
)
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_EXACT_VECTORS = 2000  # up to this many are all compared with the query


class IndexStats(NamedTuple):
    """The state of the indexes of the scopes that are searched."""

    audiences: list[UUID]  # the reader's, apart from sessions that have no entries of their own
    item_count: int  # of the passages in the keyword index that are for those audiences
    total_length: int  # of the same passages, in words
    embedders: list[str]  # those that have a vector index here
    has_tags: bool
    has_unindexed: bool  # whether the keyword index lags at all
    is_far_behind: bool  # whether the lag may call for a warning to some reader


# The totals affect scores and the choice of algorithm, so they count only the reader's audiences.
SELECT_INDEX_STATS = Query(
    IndexStats,
    f"""
    WITH own AS MATERIALIZED (
        SELECT coalesce(:audiences ::uuid[], array_remove(ARRAY['{EVERYONE}', :reader ::uuid], NULL)
            || ARRAY(SELECT session_id FROM ingest.published_participants
                     WHERE peer_id = :reader AND scope_id = ANY (:scopes) AND EXISTS (
                         SELECT FROM projection.totals WHERE scope_id = ANY (:scopes)
                            AND audience NOT IN ('{EVERYONE}', :reader)))) AS audiences
    ), state AS MATERIALIZED (
        SELECT {KEYWORDS_LAG_SQL} AS has_unindexed,
               ARRAY(SELECT DISTINCT index FROM projection.cursors
                     WHERE scope_id = ANY (:scopes) AND {IS_VECTOR_INDEX}) AS embedders)
    SELECT coalesce(:audiences ::uuid[], array_remove(
               ARRAY['{EVERYONE}', :reader ::uuid] || sessions, NULL)) AS audiences,
           item_count, total_length, embedders, has_unindexed, {HAS_TAGS_SQL} AS has_tags,
           (has_unindexed AND {KEYWORDS_FAR_BEHIND_SQL}) OR {VECTORS_OVERDUE_SQL} AS is_far_behind
    FROM state, own, LATERAL (
        SELECT coalesce(sum(items), 0)::bigint AS item_count,
               coalesce(sum(length), 0)::bigint AS total_length,
               array_agg(audience) FILTER (WHERE audience NOT IN ('{EVERYONE}', :reader))
                   AS sessions
        FROM projection.totals WHERE scope_id = ANY (:scopes) AND audience = ANY (own.audiences)
    ) total
    """,
)


@dataclass(frozen=True, slots=True)
class SearchView:
    """What every step of one search needs to know. It is read once, at the start."""

    access: ReadAccess
    filters: FilterArguments
    stats: IndexStats

    @classmethod
    async def read(
        cls, uow: UnitOfWork, access: ReadAccess, filters: FilterArguments
    ) -> "SearchView":
        """The default audiences are everyone, the reader, and each session that they were in."""
        stats = await uow.one(
            SELECT_INDEX_STATS,
            reader=access.reader_id,
            scopes=access.scope_ids,
            audiences=filters.audiences or None,
        )
        return cls(access, filters._replace(audiences=stats.audiences), stats)

    @property
    def parameters(self) -> dict[str, object]:
        """The SQL parameters of the visibility functions and of the filters."""
        reader = {"reader": self.access.reader_id, "scopes": self.access.scope_ids}
        return reader | self.filters._asdict()

    @property
    def is_small(self) -> bool:
        """Whether the reader has few enough vectors for an exact search."""
        return self.stats.item_count <= MAX_EXACT_VECTORS

    async def reader_lag(self, uow: UnitOfWork) -> ReaderLag:
        if not self.stats.is_far_behind:
            return ReaderLag(misses_items=False, lacks_vectors=False)
        embedder = min(self.stats.embedders, default="")
        return await uow.one(SELECT_READER_LAG, **self.parameters, embedder=embedder)
