"""What speaks for each gathered item. Every signal is between 0 and 1."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memhouse_models.vector_space import VectorSpace
from memhouse_projection.items import ItemType
from memhouse_projection.search.date_candidates import TOLD_WITHIN
from memhouse_projection.search.entity_candidates import Links
from memhouse_projection.search.keyword_candidates import Scores
from memhouse_projection.search.load_candidates import Gathered
from memhouse_projection.search.query import Query

Flags = NDArray[np.bool]
Places = NDArray[np.intp]

# How much a word counts when it is in a nearby turn, or in a statement's source or the reverse.
BEFORE, TWO_BEFORE, AFTER, TWO_AFTER, KIN = 0.9, 0.65, 0.65, 0.45, 0.5
FAR = 0.1  # of the best similarity, and then it counts for nothing
FULL_WORDS = 30
A_MONTH = timedelta(days=31)


def _scaled(scores: Scores) -> Scores:
    return scores / (scores.max() or 1)


def _at(values: NDArray[np.generic], places: Places) -> Scores:
    """A place of -1 is nobody's."""
    return np.where(places >= 0, values[..., places], 0)


class Signals:
    def __init__(
        self,
        items: Sequence[Gathered],
        query: Query,
        strengths: Scores,
        rarities: Scores,
        links: Links,
        space: VectorSpace | None,
    ) -> None:
        self.items, self.query, self._links = items, query, links
        self.strengths, self.rarities = strengths, rarities
        self._places: dict[UUID | None, int] = {item.id: at for at, item in enumerate(items)}
        self.is_message = np.array([item.type == ItemType.MESSAGE for item in items])
        self.is_topic = np.array([not word.is_name for word in query.words], bool)
        self.asks = np.array([item.asks for item in items]) & self.is_message
        cosines = np.array([item.cosine for item in items], float)
        self.similarity = space.similarity(cosines) if space else cosines  # NaN with no vector
        self._english_only = space is not None and space.english_only

        self.before = np.array([self._place(item.previous_id) for item in items])
        self.after = np.full(len(items), -1)
        self.after[self.before[self.before >= 0]] = np.flatnonzero(self.before >= 0)
        self.source = np.array([max(map(self._place, i.source_ids), default=-1) for i in items])

    def _place(self, item_id: UUID | None) -> int:
        return self._places.get(item_id, -1)

    def has_any(self, words: Sequence[bool]) -> Flags:
        return np.asarray(self.strengths[np.array(words, bool)].any(axis=0))

    @cached_property
    def trusted_similarity(self) -> Scores:
        """An embedder puts all the texts that it cannot read near each other."""
        if not self._english_only:
            return self.similarity
        readable = [self.query.is_english and item.is_english for item in self.items]
        return np.where(readable, self.similarity, np.nan)

    @cached_property
    def has_code(self) -> Flags:
        return self.has_any([word.is_code for word in self.query.words])

    @cached_property
    def has_other_code(self) -> Flags:
        """It has INV-2042, where the query has INV-2041."""
        return self.has_any([word.is_family for word in self.query.words]) & ~self.has_code

    @cached_property
    def own_words(self) -> Scores:
        return _scaled(self.rarities @ self.strengths)

    @cached_property
    def words(self) -> Scores:
        """Each word counts where it is strongest, so a question and its answer add up."""
        best = self.strengths.copy()
        topical = self.strengths * self.is_topic[:, None]
        before, after = _at(topical, self.before), _at(topical, self.after)
        for weight, nearby in (
            (BEFORE, before),
            (TWO_BEFORE, _at(before, self.before)),
            (AFTER, after),
            (TWO_AFTER, _at(after, self.after)),
        ):
            np.maximum(best, weight * nearby, out=best)
        np.maximum(best, KIN * _at(best, self.source), out=best)
        return _scaled(self.rarities @ best)

    @cached_property
    def meaning(self) -> Scores:
        """An item whose vector is still to come is not marked down."""
        known = np.nan_to_num(self.similarity)
        near = _scaled(np.maximum(known - FAR * known.max(), 0))
        return np.where(np.isnan(self.similarity), self.own_words, near)

    @cached_property
    def kin(self) -> Scores:
        """How much nearer than a source the statements from it are, or the reverse."""
        nearest, cited = _at(self.meaning, self.source), self.source >= 0
        np.maximum.at(nearest, self.source[cited], self.meaning[cited])
        return np.maximum(nearest - self.meaning, 0)

    @cached_property
    def answers(self) -> Scores:
        return _at(self.meaning * self.asks, self.before)

    @cached_property
    def conversation(self) -> Scores:
        """The best match in its session. An item with none stands for itself."""
        own = (self.own_words + self.meaning) / 2
        best: dict[UUID, float] = {}
        for item, score in zip(self.items, own.tolist(), strict=True):
            key = item.session_id or item.id
            best[key] = max(best.get(key, 0), score)
        shared = np.array([best[item.session_id or item.id] for item in self.items])
        return np.asarray(np.maximum(shared, _at(shared, self.source)))

    @cached_property
    def linked(self) -> Scores:
        """It has some of the query's words, and a name from an item that has others."""
        linked = np.zeros(len(self.items))
        for nominee, origin_ids in self._links.items():
            at = self._place(nominee.id)
            for origin in map(self._place, origin_ids):
                adds = self.strengths[:, at] * (self.strengths[:, origin] == 0)
                if at >= 0 and origin >= 0 and adds.any():
                    linked[at] = max(linked[at], self.own_words[origin])
        return linked

    @cached_property
    def person(self) -> Scores:
        """The first one named is mostly whom the query is about. A chunk can only mention them."""
        people, everybody = self.query.people, self.query.peer_ids
        if not people:
            return np.zeros(len(self.items))
        own = [(i.peer_id in everybody) / 2 + (i.peer_id in people[0]) / 2 for i in self.items]
        mentions = self.strengths[~self.is_topic].any(axis=0)
        return np.asarray(np.maximum(own, mentions * np.where(self.is_message, 0, 0.9)))

    @cached_property
    def period(self) -> Scores:
        if not self.query.periods:
            return np.zeros(len(self.items))
        return np.array([self._timeliness(item) for item in self.items])

    def _timeliness(self, item: Gathered) -> float:
        best = 0.0
        for start, end in self.query.periods:
            told = (start <= item.said_at < end) + (start <= item.said_at < end + TOLD_WITHIN)
            low, high = item.about_from, item.about_until
            names_it = low and high and low < end and start < high
            is_precise = low and high and high - low <= max(end - start, A_MONTH)
            best = max(best, 0.35 * told + 0.6 * bool(names_it and is_precise))
        return min(best, 1)

    @cached_property
    def dated(self) -> Scores:
        return np.array([self.query.asks_when and bool(i.about_from) for i in self.items], float)

    @cached_property
    def substance(self) -> Scores:
        """A long text tells more than a short one."""
        lengths = np.minimum([item.words for item in self.items], FULL_WORDS)
        return np.asarray(np.log1p(lengths) / np.log1p(FULL_WORDS))

    @cached_property
    def specific(self) -> Scores:
        return np.array([item.has_names for item in self.items], float)

    @cached_property
    def tells(self) -> Scores:
        return np.where(self.asks, 0.0, 1.0)
