"""Merges the candidates from every index, loads those that are visible, and ranks them."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memhouse_projection.items import ItemRef
from memhouse_projection.search.bm25 import Bm25Scorer, Scores
from memhouse_projection.search.load_candidates import Candidates, LoadedItems, load_candidates
from memhouse_projection.search.posting_lists import PassageKeys, item_keys
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.ranking import rank
from memhouse_projection.search.ranking_signals import RankingSignals
from memhouse_projection.search.relevance import MODERATE_SIMILARITY
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.vector_candidates import NO_VECTOR, QueryEmbedding, VectorSearch
from memhouse_store.ids import as_uuid

EXTRA_CANDIDATES = 10
DEPTH_FACTOR = 8  # each retry asks every index for this many times more candidates
MAX_DEPTH = 20_000
# The passage that is nearest by meaning is shown, if it has this share of the best keyword score.
NEAREST_PASSAGE_SHARE = 0.7


class Match(NamedTuple):
    """An item that a search found."""

    id: UUID
    type: int  # an `ItemType`
    is_reply: bool
    words: int  # how many its opening has
    passage: int  # the position of the passage that matched
    score: float
    is_duplicate: bool  # its source, or a statement from it, ranks higher

    @property
    def ref(self) -> ItemRef:
        return ItemRef(self.id, self.type)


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


@dataclass
class Retrieval:
    """Making one needs no vector, so that is done while the query is embedded."""

    view: SearchView
    query: ParsedQuery
    limit: int
    scorer: Bm25Scorer
    vectors: VectorSearch

    def __post_init__(self) -> None:
        self._keyword_matches = self._by_keyword(_candidates_needed(self.limit))

    async def rank(self, embedding: QueryEmbedding | None) -> Ranking:
        candidates = await self._load(embedding)
        if not len(items := candidates.items):
            return Ranking([], {})
        passages = self._match_passages(items)
        space = embedding.space if embedding else None
        signals = RankingSignals(
            candidates, self.query, passages.word_scores, self.scorer.idf, space
        )
        order, scores, duplicates = rank(signals, self.view.filters.item_ids)
        found, positions = items.take(order), passages.positions.take(order).tolist()
        ids = map(as_uuid, found["id"].tolist())
        columns = (found[name].tolist() for name in ("type", "is_reply", "words"))
        matches = list(
            map(Match._make, zip(ids, *columns, positions, scores, duplicates, strict=True))
        )
        if not (standing := signals.is_standing.nonzero()[0].tolist()):
            return Ranking(matches, {})
        # An item with one of the query's words is at least moderately similar, even with no vector.
        similarity = np.fmax(signals.trusted_similarity, MODERATE_SIMILARITY * (signals.bm25 > 0))
        return Ranking(matches, {as_uuid(signals.ids[at]): similarity[at] for at in standing})

    def _match_passages(self, items: LoadedItems) -> _Passages:
        """Score each item by its best passage for the keywords, and choose a passage to show."""
        first, nearest = item_keys(items["id"]), items["nearest_passage"]
        by_keyword = self.scorer.best_passages(first)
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

    def _by_keyword(self, depth: int) -> list[ItemRef]:
        """With a date, there are more, since its items that are among them come first."""
        return self.scorer.top(depth * (DEPTH_FACTOR if self.query.periods else 1), self.query.mix)

    async def _load(self, embedding: QueryEmbedding | None) -> Candidates:
        """If too few candidates are visible to the reader, ask the indexes for more."""
        query, matches = self.query, self._keyword_matches
        needed = depth = _candidates_needed(self.limit)
        while True:
            by_vector = NO_VECTOR
            if embedding:
                by_vector = await self.vectors.arguments(embedding, depth, query.mix)
            found = await load_candidates(self.view, query, matches, by_vector, depth, needed)
            visible = np.count_nonzero(found.items["is_candidate"])
            if visible == needed or found.is_exhausted or depth * DEPTH_FACTOR > MAX_DEPTH:
                return found
            depth *= DEPTH_FACTOR
            matches = self._by_keyword(depth)
