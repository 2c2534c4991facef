"""Reads the postings of a query's terms, for BM25.

Only the postings of the reader's audiences are read, so a score reveals nothing about hidden items.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from memhouse_projection.filters import FILTERS, where_sql
from memhouse_projection.items import passages_in, sample_key_of
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import terms_of
from memhouse_projection.search.bm25 import POSTING, Bm25Scorer
from memhouse_projection.search.query_words import QueryWord
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.unindexed_candidates import (
    UnindexedItem,
    fragments_of,
    unindexed_candidates,
)
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

# A term with more postings is read as a random sample, from which its frequency is estimated.
MAX_POSTINGS_PER_TERM = 2000
MAX_POSTINGS_PER_NAME = 250
MAX_POSTINGS_PER_QUERY = 16_000
MAX_INLINE_CHARS = 10_000  # of unindexed text. Tokenizing this much is quicker than using a thread.


class _TermPostings(NamedTuple):
    term: str
    packed: bytes  # an array of `POSTING`


_PACK = """string_agg(int8send(draw) || uuid_send(item_id) || int2send(type)
                      || int4send(frequency) || int4send(item_length), '')"""
_POSTINGS = f"""SELECT draw, item_id, type, frequency, item_length FROM projection.postings
                WHERE scope_id = s.id AND term = t.term AND {where_sql(FILTERS)}"""
# `draw` is a hash of the item's id, so the first postings in its order are a random sample.
SELECT_POSTINGS = Query(
    _TermPostings,
    f"""
    SELECT term, packed
    FROM unnest(:terms ::text[], :limits ::integer[]) AS t (term, sample_size),
         unnest(:scopes ::uuid[]) AS s (id),
         LATERAL (SELECT {_PACK} AS packed
                  FROM ({_POSTINGS} ORDER BY draw LIMIT sample_size) p) found
    WHERE packed IS NOT NULL
    """,
)
SELECT_POSTINGS_OF_ITEMS = Query(
    _TermPostings,
    f"""
    SELECT term, packed
    FROM unnest(:terms ::text[]) AS t (term), unnest(:scopes ::uuid[]) AS s (id),
         LATERAL (SELECT {_PACK} AS packed FROM ({_POSTINGS} AND draw = ANY (:keys)) p) found
    WHERE packed IS NOT NULL
    """,
)


async def read_postings(
    uow: UnitOfWork, view: SearchView, words: Sequence[QueryWord]
) -> Bm25Scorer:
    """Return a scorer over the indexed postings, and over the items that are not indexed yet."""
    stats, fragments = view.stats, fragments_of(words) if view.stats.has_unindexed else set()
    items = await unindexed_candidates(uow, view, fragments) if fragments else []
    limits = _sample_sizes(view, words)
    indexed = await uow.rows(
        SELECT_POSTINGS, **view.parameters, terms=[*limits], limits=[*limits.values()]
    )
    unread: defaultdict[str, float] = defaultdict(float)
    for term, packed in indexed:
        if len(packed) == limits[term] * POSTING.itemsize:
            # Keys are uniform over 64 bits, so the highest tells what share of the list was read.
            share = (int(np.frombuffer(packed, POSTING)["key"].max()) + 2**63) / 2**64
            unread[term] += limits[term] / share - limits[term]
    if sum(len(item.text) for item in items) <= MAX_INLINE_CHARS:
        unindexed, lengths = _tokenize(items, limits, fragments)
    else:
        unindexed, lengths = await asyncio.to_thread(_tokenize, items, limits, fragments)
    item_count = stats.item_count + max(items[0].unindexed_count if items else 0, len(lengths))
    mean_length = (stats.total_length + sum(lengths)) / (stats.item_count + len(lengths) or 1) or 1
    return Bm25Scorer(words, item_count, mean_length, _by_term([*indexed, *unindexed]), unread)


async def complete_samples(
    uow: UnitOfWork, view: SearchView, scorer: Bm25Scorer, keys: list[int]
) -> None:
    """Read these passages' postings for the terms that were sampled, to complete their scores."""
    if terms := scorer.sampled_terms:
        rows = await uow.rows(SELECT_POSTINGS_OF_ITEMS, **view.parameters, terms=terms, keys=keys)
        scorer.add_postings(_by_term(rows))


def _sample_sizes(view: SearchView, words: Sequence[QueryWord]) -> dict[str, int]:
    size = min(MAX_POSTINGS_PER_TERM, MAX_POSTINGS_PER_QUERY // max(len(words), 1))
    # In a small index, a name's whole list costs less than the second read that a sample needs.
    of_name = size if view.is_small else min(size, MAX_POSTINGS_PER_NAME)
    return {term: of_name if word.is_name else size for word in words for term in word.terms}


def _by_term(parts: Iterable[_TermPostings]) -> dict[str, bytes]:
    by_term = defaultdict(list)
    for term, packed in parts:
        by_term[term].append(packed)
    return {term: b"".join(each) for term, each in by_term.items()}


def _tokenize(
    items: Sequence[UnindexedItem], terms: Collection[str], fragments: Collection[str]
) -> tuple[list[_TermPostings], list[int]]:
    """Return the postings for these terms, and the lengths, of the passages with any fragment."""
    postings, lengths = [], []
    for item in items:
        key, id_and_type = sample_key_of(item.id), item.id.bytes + item.entry_type.to_bytes(2)
        for at, passage in enumerate(passages_in(item.type, item.text)):
            plain = folded(passage)
            if any(fragment in plain for fragment in fragments):
                counts, length = terms_of(passage)
                lengths.append(length)
                for term in (term for term in terms if term in counts):
                    posting = np.array((key + at, id_and_type, counts[term], length), POSTING)
                    postings.append(_TermPostings(term, posting.tobytes()))
    return postings, lengths
