"""Merges the candidates from every index, loads those that are visible, and ranks them."""

from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memhouse_projection.items import ItemRef
from memhouse_projection.search.bm25 import Bm25Scorer, Scores
from memhouse_projection.search.date_candidates import date_candidates
from memhouse_projection.search.entity_candidates import EntityLinks, entity_candidates
from memhouse_projection.search.keyword_candidates import build_scorer, terms_in
from memhouse_projection.search.load_candidates import LoadedItem, load_candidates
from memhouse_projection.search.posting_lists import PassageKeys, item_keys
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.ranking import rank
from memhouse_projection.search.ranking_signals import RankingSignals
from memhouse_projection.search.relevance import MODERATE_SIMILARITY
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.unindexed_candidates import fragments_of, unindexed_candidates
from memhouse_projection.search.vector_candidates import QueryEmbedding, vector_candidates
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

EXTRA_CANDIDATES = 10
DEPTH_FACTOR = 8  # each retry asks every index for this many times more candidates
MAX_DEPTH = 20_000
# The passage that is nearest by meaning is shown, if it has this share of the best keyword score.
NEAREST_PASSAGE_SHARE = 0.7

SELECT_POSTINGS = Query(
    list[bytes], "SELECT projection.keyword_postings(:scopes, :audiences, :terms)"
)


class Match(NamedTuple):
    """An item that a search found."""

    item: LoadedItem
    score: float
    passage: int  # the position of the passage that matched
    is_duplicate: bool  # its source, or a statement from it, ranks higher


class Ranking(NamedTuple):
    """What a retrieval found."""

    matches: list[Match]  # all that are relevant, best first, which may be more than the limit
    standing: dict[UUID, float]  # the nearest instructions and preferences, with their similarity


class _Passages(NamedTuple):
    word_scores: Scores
    positions: PassageKeys


def _candidates_needed(limit: int) -> int:
    """Two for each result, because a statement and its source may both be candidates."""
    return EXTRA_CANDIDATES + 2 * limit


@dataclass(frozen=True)
class Retrieval:
    """A retrieval in two steps: `start` needs no vector, so it runs while the query is embedded."""

    view: SearchView
    query: ParsedQuery
    limit: int
    scorer: Bm25Scorer
    candidate_lists: list[list[ItemRef]]  # by keyword, and by date
    links: EntityLinks

    @classmethod
    async def start(
        cls, uow: UnitOfWork, view: SearchView, query: ParsedQuery, limit: int
    ) -> "Retrieval":
        scorer = await _read_postings(uow, view, query)
        lists = await _by_keyword_and_date(uow, view, query, scorer, _candidates_needed(limit))
        return cls(view, query, limit, scorer, lists, await entity_candidates(uow, view, lists[0]))

    async def finish(
        self, uow: UnitOfWork, embedding: QueryEmbedding | None, quantized_index: QuantizedIndex
    ) -> Ranking:
        if not (items := await self._load(uow, embedding, quantized_index)):
            return Ranking([], {})
        passages = self._match_passages(items)
        space = embedding.space if embedding else None
        signals = RankingSignals(
            items, self.query, passages.word_scores, self.scorer.idf, self.links, space
        )
        ranked = rank(signals, self.view.filters.item_ids)
        positions = passages.positions.tolist()
        # An item with one of the query's words is at least moderately similar, even with no vector.
        similarity = np.fmax(signals.trusted_similarity, MODERATE_SIMILARITY * (signals.bm25 > 0))
        return Ranking(
            [Match(items[at], score, positions[at], repeats) for at, score, repeats in ranked],
            {items[at].id: similarity[at] for at in np.flatnonzero(signals.is_standing)},
        )

    def _match_passages(self, items: list[LoadedItem]) -> _Passages:
        """Score each item by its best passage for the keywords, and choose a passage to show."""
        first = item_keys(item.id for item in items)
        by_keyword = self.scorer.best_passages(first)
        nearest = np.array([item.nearest_passage for item in items])
        by_vector = np.where(nearest < 0, by_keyword, first + nearest)
        word_scores = self.scorer.word_scores(by_keyword)
        shown = by_keyword
        if (by_vector != by_keyword).any():
            idf = self.scorer.idf
            of_nearest = idf @ self.scorer.word_scores(by_vector)
            shown = np.where(
                of_nearest >= NEAREST_PASSAGE_SHARE * (idf @ word_scores), by_vector, by_keyword
            )
        return _Passages(word_scores, shown - first)

    async def _load(
        self, uow: UnitOfWork, embedding: QueryEmbedding | None, quantized_index: QuantizedIndex
    ) -> list[LoadedItem]:
        """If too few candidates are visible to the reader, ask the indexes for more."""
        view, lists = self.view, self.candidate_lists
        needed = depth = _candidates_needed(self.limit)
        while True:
            if embedding:
                by_vector = await vector_candidates(
                    uow, view, embedding, quantized_index, depth, self.query.mix
                )
                lists = [*lists, by_vector]
            interleaved = filter(None, chain(*zip_longest(*lists, self.links)))
            candidates = list({each.id: each for each in interleaved}.values())
            items = await load_candidates(uow, view, candidates, embedding, needed)
            visible = sum(item.is_candidate for item in items)
            exhausted = all(len(each) < depth for each in lists) or depth * DEPTH_FACTOR > MAX_DEPTH
            if visible == needed or exhausted:
                return items
            depth *= DEPTH_FACTOR
            lists = await _by_keyword_and_date(uow, view, self.query, self.scorer, depth)


async def _read_postings(uow: UnitOfWork, view: SearchView, query: ParsedQuery) -> Bm25Scorer:
    stats, words = view.stats, query.words
    fragments = fragments_of(words) if stats.has_unindexed else set()
    items = await unindexed_candidates(uow, view, fragments) if fragments else []
    packed = await uow.one(SELECT_POSTINGS, **view.parameters, terms=terms_in(words))
    return await build_scorer(
        words, packed, items, view.filters, stats.item_count, stats.total_length
    )


async def _by_keyword_and_date(
    uow: UnitOfWork, view: SearchView, query: ParsedQuery, scorer: Bm25Scorer, depth: int
) -> list[list[ItemRef]]:
    matches = scorer.top(depth * DEPTH_FACTOR if query.periods else depth, query.mix)
    return [matches[:depth], await date_candidates(uow, view, query, matches, depth)]
