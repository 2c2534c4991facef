"""Ranks items by a weighted sum of their signals, and then adjusts the order as a whole."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memhouse_projection.search.bm25 import Scores
from memhouse_projection.search.ranking_signals import Mask, RankingSignals
from memhouse_projection.search.relevance import relevant_items

# By the name of a property of `RankingSignals`. `python -m benchmarks.fit_ranking` prints these.
FITTED_WEIGHTS = {
    "bm25_with_context": 3.5,
    "semantic": 2.4,
    "provenance_gain": 2.4,
    "answers_question": 0.9,
    "session_match": 2.5,
    "exchange_match": 0.3,
    "speaker_match": 2.2,
    "applies_to_request": 3.5,
    "length": 0.8,
    "about_self": 0.7,
    "tells_something": 0.5,
    "person_match": 2.8,
    "period_match": 4.1,
    "answers_when": 1.3,
    "answers_amount": 0.6,
}
# The benchmarks have too few questions that lead from one item to another to fit this one.
WEIGHTS = FITTED_WEIGHTS | {"entity_link": 1.5}
TOTAL_WEIGHT = sum(WEIGHTS.values())
# What an item loses, in the weights' units, for each better one of its kind.
REPLY_PENALTY = 0.7
SESSION_PENALTY = 1.5  # only in an overview
MAX_PENALTY = 6

LOOKALIKE_FACTOR = 0.6  # for an item with another identifier, or that only repeats the question
DUPLICATE_FACTOR = 0.5
WEAK_MATCH_RATIO = 0.35  # a duplicate stays above any item whose match is under this share of its
# An item is about the same thing as the best one with this share of its words, or its similarity.
SAME_WORDS_SHARE, SAME_MEANING_SHARE = 0.5, 0.85
MIN_MEANING_SHARE = 0.5  # which it needs even if it has the words
MAX_VALUES = 10  # such items are looked for among this many of the best

Order = list[int]  # positions of items


class Ranked(NamedTuple):
    """The relevant items, best first. Each list has one value for each."""

    positions: Order  # in `RankingSignals.items`
    scores: list[float]  # from 0 to 1
    duplicates: list[bool]  # whether its source, or a statement from it, ranks higher


def rank(signals: RankingSignals, only_ids: Collection[UUID] | None) -> Ranked:
    scores, relevant = _weighted_sum(signals), relevant_items(signals)
    if only_ids is not None:  # the neighbours of a match were loaded too
        allowed = {each.bytes for each in only_ids}
        relevant &= np.array([each in allowed for each in signals.ids])
    if not relevant.any():
        return Ranked([], [], [])
    if signals.sources:
        _prefer_statements(signals, scores, relevant)
    order = _best_first(signals, scores, relevant)
    duplicates = _find_duplicates(signals, order)
    if signals.is_reply.any() or signals.query.intent.wants_overview:
        _penalise_crowding(signals, scores, [at for at in order if not duplicates[at]])
    if duplicates.any():
        _demote_duplicates(signals, scores, relevant, duplicates)
    order = _best_first(signals, scores, relevant)
    descending = scores[order].round(6).tolist()
    order = _latest_value_first(signals, order, duplicates)
    return Ranked(order, descending, duplicates[order].tolist())


def _weighted_sum(signals: RankingSignals) -> Scores:
    values = np.array([getattr(signals, name) for name in WEIGHTS])
    scores = np.array(list(WEIGHTS.values())) @ values / TOTAL_WEIGHT
    is_lookalike = signals.has_other_identifier | signals.repeats_query
    return np.asarray(scores * np.where(is_lookalike, LOOKALIKE_FACTOR, 1))


def _prefer_statements(signals: RankingSignals, scores: Scores, relevant: Mask) -> None:
    """Swap a statement's score with its source's, if it matches the query at least as well."""
    has_word, source = (signals.word_scores > 0)[signals.is_topic_word], signals.source
    has_same_words = (has_word | ~has_word[:, source]).all(axis=0)
    matches_as_well = has_same_words & (signals.semantic >= signals.semantic[source])
    for at in (relevant & (source >= 0) & matches_as_well).nonzero()[0].tolist():
        if scores[at] < scores[source[at]]:
            scores[at], scores[source[at]] = scores[source[at]], scores[at]


def _find_duplicates(signals: RankingSignals, order: Order) -> Mask:
    """A statement and its source say the same, so the lower of the two is a duplicate."""
    shown: set[int] = set()
    cited: set[int] = set()
    duplicates = np.zeros(len(signals.items), bool)
    for at in order:
        sources = signals.sources.get(at, ())
        if at in cited or (sources and shown.issuperset(sources)):
            duplicates[at] = True
        else:
            shown.add(at)
            cited.update(sources)
    return duplicates


def _penalise_crowding(signals: RankingSignals, scores: Scores, order: Order) -> None:
    """Long replies, or one session's turns, all match alike and would fill the results."""
    penalties = np.zeros(len(order))
    if not signals.query.intent.wants_reply:
        is_reply = signals.is_reply[order]
        penalties += REPLY_PENALTY * is_reply * (is_reply.cumsum() - 1)
    if signals.query.intent.wants_overview:
        sessions = signals.sessions[order]
        penalties += SESSION_PENALTY * np.tril(sessions[:, None] == sessions, -1).sum(axis=1)
    scores[order] = (scores[order] - penalties.clip(max=MAX_PENALTY) / TOTAL_WEIGHT).clip(0)


