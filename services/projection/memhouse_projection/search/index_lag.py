"""Detects that a scope's indexes are behind its change feeds, for a search's warnings."""

from typing import NamedTuple

from memhouse_projection.indexing.change_feeds import unindexed_changes_sql
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_projection.items import VISIBLE_ITEMS, union_of_types
from memhouse_store.audit import ChangeFeed
from memhouse_store.sql import Query

MAX_UNINDEXED = 20_000  # per feed. A search reads this many of the latest changes directly.
MAX_CHECKED_CHANGES = 5000  # per feed, to learn whether a lag affects the reader
VECTORS_DUE_AFTER = "1 minute"


class ReaderLag(NamedTuple):
    """How the indexes' lag affects the items that one reader may see."""

    misses_items: bool  # some are unindexed, and too far back in the feed to be read directly
    lacks_vectors: bool


def _has_unindexed_sql(index: str, order_and_limit: str, where: str = "true") -> str:
    return f"""EXISTS (
        SELECT FROM unnest(:scopes ::uuid[]) AS s (id),
            (VALUES ('{ChangeFeed.SOURCES}'), ('{ChangeFeed.KNOWLEDGE}')) AS f (feed),
            {unindexed_changes_sql("s.id", "f.feed", index, order_and_limit)}
        WHERE {where})"""


_KEYWORDS = f"'{KEYWORD_INDEX.name}'"
_OLDEST = "ORDER BY seq LIMIT 1"
_TOO_FAR_BACK = f"ORDER BY seq DESC OFFSET {MAX_UNINDEXED}"
_IS_OVERDUE = f"at < now() - interval '{VECTORS_DUE_AFTER}'"

# Cheap conditions about all readers' items. The last needs a column `embedders` in scope.
KEYWORDS_LAG_SQL = _has_unindexed_sql(_KEYWORDS, _OLDEST)
KEYWORDS_FAR_BEHIND_SQL = _has_unindexed_sql(_KEYWORDS, f"{_TOO_FAR_BACK} LIMIT 1")
VECTORS_OVERDUE_SQL = _has_unindexed_sql("embedders[1]", _OLDEST, _IS_OVERDUE)

_VISIBLE_ITEM = union_of_types(
    lambda item_type: f"SELECT true FROM {VISIBLE_ITEMS[item_type]} item WHERE id = resource_id"
)
_IS_VISIBLE = f"({_VISIBLE_ITEM} LIMIT 1)"
_LIMIT = f"LIMIT {MAX_CHECKED_CHANGES}"
# Only the reader's own items count, or a warning would reveal that others exist.
_MISSES_ITEMS = _has_unindexed_sql(_KEYWORDS, f"{_TOO_FAR_BACK} {_LIMIT}", _IS_VISIBLE)
_LACKS_VECTORS = _has_unindexed_sql(
    ":embedder", f"ORDER BY seq {_LIMIT}", f"{_IS_OVERDUE} AND {_IS_VISIBLE}"
)
SELECT_READER_LAG = Query(
    ReaderLag, f"SELECT {_MISSES_ITEMS} AS misses_items, {_LACKS_VECTORS} AS lacks_vectors"
)
