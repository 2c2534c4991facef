"""BM25 scoring in NumPy."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.items import ItemRef
from memhouse_projection.search.candidate_mix import CandidateMix, groups_of
from memhouse_projection.search.posting_lists import MAX_PASSAGES, PassageKeys, Positions, Postings
from memhouse_projection.search.query_words import QueryWord
from memhouse_store.ids import as_uuid

K1, B = 1.2, 0.5
NAME_WEIGHT = 0.3  # a person's name counts less here, because ranking has a signal for people

Scores = NDArray[np.float64]


class _ScoredList(NamedTuple):
    """The passages that have a term or a word."""

    passages: Positions
    scores: Scores  # BM25's saturated term frequency, from 0 to 1

    def dense(self, size: int) -> Scores:
        return np.asarray(np.bincount(self.passages, self.scores, size), np.float64)


_NO_PASSAGES = _ScoredList(np.empty(0, np.intp), np.empty(0))


def _lists_by_term(
    terms: Sequence[str], postings: Postings, mean_length: float
) -> dict[str, _ScoredList]:
    frequency = postings.frequencies
    scores = frequency / (frequency + K1 * (1 - B + B * postings.lengths / mean_length))
    order = postings.terms.astype(np.uint16).argsort(kind="stable")  # which is a radix sort
    passages, scores = postings.passages.take(order), scores.take(order)
    ends = np.bincount(postings.terms, minlength=len(terms)).cumsum().tolist()
    return {
        term: _ScoredList(passages[start:end], scores[start:end])
        for term, (start, end) in zip(terms, pairwise([0, *ends]), strict=True)
        if start < end
    }


def _list_of(
    word: QueryWord, lists: Mapping[str, _ScoredList], size: int
) -> tuple[_ScoredList, int]:
    """A word's passages, each scored by its best spelling, and the word's document frequency.

    That is its commonest spelling's. A spelling is as rare as its rarest term.
    """
    spellings = [[lists[t] for t in each] for each in word.spellings if lists.keys() >= set(each)]
    frequency = max((min(len(t.passages) for t in each) for each in spellings), default=0)
    if sum(map(len, spellings)) <= 1:
        return spellings[0][0] if spellings else _NO_PASSAGES, frequency
    of_spellings = (reduce(np.minimum, (t.dense(size) for t in each)) for each in spellings)
    scores = reduce(np.maximum, of_spellings)
    passages = np.flatnonzero(scores)
    return _ScoredList(passages, scores[passages]), frequency


class Bm25Scorer:
    """Scores passages against the words of one query. `postings` are those of `terms`."""

    def __init__(
        self,
        words: Sequence[QueryWord],
        terms: Sequence[str],
        postings: Postings,
        item_count: int,
        mean_length: float,
    ) -> None:
        self._keys, self._ids, self._types = postings.keys, postings.ids, postings.types
        by_term, size = _lists_by_term(terms, postings, mean_length), len(postings.keys)
        of_words = [_list_of(word, by_term, size) for word in words]
        frequencies = np.array([frequency for _, frequency in of_words])
        idf = np.log1p((np.maximum(item_count - frequencies, 0) + 0.5) / (frequencies + 0.5))
        weights = [NAME_WEIGHT if word.is_name else not word.is_pattern for word in words]
        self.idf: Scores = idf * np.array(weights, float)  # one for each word
        # A sparse matrix, with a row for each word and a column for each passage.
        lists = [each for each, _ in of_words]
        self._rows = np.arange(len(lists)).repeat([len(each.passages) for each in lists])
        self._columns, self._values = map(np.concatenate, zip(_NO_PASSAGES, *lists, strict=True))
        self._scores = _ScoredList(self._columns, self._values * self.idf.take(self._rows)).dense(
            size
        )

    def word_scores(self, keys: PassageKeys) -> Scores:
        """A matrix from 0 to 1, with a row for each word and a column for each passage."""
        starts, ends = self._keys.searchsorted([keys, keys + 1])
        columns = np.where(ends > starts, starts, len(self._keys))
        slots = np.full(len(self._keys) + 1, -1)
        slots[columns] = np.arange(len(keys))
        slot_of = slots.take(self._columns)
        wanted = (slot_of >= 0).nonzero()[0]
        scores = np.zeros((len(self.idf), len(keys)))
        scores[self._rows[wanted], slot_of[wanted]] = self._values[wanted]
        return scores.take(slots[columns], axis=1)

    def top(self, limit: int, mix: CandidateMix) -> list[ItemRef]:
        """The items with the best passages."""
        scores, groups, count = self._scores, groups_of(self._types), limit * 2
        is_contender = scores > 0
        for group, size in enumerate(np.bincount(groups).tolist()):
            if size > count:  # sorting them all is slower
                is_member = groups == group
                (of_members := scores[is_member]).partition(-count)
                is_contender &= ~is_member | (scores >= of_members[-count])
        contenders = is_contender.nonzero()[0]
        best_first = contenders[(-scores[contenders]).argsort(kind="stable")]
        mixed = best_first[mix.order(groups[best_first])[:count]]
        chosen = dict(zip(self._ids[mixed].tolist(), self._types[mixed].tolist(), strict=True))
        return [ItemRef(as_uuid(item_id), kind) for item_id, kind in [*chosen.items()][:limit]]

    def best_passages(self, item_keys: PassageKeys) -> PassageKeys:
        """The key of each item's best passage, or of its first if none matches."""
        keys, scores = self._keys, self._scores
        starts, ends = keys.searchsorted([item_keys, item_keys + MAX_PASSAGES])
        best = item_keys.copy()
        matches = ends - starts
        best[matches > 0] = keys[starts[matches > 0]]
        for at in (matches > 1).nonzero()[0].tolist():
            best[at] = keys[starts[at] + scores[starts[at] : ends[at]].argmax()]
        return best
