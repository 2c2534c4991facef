"""BM25 over a reader's own postings, so that a score betrays no word that is hidden from them."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import text

from memhouse_projection.items import sample_key_of
from memhouse_projection.language.terms import terms_of
from memhouse_projection.search.query_words import Word
from memhouse_projection.search.search_view import BEGUN, WANTED, Nominee, View
from memhouse_projection.search.unindexed_candidates import likely_matches
from memhouse_store.ids import as_uuid
from memhouse_store.legacy import Rows
from memhouse_store.unit_of_work import UnitOfWork

K1, B = 1.2, 0.5
# A commoner term is read as a sample, which nominates items and estimates its rarity.
MOST_POSTINGS = 2000
MOST_OF_A_NAME = 250
MOST_IN_ALL = 16_000
QUICK_CHARS = 10_000  # of unindexed items: so few are read in less time than a thread would cost
NAME_WEIGHT = 0.3  # ranking counts a person apart

Scores = NDArray[np.float64]
Draws = NDArray[np.int64]
POSTING = np.dtype([("draw", ">i8"), ("nominee", "V18"), ("frequency", ">i4"), ("length", ">i4")])
_PACKED = """string_agg(int8send(draw) || uuid_send(item_id) || int2send(type)
                        || int4send(frequency) || int4send(item_length), '')"""
_OF_TERM = f"""SELECT draw, item_id, type, frequency, item_length FROM projection.postings
               WHERE scope_id = s.id AND term = t.term AND {WANTED} AND {BEGUN}"""
SAMPLES = text(f"""
    SELECT term, packed
    FROM unnest(:terms ::text[], :limits ::integer[]) AS t (term, most),
         unnest(:scopes ::uuid[]) AS s (id),
         LATERAL (SELECT {_PACKED} AS packed FROM ({_OF_TERM} ORDER BY draw LIMIT most) p) found
    WHERE packed IS NOT NULL
""")
OF_ITEMS = text(f"""
    SELECT term, packed
    FROM unnest(:terms ::text[]) AS t (term), unnest(:scopes ::uuid[]) AS s (id),
         LATERAL (SELECT {_PACKED} AS packed FROM ({_OF_TERM} AND draw = ANY (:draws)) p) found
    WHERE packed IS NOT NULL
""")


@dataclass(frozen=True, slots=True)
class Holders:
    """The items that have a term, in the order of their draws."""

    draws: Draws
    strengths: Scores
    nominees: NDArray[np.void]
    count: float  # an estimate, if these are only a sample

    @classmethod
    def of(cls, packed: bytes, mean_length: float, unread: float) -> "Holders":
        postings = np.frombuffer(packed, POSTING)
        draws, first = np.unique(postings["draw"].astype(np.int64), return_index=True)
        frequency, length = postings["frequency"][first], postings["length"][first]
        strengths = frequency / (frequency + K1 * (1 - B + B * length / mean_length))
        return cls(draws, strengths, postings["nominee"][first], len(draws) + unread)

    def strengths_of(self, draws: Draws) -> Scores:
        at = np.minimum(self.draws.searchsorted(draws), len(self.draws) - 1)
        return np.where(self.draws[at] == draws, self.strengths[at], 0)


class Matches:
    def __init__(
        self,
        words: Sequence[Word],
        items: int,
        mean_length: float,
        packed: Mapping[str, bytes],
        unread: Mapping[str, float],
    ) -> None:
        self._words, self._mean_length, self._packed = words, mean_length, packed
        self._sampled = list(unread)
        self._holders = {t: Holders.of(p, mean_length, unread.get(t, 0)) for t, p in packed.items()}
        self._spellings = [
            [spelling for spelling in word.spellings if packed.keys() >= set(spelling)]
            for word in words
        ]
        holders = np.array(
            [
                max((min(self._holders[t].count for t in each) for each in spellings), default=0)
                for spellings in self._spellings
            ]
        )
        rarities = np.log1p((np.maximum(items - holders, 0) + 0.5) / (holders + 0.5))
        weights = [NAME_WEIGHT if word.is_name else not word.is_family for word in words]
        self.rarities: Scores = rarities * np.array(weights, float)

    def strengths(self, draws: Draws) -> Scores:
        """How much of each word each of these items has, from 0 to 1."""
        strengths = np.zeros((len(self._words), len(draws)))
        for row, spellings in zip(strengths, self._spellings, strict=True):
            for spelling in spellings:
                each = (self._holders[term].strengths_of(draws) for term in spelling)
                np.maximum(row, reduce(np.minimum, each), out=row)
        return strengths

    def best(self, most: int) -> list[Nominee]:
        if not (holders := self._holders.values()):
            return []
        draws, first = np.unique(np.concatenate([h.draws for h in holders]), return_index=True)
        scores = self.rarities @ self.strengths(draws)
        top = np.argsort(-scores, kind="stable")[:most]
        chosen = np.concatenate([h.nominees for h in holders])[first[top[scores[top] > 0]]]
        return [Nominee(as_uuid(each[:16]), each[-1]) for each in chosen.tolist()]

    async def complete(self, uow: UnitOfWork, view: View, draws: Iterable[int]) -> None:
        """Read what the samples left out about these items."""
        if self._sampled:
            asked = {"terms": self._sampled, "draws": list(draws)}
            more = _joined(await uow.rows(OF_ITEMS, **view.parameters, **asked))
            for term, packed in more.items():
                self._holders[term] = Holders.of(self._packed[term] + packed, self._mean_length, 0)


def _joined(parts: Iterable[Iterable[Any]]) -> dict[str, bytes]:
    """Each part is a term and some of its postings."""
    of_term = defaultdict(list)
    for term, packed in parts:
        of_term[term].append(packed)
    return {term: b"".join(each) for term, each in of_term.items()}


async def find_matches(uow: UnitOfWork, view: View, words: Sequence[Word]) -> Matches:
    fresh = await likely_matches(uow, view, words) if view.lags and words else []
    most = min(MOST_POSTINGS, MOST_IN_ALL // max(len(words), 1))
    of_a_name = most if view.is_small else min(most, MOST_OF_A_NAME)  # a sample costs a second read
    limits = {t: of_a_name if w.is_name else most for w in words for t in w.terms}
    rows = await uow.rows(SAMPLES, **view.parameters, terms=[*limits], limits=[*limits.values()])
    unread: defaultdict[str, float] = defaultdict(float)
    for term, packed in rows:
        if len(packed) == limits[term] * POSTING.itemsize:
            share = (int(np.frombuffer(packed, POSTING)["draw"].max()) + 2**63) / 2**64
            unread[term] += limits[term] / share - limits[term]
    if sum(len(item.text) for item in fresh) <= QUICK_CHARS:
        unindexed, length = _postings(fresh, limits)
    else:
        unindexed, length = await asyncio.to_thread(_postings, fresh, limits)
    items = view.items + (fresh[0].items if fresh else 0)
    mean_length = (view.length + length) / (view.items + len(fresh) or 1) or 1
    return Matches(words, items, mean_length, _joined([*rows, *unindexed]), unread)


def _postings(fresh: Rows, terms: Collection[str]) -> tuple[list[tuple[str, bytes]], int]:
    """Return them with the items' summed length."""
    postings, total = [], 0
    for item in fresh:
        counts, length = terms_of(item.text)
        nominee, total = item.id.bytes + item.type.to_bytes(2), total + length
        postings += [
            (
                term,
                np.array(
                    (sample_key_of(item.id), nominee, counts[term], length), POSTING
                ).tobytes(),
            )
            for term in terms
            if term in counts
        ]
    return postings, total
