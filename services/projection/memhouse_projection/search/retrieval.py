"""Collects each index's nominees, has them admitted, and ranks them."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from memhouse_projection.items import sample_key_of
from memhouse_projection.search.date_candidates import occasions
from memhouse_projection.search.entity_candidates import Links, links_from
from memhouse_projection.search.keyword_candidates import Matches, find_matches
from memhouse_projection.search.load_candidates import Gathered, gather
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.query import Query
from memhouse_projection.search.ranking import Ranking, ranked
from memhouse_projection.search.ranking_signals import Signals
from memhouse_projection.search.search_view import Nominee, View
from memhouse_projection.search.vector_candidates import Meaning, nearest
from memhouse_store.unit_of_work import UnitOfWork

SPARE_SEEDS = 14  # besides two for each candidate, as a statement may come with its source
WIDENING = 8
MOST_DEPTH = 20_000


def _seeds(limit: int) -> int:
    return SPARE_SEEDS + 2 * limit


@dataclass(frozen=True)
class Retrieval:
    view: View
    query: Query
    limit: int
    matches: Matches
    nominees: list[list[Nominee]]  # by words, and by occasion
    links: Links

    @classmethod
    async def by_words(cls, uow: UnitOfWork, view: View, query: Query, limit: int) -> "Retrieval":
        matches = await find_matches(uow, view, query.words)
        nominees = await _nominate(uow, view, query, matches, _seeds(limit))
        return cls(view, query, limit, matches, nominees, await links_from(uow, view, nominees[0]))

    async def best(
        self, uow: UnitOfWork, meaning: Meaning | None, sketches: QuantizedIndex
    ) -> Ranking:
        if not (items := await self._gather(uow, meaning, sketches)):
            return []
        draws = [sample_key_of(item.id) for item in items]
        await self.matches.complete(uow, self.view, draws)
        strengths, space = (
            self.matches.strengths(np.array(draws)),
            meaning.space if meaning else None,
        )
        signals = Signals(items, self.query, strengths, self.matches.rarities, self.links, space)
        return ranked(signals)[: self.limit]

    async def _gather(
        self, uow: UnitOfWork, meaning: Meaning | None, sketches: QuantizedIndex
    ) -> list[Gathered]:
        """Nominees that the reader may not see take no places: the indexes are asked for more."""
        view, lists = self.view, self.nominees
        seeds = depth = _seeds(self.limit)
        while True:
            if meaning:
                lists = [*lists, await nearest(uow, view, meaning, sketches, depth)]
            in_turn = list(dict.fromkeys(filter(None, chain(*zip_longest(*lists, self.links)))))
            items = await gather(uow, view, in_turn, meaning, seeds)
            admitted = sum(item.is_seed for item in items)
            exhausted = all(len(each) < depth for each in lists) or depth * WIDENING > MOST_DEPTH
            if admitted == seeds or exhausted:
                return items
            depth *= WIDENING
            lists = await _nominate(uow, view, self.query, self.matches, depth)


async def _nominate(
    uow: UnitOfWork, view: View, query: Query, matches: Matches, depth: int
) -> list[list[Nominee]]:
    best = matches.best(depth * WIDENING if query.periods else depth)
    return [best[:depth], await occasions(uow, view, query, best, depth)]