def _demote_duplicates(
    signals: RankingSignals, scores: Scores, relevant: Mask, duplicates: Mask
) -> None:
    match = (signals.bm25_with_context + signals.semantic) * ~signals.has_other_identifier
    is_far_weaker = relevant & ~duplicates & (match < WEAK_MATCH_RATIO * match[duplicates, None])
    floors = (scores * is_far_weaker).max(axis=1) + 1e-5
    scores[duplicates] = floors.clip(scores[duplicates] * DUPLICATE_FACTOR, scores[duplicates])


def _latest_value_first(signals: RankingSignals, order: Order, duplicates: Mask) -> Order:
    """For a question about the present, put the latest of the values for the same thing first."""
    if not (order and signals.query.intent.wants_current_value) or signals.query.periods:
        return order
    is_value = _same_thing_as(signals, order[0]) & ~duplicates
    places = [place for place, at in enumerate(order[:MAX_VALUES]) if is_value[at]]
    said_at = signals.items["said_at"]
    values = sorted((order[p] for p in places), key=lambda at: said_at[at], reverse=True)
    moved = dict(zip(places, values, strict=True))
    return [moved.get(place, at) for place, at in enumerate(order)]


def _same_thing_as(signals: RankingSignals, best: int) -> Mask:
    """The items from the same person that match the query in the same way as the best one."""
    has_word = signals.word_scores > 0
    shared = has_word[signals.is_topic_word & has_word[:, best]]
    same_words = shared.sum(axis=0) >= max(SAME_WORDS_SHARE * len(shared), 1)
    same_meaning = signals.semantic >= SAME_MEANING_SHARE * signals.semantic[best]
    peer_ids, has_number = signals.items["peer_id"], signals.items["has_number"]
    return np.asarray(
        (same_words | same_meaning)
        & (signals.semantic >= MIN_MEANING_SHARE * signals.semantic[best])
        & (peer_ids == peer_ids[best])
        & (has_number >= has_number[best])
        & (signals.is_reply == signals.is_reply[best])
        & (signals.tells_something > 0)
        & (signals.has_identifier >= signals.has_identifier[best])
    )


def _best_first(signals: RankingSignals, scores: Scores, relevant: Mask) -> Order:
    """The positions of the relevant items. The newer item wins a tie."""
    positions = signals.newest_first[relevant[signals.newest_first]]
    order: Order = positions[(-scores[positions].round(6)).argsort(kind="stable")].tolist()
    return order
