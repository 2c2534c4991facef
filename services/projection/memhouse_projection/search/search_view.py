"""What one search may see, and the state of the indexes behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.indexing.change_feeds import unindexed_changes_sql
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_projection.indexing.vectors import IS_VECTOR_INDEX
from memhouse_projection.items import EVERYONE, VISIBLE_ITEMS, ItemType, union_of_types
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.audit import ChangeFeed
from memhouse_store.unit_of_work import UnitOfWork

FEW_VECTORS = 2000  # so few are compared one by one
PASSAGE_WORDS = 80
MOST_UNINDEXED = 20_000  # of a feed: the latest so many are searched directly
MOST_CHECKED = 5000  # of a feed, for whether a delay concerns the reader
VECTORS_DUE = "1 minute"

# Whether an index entry may be this reader's. `admitted` says whether it is.
WANTED = "type = ANY (:types ::smallint[]) AND audience IN (SELECT unnest(:audiences ::uuid[]))"
BEGUN = "(:as_of ::timestamptz IS NULL OR since <= :as_of)"


def _waiting(index: str, rest: str, where: str = "true") -> str:
    """SQL for whether an index has yet to reach an arrival. `rest` orders and limits them."""
    return f"""EXISTS (
        SELECT FROM unnest(:scopes ::uuid[]) AS s (id),
            (VALUES ('{ChangeFeed.SOURCES}'), ('{ChangeFeed.KNOWLEDGE}')) AS f (feed),
            {unindexed_changes_sql("s.id", "f.feed", index, rest)}
        WHERE {where})"""


_KEYWORDS = f"'{KEYWORD_INDEX.name}'"
_FIRST = "ORDER BY seq LIMIT 1"
_OUT_OF_REACH = f"ORDER BY seq DESC OFFSET {MOST_UNINDEXED}"
_OVERDUE = f"at < now() - interval '{VECTORS_DUE}'"
_SEEN = union_of_types(
    lambda kind: f"SELECT true FROM {VISIBLE_ITEMS[kind]} item WHERE id = resource_id"
)
# Every figure that sways a score, or chooses how to search, counts only the reader's own entries.
SURVEY = text(f"""
    WITH own AS MATERIALIZED (
        SELECT coalesce(:audiences ::uuid[], array_remove(ARRAY['{EVERYONE}', :reader ::uuid], NULL)
            || ARRAY(SELECT session_id FROM ingest.published_participants
                     WHERE peer_id = :reader AND scope_id = ANY (:scopes))) AS audiences
    ), state AS MATERIALIZED (
        SELECT {_waiting(_KEYWORDS, _FIRST)} AS lags,
               ARRAY(SELECT DISTINCT index FROM projection.cursors
                     WHERE scope_id = ANY (:scopes) AND {IS_VECTOR_INDEX}) AS embedders)
    SELECT audiences, items, length, lags, embedders,
        (lags AND {_waiting(_KEYWORDS, f"{_OUT_OF_REACH} LIMIT 1")})
            OR {_waiting("embedders[1]", _FIRST, _OVERDUE)} AS is_far_behind,
        items + length / {PASSAGE_WORDS} <= {FEW_VECTORS} AS is_small
    FROM state, own, LATERAL (
        SELECT coalesce(sum(items), 0)::bigint AS items, coalesce(sum(length), 0)::bigint AS length
        FROM projection.totals WHERE scope_id = ANY (:scopes) AND audience = ANY (audiences)) total
""")
# A warning is only ever about the reader's own items. It looks at a bounded part of the backlog.
_SOME = f"LIMIT {MOST_CHECKED}"
OWN_DELAYS = text(f"""
    SELECT {_waiting(_KEYWORDS, f"{_OUT_OF_REACH} {_SOME}", f"({_SEEN} LIMIT 1)")} AS is_swamped,
           {_waiting(":embedder", f"ORDER BY seq {_SOME}", f"{_OVERDUE} AND ({_SEEN} LIMIT 1)")}
               AS lacks_vectors
""")


def admitted(entry: str, columns: Mapping[ItemType, str] | None = None) -> str:
    """SQL for the item behind an entry's `item_id` and `type`, if the reader may see it."""
    each = union_of_types(
        lambda kind: (
            f"""SELECT {columns[kind] if columns else ""} FROM {VISIBLE_ITEMS[kind]} item
                         WHERE {entry}.type = {kind} AND id = {entry}.item_id"""
        )
    )
    return f"LATERAL ({each} LIMIT 1)"


class Nominee(NamedTuple):
    id: UUID
    type: int


@dataclass(frozen=True, slots=True)
class View:
    reading: ReadAccess
    types: tuple[ItemType, ...]
    as_of: datetime | None
    audiences: list[UUID]
    items: int  # how many of theirs have postings
    length: int
    lags: bool  # whether anything waits for the keyword index
    embedders: list[str]
    is_far_behind: bool  # whether anybody's vectors are overdue, or more waits than is searched
    is_small: bool

    @classmethod
    async def of(
        cls,
        uow: UnitOfWork,
        reading: ReadAccess,
        types: tuple[ItemType, ...],
        as_of: datetime | None,
        audiences: list[UUID] | None = None,
    ) -> "View":
        """`audiences` are by default those that the reader is in."""
        reader = {"reader": reading.reader_id, "scopes": reading.scope_ids}
        return cls(reading, types, as_of, *await uow.one(SURVEY, **reader, audiences=audiences))

    async def delays(self, uow: UnitOfWork) -> tuple[bool, bool]:
        """Whether any of the reader's items is past the reach of keywords, and lacks its vector."""
        if not self.is_far_behind:
            return False, False
        own = await uow.one(OWN_DELAYS, **self.parameters, embedder=min(self.embedders, default=""))
        return own.is_swamped, own.lacks_vectors

    @property
    def parameters(self) -> dict[str, object]:
        return {
            "reader": self.reading.reader_id,
            "scopes": self.reading.scope_ids,
            "as_of": self.as_of,
            "types": self.types,
            "audiences": self.audiences,
        }
