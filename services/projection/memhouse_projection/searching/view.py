"""What one search may see, and the state of the indexes behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.indexing.feeds import Feed, unindexed
from memhouse_projection.indexing.keywords import KEYWORDS
from memhouse_projection.indexing.vectors import IS_VECTOR_INDEX
from memhouse_projection.items import ALL_AUDIENCES, EVERYONE, VISIBLE, ItemType, of_each
from memhouse_rpc.reading import Reading
from memhouse_store.unit_of_work import UnitOfWork

MOST_SESSIONS = 500  # for a reader in more, any session's entries are worth a look
FEW_VECTORS = 2000  # so few are compared one by one
PASSAGE_WORDS = 80
MOST_UNINDEXED = 20_000  # of a feed: the latest so many are searched directly
VECTORS_DUE = "1 minute"

# Whether an index entry may be this reader's. `admitted` says whether it is.
WANTED = f"""type = ANY (:types ::smallint[]) AND (audience IN (SELECT unnest(:audiences ::uuid[]))
                 OR (:every_session AND type = {ItemType.MESSAGE}))"""
BEGUN = "(:as_of ::timestamptz IS NULL OR since <= :as_of)"

_TOTAL = """SELECT coalesce(sum(items), 0)::bigint AS items,
                   coalesce(sum(length), 0)::bigint AS length
            FROM projection.totals WHERE scope_id = ANY (:scopes) AND audience"""


def _behind(index: str, by: int = 0, where: str = "true") -> str:
    """SQL for whether an index has more than so many arrivals before it."""
    return f"""EXISTS (
        SELECT FROM unnest(:scopes ::uuid[]) AS s (id),
            (VALUES ('{Feed.SOURCES}'), ('{Feed.KNOWLEDGE}')) AS f (feed),
            {unindexed("s.id", "f.feed", index, f"ORDER BY seq OFFSET {by} LIMIT 1")}
        WHERE {where})"""


SURVEY = text(f"""
    WITH own AS MATERIALIZED (
        SELECT array_remove(ARRAY['{EVERYONE}', :reader ::uuid], NULL) AS audiences,
               ARRAY(SELECT session_id FROM ingest.published_participants
                     WHERE peer_id = :reader AND scope_id = ANY (:scopes)
                     LIMIT {MOST_SESSIONS + 1}) AS sessions
    ), chosen AS MATERIALIZED (
        SELECT cardinality(sessions) > {MOST_SESSIONS} AS every_session, audiences || CASE
            WHEN cardinality(sessions) <= {MOST_SESSIONS} THEN sessions END AS audiences FROM own
    ), state AS MATERIALIZED (
        SELECT {_behind(f"'{KEYWORDS.name}'")} AS lags,
               ARRAY(SELECT DISTINCT index FROM projection.cursors
                     WHERE scope_id = ANY (:scopes) AND {IS_VECTOR_INDEX}) AS embedders)
    SELECT audiences, every_session,
        CASE WHEN every_session THEN whole.items ELSE theirs.items END,
        CASE WHEN every_session THEN whole.length ELSE theirs.length END,
        lags, lags AND {_behind(f"'{KEYWORDS.name}'", MOST_UNINDEXED)} AS is_swamped, embedders,
        {_behind("embedders[1]", where=f"at < now() - interval '{VECTORS_DUE}'")} AS lacks_vectors,
        whole.items + whole.length / {PASSAGE_WORDS} <= {FEW_VECTORS} AS is_small
    FROM state, chosen, LATERAL ({_TOTAL} = ANY (audiences)) theirs,
         ({_TOTAL} = '{ALL_AUDIENCES}') whole
""")


def admitted(entry: str, columns: Mapping[ItemType, str] | None = None) -> str:
    """SQL for the item behind an entry's `item_id` and `type`, if the reader may see it."""
    each = of_each(
        lambda kind: (
            f"""SELECT {columns[kind] if columns else ""} FROM {VISIBLE[kind]} item
                         WHERE {entry}.type = {kind} AND id = {entry}.item_id"""
        )
    )
    return f"LATERAL ({each} LIMIT 1)"


class Nominee(NamedTuple):
    id: UUID
    type: int


@dataclass(frozen=True, slots=True)
class View:
    reading: Reading
    types: tuple[ItemType, ...]
    as_of: datetime | None
    audiences: list[UUID]
    every_session: bool
    items: int  # how many of theirs have postings
    length: int
    lags: bool  # whether anything waits for the keyword index
    is_swamped: bool  # whether more waits than is searched
    embedders: list[str]
    lacks_vectors: bool  # whether any are overdue
    is_small: bool

    @classmethod
    async def of(
        cls, uow: UnitOfWork, reading: Reading, types: tuple[ItemType, ...], as_of: datetime | None
    ) -> "View":
        survey = await uow.one(SURVEY, reader=reading.reader_id, scopes=reading.scope_ids)
        return cls(reading, types, as_of, *survey)

    @property
    def parameters(self) -> dict[str, object]:
        return {
            "reader": self.reading.reader_id,
            "scopes": self.reading.scope_ids,
            "as_of": self.as_of,
            "types": self.types,
            "audiences": self.audiences,
            "every_session": self.every_session,
        }
