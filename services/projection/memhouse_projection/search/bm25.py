"""BM25 scoring in NumPy, over posting lists that were read as packed bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.items import ItemRef
from memhouse_projection.search.candidate_mix import CandidateMix, groups_of
from memhouse_projection.search.query_words import QueryWord
from memhouse_store.ids import as_uuid

K1, B = 1.2, 0.5
MAX_PASSAGES = 4096  # of one item
NAME_WEIGHT = 0.3  # a person's name counts less here, because ranking has a signal for people

Scores = NDArray[np.float64]
SampleKeys = NDArray[np.int64]  # for each passage, its item's `sample_key_of` plus its position

# `item` is the item's id followed by its type.
POSTING = np.dtype([("key", ">i8"), ("item", "V18"), ("frequency", ">i4"), ("length", ">i4")])


@dataclass(frozen=True, slots=True)
class PostingList:
    """The passages that have one term, in the order of their sample keys."""

    keys: SampleKeys
    term_scores: Scores  # BM25's saturated term frequency, from 0 to 1
    items: NDArray[np.void]
    document_frequency: float  # an estimate, if the list is a sample

    @classmethod
    def unpack(cls, packed: bytes, mean_length: float, unread: float) -> "PostingList":
        postings = np.frombuffer(packed, POSTING)
        keys, first = np.unique(postings["key"].astype(np.int64), return_index=True)
        frequency, length = postings["frequency"][first], postings["length"][first]
        scores = frequency / (frequency + K1 * (1 - B + B * length / mean_length))
        return cls(keys, scores, postings["item"][first], len(keys) + unread)

    def scores_of(self, keys: SampleKeys) -> Scores:
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.term_scores[at], 0)


class Bm25Scorer:
    """Scores passages against the words of one query.

    `packed` has each term's postings. For a term of which that is only a sample, `unread` estimates
    how many more there are.
    """

    def __init__(
        self,
        words: Sequence[QueryWord],
        item_count: int,
        mean_length: float,
        packed: Mapping[str, bytes],
        unread: Mapping[str, float],
    ) -> None:
        self._mean_length, self._packed = mean_length, packed
        self.sampled_terms = list(unread)
        self._lists = {
            term: PostingList.unpack(postings, mean_length, unread.get(term, 0))
            for term, postings in packed.items()
        }
        self._spellings = [
            [spelling for spelling in word.spellings if packed.keys() >= set(spelling)]
            for word in words
        ]
        frequencies = np.array([self._document_frequency(each) for each in self._spellings])
        idf = np.log1p((np.maximum(item_count - frequencies, 0) + 0.5) / (frequencies + 0.5))
        weights = [NAME_WEIGHT if word.is_name else not word.is_pattern for word in words]
        self.idf: Scores = idf * np.array(weights, float)  # one for each word

    def _document_frequency(self, spellings: Sequence[tuple[str, ...]]) -> float:
        """That of the word's commonest spelling. A spelling is as rare as its rarest term."""
        return max(
            (min(self._lists[term].document_frequency for term in each) for each in spellings),
            default=0,
        )

    def word_scores(self, keys: SampleKeys) -> Scores:
        """A matrix from 0 to 1, with a row for each word and a column for each passage."""
        scores = np.zeros((len(self._spellings), len(keys)))
        for row, spellings in zip(scores, self._spellings, strict=True):
            for spelling in spellings:
                of_terms = (self._lists[term].scores_of(keys) for term in spelling)
                np.maximum(row, reduce(np.minimum, of_terms), out=row)
        return scores

    @cached_property
    def _matches(self) -> tuple[SampleKeys, Scores, NDArray[np.void]]:
        """Every passage that has any term, in the order of the keys: its key, score and item."""
        if not (lists := self._lists.values()):
            return np.empty(0, np.int64), np.empty(0), np.empty(0, POSTING["item"])
        keys, first = np.unique(np.concatenate([each.keys for each in lists]), return_index=True)
        items = np.concatenate([each.items for each in lists])[first]
        return keys, self.idf @ self.word_scores(keys), items

    def top(self, limit: int, mix: CandidateMix) -> list[ItemRef]:
        """The items with the best passages."""
        _, scores, items = self._matches
        best_first = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        types = items.view(np.uint8)[items.itemsize - 1 :: items.itemsize]
        mixed = best_first[mix.order(groups_of(types[best_first]))][: limit * 2]
        chosen = list(dict.fromkeys(items[mixed].tolist()))[:limit]
        return [ItemRef(as_uuid(each[:16]), each[-1]) for each in chosen]

    def best_passages(self, item_keys: SampleKeys) -> SampleKeys:
        """The key of each item's best passage, or of its first if none matches."""
        keys, scores, _ = self._matches
        starts, ends = keys.searchsorted([item_keys, item_keys + MAX_PASSAGES])
        best = item_keys.copy()
        best[ends > starts] = keys[starts[ends > starts]]
        for at in np.flatnonzero(ends > starts + 1):
            best[at] = keys[starts[at] + scores[starts[at] : ends[at]].argmax()]
        return best

    def add_postings(self, packed: Mapping[str, bytes]) -> None:
        """Add postings that the samples left out. The IDF stays as it was estimated."""
        for term, postings in packed.items():
            both = self._packed[term] + postings
            self._lists[term] = PostingList.unpack(both, self._mean_length, 0)
