"""Ranks items by a weighted sum of their signals, and then adjusts the order as a whole."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memhouse_projection.search.bm25 import Scores
from memhouse_projection.search.ranking_signals import Mask, RankingSignals
from memhouse_projection.search.relevance import relevant_items

# By the name of a property of `RankingSignals`. `python -m benchmarks.fit_ranking` prints these.
WEIGHTS = {
    "bm25_with_context": 4.0,
    "semantic": 3.5,
    "provenance_gain": 1.2,
    "answers_question": 1.0,
    "session_match": 2.5,
    "exchange_match": 1.5,
    "speaker_match": 2.3,
    "applies_to_request": 2.5,
    "entity_link": 1.0,
    "length": 2.0,
    "about_self": 0.7,
    "has_names": 0.4,
    "person_match": 2.5,
    "period_match": 5.0,
    "answers_when": 1.5,
    "answers_amount": 1.2,
}
TOTAL_WEIGHT = sum(WEIGHTS.values())
# What an item loses for each better result from its session, in the units of the weights.
SESSION_PENALTY = 0.3
OVERVIEW_SESSION_PENALTY = 0.7
MAX_PENALISED_RESULTS = 4

OTHER_IDENTIFIER_FACTOR = 0.6
DUPLICATE_FACTOR = 0.5
WEAK_MATCH_RATIO = 0.35  # a duplicate stays above any item whose match is under this share of its
SAME_THING_RATIO = 0.75  # two items give a value for one thing if both match about equally well
MAX_VALUES = 10  # such items are looked for among this many of the best

Order = list[int]  # positions of items


class Ranked(NamedTuple):
    """An item's place in the results."""

    position: int  # in `RankingSignals.items`
    score: float  # from 0 to 1
    is_duplicate: bool  # its source, or a statement from it, ranks higher


def rank(signals: RankingSignals, only_ids: Collection[UUID] | None) -> list[Ranked]:
    """The relevant items, best first."""
    scores, relevant = _weighted_sum(signals), relevant_items(signals)
    if only_ids is not None:  # the neighbours of a match were loaded too
        allowed = set(only_ids)
        relevant &= np.array([item.id in allowed for item in signals.items])
    _prefer_statements(signals, scores, relevant)
    duplicates = _find_duplicates(signals, _best_first(signals, scores, relevant))
    _spread_over_sessions(signals, scores, _best_first(signals, scores, relevant & ~duplicates))
    _demote_duplicates(signals, scores, relevant, duplicates)
    order = _best_first(signals, scores, relevant)
    descending = scores[order].round(6).tolist()
    order = _latest_value_first(signals, order, duplicates)
    return list(map(Ranked, order, descending, duplicates[order].tolist()))


def _weighted_sum(signals: RankingSignals) -> Scores:
    values = np.array([getattr(signals, name) for name in WEIGHTS])
    scores = np.array(list(WEIGHTS.values())) @ values / TOTAL_WEIGHT
    return np.asarray(scores * np.where(signals.has_other_identifier, OTHER_IDENTIFIER_FACTOR, 1))


def _prefer_statements(signals: RankingSignals, scores: Scores, relevant: Mask) -> None:
    """Swap a statement's score with its source's, if it matches the query at least as well."""
    has_word, source = (signals.word_scores > 0)[signals.is_topic_word], signals.source
    has_same_words = (has_word | ~has_word[:, source]).all(axis=0)
    matches_as_well = has_same_words & (signals.semantic >= signals.semantic[source])
    for at in np.flatnonzero(relevant & (source >= 0) & matches_as_well):
        if scores[at] < scores[source[at]]:
            scores[[at, source[at]]] = scores[[source[at], at]]


def _find_duplicates(signals: RankingSignals, order: Order) -> Mask:
    """A statement and its source say the same, so the lower of the two is a duplicate."""
    shown: set[UUID] = set()
    cited: set[UUID | None] = set()
    duplicates = np.zeros(len(signals.items), bool)
    for at in order:
        item = signals.items[at]
        if item.id in cited or (item.source_ids and shown.issuperset(item.source_ids)):
            duplicates[at] = True
        else:
            shown.add(item.id)
            cited.update(item.source_ids)
    return duplicates


def _spread_over_sessions(signals: RankingSignals, scores: Scores, order: Order) -> None:
    """An answer often lies in several sessions, and one session's turns all match alike."""
    penalty = OVERVIEW_SESSION_PENALTY if signals.query.intent.wants_overview else SESSION_PENALTY
    counts: Counter[int] = Counter()
    better = []
    for session in signals.sessions[order].tolist():
        better.append(min(counts[session], MAX_PENALISED_RESULTS))
        counts[session] += 1
    scores[order] = (scores[order] - np.array(better) * penalty / TOTAL_WEIGHT).clip(0)


def _demote_duplicates(
    signals: RankingSignals, scores: Scores, relevant: Mask, duplicates: Mask
) -> None:
    match = (signals.bm25_with_context + signals.semantic) * ~signals.has_other_identifier
    is_far_weaker = relevant & ~duplicates & (match < WEAK_MATCH_RATIO * match[duplicates, None])
    floors = (scores * is_far_weaker).max(axis=1) + 1e-5
    scores[duplicates] = floors.clip(scores[duplicates] * DUPLICATE_FACTOR, scores[duplicates])


def _latest_value_first(signals: RankingSignals, order: Order, duplicates: Mask) -> Order:
    """Among one person's best matches for a question about the present, put the latest first."""
    intent, items = signals.query.intent, signals.items
    if intent.is_about_past or intent.wants_overview or signals.query.periods or not order:
        return order
    match = signals.own_match
    best = order[0]
    places = [
        place
        for place, at in enumerate(order[:MAX_VALUES])
        if not duplicates[at]
        and match[at] >= SAME_THING_RATIO * match[best]
        and (items[at].peer_id, signals.is_reply[at])
        == (items[best].peer_id, signals.is_reply[best])
        and signals.answers_amount[at] >= signals.answers_amount[best]
    ]
    latest_first = sorted(
        (order[p] for p in places), key=lambda at: items[at].said_at, reverse=True
    )
    moved = dict(zip(places, latest_first, strict=True))
    return [moved.get(place, at) for place, at in enumerate(order)]


def _best_first(signals: RankingSignals, scores: Scores, relevant: Mask) -> Order:
    """The positions of the relevant items. The newer item wins a tie."""
    items, rounded = signals.items, scores.round(6).tolist()
    return sorted(
        np.flatnonzero(relevant).tolist(),
        key=lambda at: (rounded[at], items[at].said_at, items[at].id),
        reverse=True,
    )
