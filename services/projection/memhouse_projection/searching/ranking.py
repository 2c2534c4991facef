"""Weighs the signals, leaves out what is unrelated, and keeps a fact and its source apart."""

from itertools import compress
from uuid import UUID

import numpy as np

from memhouse_projection.searching.gathering import Gathered
from memhouse_projection.searching.keywords import Scores
from memhouse_projection.searching.signals import Flags, Signals

# Similarities: one that counts alone, one that bears out a keyword, and one worth a look.
RELATED, PLAUSIBLE, FAINT = 0.3, 0.17, 0.1
MOST_OF_THE_WORDS = 0.55
SOME_OF_THE_PIECES = 0.25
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
    return np.asarray(weights @ np.array([signal for _, signal in weighed]) / weights.sum())


def _relevant(signals: Signals, *, trusts_meaning: bool) -> Flags:
    """One item must show that the query is about something here. Then weaker signs count too."""
    words, similarity = signals.query.words, signals.similarity
    if signals.query.is_open:
        concerns = signals.period if signals.query.periods else signals.person
        return np.asarray((concerns > 0) | signals.strengths.any(axis=0))
    if not trusts_meaning:
        similarity = np.full_like(similarity, np.nan)
    has = (signals.strengths > 0) & signals.is_topic[:, None]
    topical = signals.rarities * signals.is_topic
    coverage = topical @ has / (topical.sum() or 1)
    telling = has[[word.telling for word in words]].any(axis=0) | (coverage >= SOME_OF_THE_PIECES)
    named = (signals.person > 0) | (signals.period > 0)
    convincing: Flags = (
        (coverage >= MOST_OF_THE_WORDS)
        | has[[word.is_code for word in words]].any(axis=0)
        | ((telling | named) & ~(similarity < PLAUSIBLE))
        | (similarity >= RELATED)
    )
    if not convincing.any():
        return convincing
    matches = convincing | telling | (similarity >= np.where(named, FAINT, PLAUSIBLE))
    replies = (signals.before >= 0) & (matches & signals.asks)[signals.before]
    in_context = named & (signals.words > signals.own_words)
    return np.asarray(matches | replies | in_context | (signals.linked > 0))


def ranked(signals: Signals, *, trusts_meaning: bool) -> Ranking:
    scores, items = _weighed(signals), signals.items
    relevant = _relevant(signals, trusts_meaning=trusts_meaning)
    _prefer_statements(signals, scores, relevant)
    scored = list(compress(zip(items, scores.round(6).tolist(), strict=True), relevant))
    return _best_first(_marked_down(_best_first(scored)))


def _prefer_statements(signals: Signals, scores: Scores, relevant: Flags) -> None:
    """A statement takes its source's place if it has all that the source was found by."""
    has = (signals.strengths > 0)[signals.is_topic]
    source = signals.source
    suffices = (has | ~has[:, source]).all(axis=0) & (signals.meaning >= signals.meaning[source])
    for at in np.flatnonzero(relevant & (source >= 0) & suffices):
        if scores[at] < scores[source[at]]:
            scores[[at, source[at]]] = scores[[source[at], at]]


def _best_first(scored: Ranking) -> Ranking:
    return sorted(scored, key=lambda pair: (pair[1], pair[0].said_at, pair[0].id), reverse=True)


def _marked_down(scored: Ranking) -> Ranking:
    """Of a statement and its source, the second makes way for whatever says something new."""
    shown: set[UUID] = set()
    cited: set[UUID] = set()
    result = []
    for item, score in scored:
        if item.id in cited or (item.source_ids and shown.issuperset(item.source_ids)):
            score *= REPEAT
        else:
            shown.add(item.id)
            cited.update(item.source_ids)
        result.append((item, score))
    return result
