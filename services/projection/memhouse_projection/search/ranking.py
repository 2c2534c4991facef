"""Weighs the signals, and keeps a fact and its source apart."""

from collections.abc import Sequence
from uuid import UUID

import numpy as np

from memhouse_projection.search.keyword_candidates import Scores
from memhouse_projection.search.load_candidates import Gathered
from memhouse_projection.search.ranking_signals import Flags, Signals
from memhouse_projection.search.relevance import relevant

OTHER_CODE = 0.6
FAR_WEAKER = 0.35  # of a repeat's words and meaning: such an item does not pass it
REPEAT = 0.5  # what is left of a score when the item only repeats a better one

Ranking = list[tuple[Gathered, float]]


def _weighed(signals: Signals) -> Scores:
    query = signals.query
    weighed = [
        (3.2, signals.words),
        (0.4, signals.own_words),
        (2.0, signals.meaning),
        (1.2, signals.kin),
        (1.1, signals.answers),
        (2.4, signals.conversation),
        (1.0, signals.linked),
        (2.0, signals.substance),
        (0.7, signals.specific),
        (0.6, signals.tells),
        (2.5 * bool(query.people), signals.person),
        (4.0 * bool(query.periods), signals.period),
        (2.4 * query.asks_when, signals.dated),
    ]
    weights = np.array([weight for weight, _ in weighed])
    scores = weights @ np.array([signal for _, signal in weighed]) / weights.sum()
    return np.asarray(scores * np.where(signals.has_other_code, OTHER_CODE, 1))


def ranked(signals: Signals) -> Ranking:
    scores, items, listed = _weighed(signals), signals.items, relevant(signals)
    _prefer_statements(signals, scores, listed)
    _mark_down_repeats(signals, scores, listed)
    rounded = scores.round(6).tolist()
    return [(items[at], rounded[at]) for at in _best_first(items, scores, listed)]


def _prefer_statements(signals: Signals, scores: Scores, listed: Flags) -> None:
    """A statement takes its source's place if it has all that the source was found by."""
    has = (signals.strengths > 0)[signals.is_topic]
    source = signals.source
    suffices = (has | ~has[:, source]).all(axis=0) & (signals.meaning >= signals.meaning[source])
    for at in np.flatnonzero(listed & (source >= 0) & suffices):
        if scores[at] < scores[source[at]]:
            scores[[at, source[at]]] = scores[[source[at], at]]


def _best_first(items: Sequence[Gathered], scores: Scores, listed: Flags) -> list[int]:
    rounded, places = scores.round(6).tolist(), np.flatnonzero(listed).tolist()
    return sorted(
        places, key=lambda at: (rounded[at], items[at].said_at, items[at].id), reverse=True
    )


def _mark_down_repeats(signals: Signals, scores: Scores, listed: Flags) -> None:
    """Of a statement and its source, the second makes way for a real match that says more."""
    shown: set[UUID] = set()
    cited: set[UUID] = set()
    repeats = np.zeros_like(listed)
    for at in _best_first(signals.items, scores, listed):
        item = signals.items[at]
        if item.id in cited or (item.source_ids and shown.issuperset(item.source_ids)):
            repeats[at] = True
        else:
            shown.add(item.id)
            cited.update(item.source_ids)
    match = (signals.words + signals.meaning) * ~signals.has_other_code
    is_weaker = listed & ~repeats & (match < FAR_WEAKER * match[repeats, None])
    floors = (scores * is_weaker).max(axis=1) + 1e-5
    scores[repeats] = floors.clip(scores[repeats] * REPEAT, scores[repeats])
