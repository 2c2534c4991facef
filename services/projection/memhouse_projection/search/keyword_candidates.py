"""Makes a BM25 scorer from the postings of a query's terms, and from the items not yet indexed.

Only the postings of the reader's audiences count, so a score reveals nothing about hidden items.
"""

import asyncio
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.keyword_segments import Segment, TokenizedItem
from memhouse_projection.items import EVERYONE, passages_in
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import terms_of
from memhouse_projection.search.bm25 import Bm25Scorer
from memhouse_projection.search.posting_lists import PackedPostings, unpack_postings, with_segment
from memhouse_projection.search.query_words import QueryWord
from memhouse_projection.search.unindexed_candidates import UnindexedItem, fragments_of

# Scoring this much is quicker than using a thread.
MAX_INLINE_CHARS = 10_000  # of unindexed text
MAX_INLINE_BYTES = 2**20  # of packed postings

_ALWAYS = datetime.min.replace(tzinfo=UTC)  # SQL has applied `as_of` to an unindexed item


def terms_in(words: Sequence[QueryWord]) -> list[str]:
    """The terms to give the SQL function `keyword_postings`."""
    return sorted({term for word in words for term in word.terms})


async def build_scorer(
    words: Sequence[QueryWord],
    terms: Sequence[str],
    packed: PackedPostings,
    unindexed: Sequence[UnindexedItem],
    filters: FilterArguments,
    item_count: int,
    total_length: int,
) -> Bm25Scorer:
    """`packed` has the postings of `terms`. The last two are the reader's totals."""

    def build() -> Bm25Scorer:
        postings, lengths = packed, list[int]()
        if unindexed:
            fragments = fragments_of(words)
            items = [_tokenize(item, terms, fragments) for item in unindexed]
            lengths = [length for item in items for _, length in item.passages if length]
            postings = with_segment(packed, Segment.build(items), terms)
        count = item_count + max(unindexed[0].unindexed_count if unindexed else 0, len(lengths))
        mean_length = (total_length + sum(lengths)) / (item_count + len(lengths) or 1) or 1
        return Bm25Scorer(words, terms, unpack_postings(postings, filters), count, mean_length)

    chars, size = sum(len(item.text) for item in unindexed), sum(map(len, packed))
    is_small = chars <= MAX_INLINE_CHARS and size <= MAX_INLINE_BYTES
    return build() if is_small else await asyncio.to_thread(build)


def _tokenize(
    item: UnindexedItem, terms: Collection[str], fragments: Collection[str]
) -> TokenizedItem:
    """Only these terms are kept. A passage without any fragment is skipped, and has no length."""
    passages = []
    for passage in passages_in(item.type, item.text):
        plain = folded(passage)
        may_match = any(fragment in plain for fragment in fragments)
        counts, length = terms_of(passage) if may_match else (dict[str, int](), 0)
        passages.append(({term: counts[term] for term in terms if term in counts}, length))
    return TokenizedItem(item.id, EVERYONE, item.entry_type, _ALWAYS, 0, passages)
