"""Ranks items by a weighted sum of their signals, and demotes those that repeat a better one."""

from collections.abc import Sequence
from uuid import UUID

import numpy as np

from memhouse_projection.search.bm25 import Scores
from memhouse_projection.search.load_candidates import LoadedItem
from memhouse_projection.search.ranking_signals import Mask, RankingSignals
from memhouse_projection.search.relevance import relevant_items

OTHER_IDENTIFIER_FACTOR = 0.6
DUPLICATE_FACTOR = 0.5
WEAK_MATCH_RATIO = 0.35  # a duplicate stays above any item whose match is under this share of its

Ranking = list[tuple[LoadedItem, float]]  # each item with its score, best first


def rank(signals: RankingSignals) -> Ranking:
    scores, items, relevant = _weighted_sum(signals), signals.items, relevant_items(signals)
    _prefer_statements(signals, scores, relevant)
    _demote_duplicates(signals, scores, relevant)
    rounded = scores.round(6).tolist()
    return [(items[at], rounded[at]) for at in _best_first(items, scores, relevant)]


def _weighted_sum(signals: RankingSignals) -> Scores:
    query = signals.query
    weighted = [
        (3.2, signals.bm25_with_context),
        (0.4, signals.bm25),
        (2.0, signals.semantic),
        (1.2, signals.provenance_gain),
        (1.1, signals.answers_question),
        (2.4, signals.session_match),
        (1.0, signals.entity_link),
        (2.0, signals.length),
        (0.7, signals.has_names),
        (0.6, signals.is_not_question),
        (2.5 * bool(query.people), signals.person_match),
        (4.0 * bool(query.periods), signals.period_match),
        (2.4 * query.asks_when, signals.answers_when),
    ]
    weights = np.array([weight for weight, _ in weighted])
    scores = weights @ np.array([signal for _, signal in weighted]) / weights.sum()
    return np.asarray(scores * np.where(signals.has_other_identifier, OTHER_IDENTIFIER_FACTOR, 1))


def _prefer_statements(signals: RankingSignals, scores: Scores, relevant: Mask) -> None:
    """Swap a statement's score with its source's, if it matches the query at least as well."""
    has_word, source = (signals.word_scores > 0)[signals.is_topic_word], signals.source
    has_same_words = (has_word | ~has_word[:, source]).all(axis=0)
    matches_as_well = has_same_words & (signals.semantic >= signals.semantic[source])
    for at in np.flatnonzero(relevant & (source >= 0) & matches_as_well):
        if scores[at] < scores[source[at]]:
            scores[[at, source[at]]] = scores[[source[at], at]]


def _demote_duplicates(signals: RankingSignals, scores: Scores, relevant: Mask) -> None:
    """A statement and its source say the same, so the lower of the two loses part of its score."""
    shown: set[UUID] = set()
    cited: set[UUID | None] = set()
    duplicates = np.zeros_like(relevant)
    for at in _best_first(signals.items, scores, relevant):
        item = signals.items[at]
        if item.id in cited or (item.source_ids and shown.issuperset(item.source_ids)):
            duplicates[at] = True
        else:
            shown.add(item.id)
            cited.update(item.source_ids)
    match = (signals.bm25_with_context + signals.semantic) * ~signals.has_other_identifier
    is_far_weaker = relevant & ~duplicates & (match < WEAK_MATCH_RATIO * match[duplicates, None])
    floors = (scores * is_far_weaker).max(axis=1) + 1e-5
    scores[duplicates] = floors.clip(scores[duplicates] * DUPLICATE_FACTOR, scores[duplicates])


def _best_first(items: Sequence[LoadedItem], scores: Scores, relevant: Mask) -> list[int]:
    """The positions of the relevant items. The newer item wins a tie."""
    rounded, positions = scores.round(6).tolist(), np.flatnonzero(relevant).tolist()
    return sorted(
        positions, key=lambda at: (rounded[at], items[at].said_at, items[at].id), reverse=True
    )
