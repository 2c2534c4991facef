"""Candidates among the items that no refresh has indexed yet, found by a substring scan."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.filters import AUDIENCE, VALID_TIME, among_item_ids_sql, where_sql
from memhouse_projection.indexing.change_feeds import ITEM_TYPES_BY_FEED, unindexed_changes_sql
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_projection.items import (
    INDEXED_TEXT,
    VISIBLE_ITEMS,
    EntryType,
    ItemType,
    entry_type_of,
    union_of_types,
)
from memhouse_projection.language.folding import folded_sql
from memhouse_projection.search.index_lag import MAX_UNINDEXED
from memhouse_projection.search.query_words import QueryWord
from memhouse_projection.search.search_view import SearchView
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

# Limits on what is returned for scoring. The items with the query's rarest words are preferred.
MAX_ITEMS = 300
MAX_BYTES = 2**17
MAX_CHARS = 2**14  # of one item. The rest of a longer one is found once it has been indexed.

_IDENTIFIER_NUMBER = re.compile(r"(?<=[a-z])\d+")


class UnindexedItem(NamedTuple):
    """An item that is not in the keyword index yet, and may have one of the query's words."""

    id: UUID
    type: int
    text: str
    role: str | None
    kind: str | None
    unindexed_count: int  # how many items were scanned, whether or not they matched

    @property
    def entry_type(self) -> EntryType:
        return entry_type_of(self.type, self.role, self.kind)


# A statement is put on the feed again when another person's private statement contradicts it. Its
# postings are still valid, and counting it twice would reveal that hidden event in the scores.
_HAS_NO_POSTINGS = f"""(
    SELECT true FROM (SELECT * FROM projection.keyword_items WHERE item_id = item.id OFFSET 0) p
    WHERE scope_id = ANY (:scopes) AND {where_sql([AUDIENCE, VALID_TIME])} LIMIT 1) IS NULL"""


def _unindexed_items_sql(item_type: ItemType) -> str:
    (feed,) = (feed for feed, types in ITEM_TYPES_BY_FEED.items() if item_type in types)
    latest = f"ORDER BY seq DESC LIMIT {MAX_UNINDEXED}"
    changes = unindexed_changes_sql("scope.id", f"'{feed}'", f"'{KEYWORD_INDEX.name}'", latest)
    return f"""
        SELECT item.* FROM (
            SELECT DISTINCT resource_id FROM unnest(:scopes ::uuid[]) AS scope (id), {changes}) a,
        LATERAL (SELECT id, {item_type} AS type,
                        left({INDEXED_TEXT[item_type]}, {MAX_CHARS}) AS text,
                        {"role" if item_type is ItemType.MESSAGE else "NULL"} AS role,
                        {"kind" if item_type is ItemType.KNOWLEDGE else "NULL"} AS kind
                 FROM {VISIBLE_ITEMS[item_type]} WHERE id = resource_id LIMIT 1) item
        WHERE {item_type} = ANY (:types ::smallint[]) AND {among_item_ids_sql("item.id")}
          AND {_HAS_NO_POSTINGS if item_type is ItemType.KNOWLEDGE else "true"}
    """


SELECT_LIKELY_MATCHES = Query(
    UnindexedItem,
    f"""
    WITH unindexed AS MATERIALIZED (
        SELECT *, {folded_sql("text")} AS folded FROM ({union_of_types(_unindexed_items_sql)}) item
    ), hit AS (
        SELECT id, 1.0 / count(*) OVER (PARTITION BY fragment) AS rarity
        FROM unindexed, unnest(:fragments ::text[]) fragment WHERE strpos(folded, fragment) > 0
    ), likely AS (
        SELECT id, sum(rarity) AS rarity FROM hit GROUP BY id
        ORDER BY rarity DESC, id DESC LIMIT {MAX_ITEMS})
    SELECT id, type, text, role, kind, (SELECT count(*) FROM unindexed) AS unindexed_count FROM (
        SELECT *, sum(octet_length(text)) OVER (ORDER BY rarity DESC, id DESC) AS bytes
        FROM unindexed JOIN likely USING (id)) bounded
    WHERE bytes <= {MAX_BYTES}
    """,
)


def fragments_of(words: Sequence[QueryWord]) -> set[str]:
    """The substrings to scan for. A folded text that has one of the words has one of these.

    A stem loses its last letter, which the stemmer may have changed, as in "happi". An identifier
    also gives its number, because a text may spell inv2041 as INV-2041.
    """
    fragments = set()
    for word in (word for word in words if not word.is_pattern):
        stems = {term.rpartition(" ")[2] for term in word.terms}
        prefixes = {stem[:-1] if len(stem) > 3 and stem.isalpha() else stem for stem in stems}
        fragments |= prefixes
        if not word.text.startswith(tuple(prefixes)):
            fragments.add(word.text)
        fragments.update(_IDENTIFIER_NUMBER.findall(word.text)[:1])
    return fragments


async def unindexed_candidates(
    uow: UnitOfWork, view: SearchView, fragments: Collection[str]
) -> list[UnindexedItem]:
    return await uow.rows(SELECT_LIKELY_MATCHES, **view.parameters, fragments=list(fragments))
