"""Finds the items that may match among those that no refresh has reached yet."""

import re
from collections.abc import Sequence

from sqlalchemy import text

from memhouse_projection.indexing.change_feeds import ITEM_TYPES_BY_FEED, unindexed_changes_sql
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_projection.items import INDEXED_TEXT, VISIBLE_ITEMS, ItemType, union_of_types
from memhouse_projection.language.folding import folded_sql
from memhouse_projection.search.query_words import Word
from memhouse_projection.search.search_view import BEGUN, MOST_UNINDEXED, WANTED, View
from memhouse_store.legacy import Rows
from memhouse_store.unit_of_work import UnitOfWork

# Those with the rarest of the query's words are scored.
MOST_ITEMS = 300
MOST_BYTES = 2**21

_NUMBER_OF_A_CODE = re.compile(r"(?<=[a-z])\d+")

# A statement also arrives when another person's private one is found to contradict it. Its words
# never change, so its postings still serve, and counting it twice would betray that in the scores.
_HAS_NO_POSTINGS = f"""(
    SELECT true FROM (SELECT * FROM projection.postings WHERE item_id = item.id OFFSET 0) p
    WHERE scope_id = ANY (:scopes) AND {WANTED} AND {BEGUN} LIMIT 1) IS NULL"""


def _fresh(kind: ItemType) -> str:
    (feed,) = (feed for feed, types in ITEM_TYPES_BY_FEED.items() if kind in types)
    latest = f"ORDER BY seq DESC LIMIT {MOST_UNINDEXED}"
    arrivals = unindexed_changes_sql("scope.id", f"'{feed}'", f"'{KEYWORD_INDEX.name}'", latest)
    return f"""
        SELECT item.* FROM (
            SELECT DISTINCT resource_id FROM unnest(:scopes ::uuid[]) AS scope (id), {arrivals}) a,
        LATERAL (SELECT id, {kind} AS type, {INDEXED_TEXT[kind]} AS text FROM {VISIBLE_ITEMS[kind]}
                 WHERE id = resource_id LIMIT 1) item
        WHERE {kind} = ANY (:types ::smallint[])
          AND {_HAS_NO_POSTINGS if kind is ItemType.KNOWLEDGE else "true"}
    """


LIKELY = text(f"""
    WITH fresh AS MATERIALIZED (
        SELECT *, {folded_sql("text")} AS folded FROM ({union_of_types(_fresh)}) item
    ), hit AS (
        SELECT id, 1.0 / count(*) OVER (PARTITION BY fragment) AS rarity
        FROM fresh, unnest(:fragments ::text[]) fragment WHERE strpos(folded, fragment) > 0
    ), likely AS (
        SELECT id, sum(rarity) AS rarity FROM hit GROUP BY id
        ORDER BY rarity DESC, id DESC LIMIT {MOST_ITEMS})
    SELECT id, type, text, (SELECT count(*) FROM fresh) AS items FROM (
        SELECT id, type, text, sum(octet_length(text)) OVER (ORDER BY rarity DESC, id DESC) AS bytes
        FROM fresh JOIN likely USING (id)) bounded
    WHERE bytes <= {MOST_BYTES}
""")


def fragments_of(words: Sequence[Word]) -> set[str]:
    """Strings one of which a folded text holds if it has one of the words.

    A stem's last letter may be the stemmer's own, as in "happi". A text may spell inv2041 as
    INV-2041.
    """
    fragments = set()
    for word in (word for word in words if not word.is_family):
        stems = {term.rpartition(" ")[2] for term in word.terms}
        cut = {stem[:-1] if len(stem) > 3 and stem.isalpha() else stem for stem in stems}
        fragments |= cut | ({word.text} if not word.text.startswith(tuple(cut)) else set())
        fragments.update(_NUMBER_OF_A_CODE.findall(word.text)[:1])
    return fragments


async def likely_matches(uow: UnitOfWork, view: View, words: Sequence[Word]) -> Rows:
    return await uow.rows(LIKELY, **view.parameters, fragments=list(fragments_of(words)))
