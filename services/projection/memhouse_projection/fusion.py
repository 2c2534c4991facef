"""Joins keyword and vector results by normalised score, which beats joining them by rank."""

from collections.abc import Mapping
from uuid import UUID

UNRELATED = 0.25  # a similarity that counts for nothing
CLOSE = 0.6  # the least similarity that can count in full


def fused(keywords: Mapping[UUID, float], similarities: Mapping[UUID, float]) -> dict[UUID, float]:
    """Return scores between 0 and 1, best first."""
    best_match = max(keywords.values(), default=1)
    nearest = max([CLOSE, *similarities.values()])
    scores = {}
    for item_id in keywords.keys() | similarities.keys():
        by_words = keywords.get(item_id, 0) / best_match
        by_meaning = by_words  # an item whose vector is still to come is not marked down
        if item_id in similarities:
            by_meaning = max(similarities[item_id] - UNRELATED, 0) / (nearest - UNRELATED)
        if score := (by_words + by_meaning) / 2:
            scores[item_id] = score
    return dict(sorted(scores.items(), key=lambda pair: (pair[1], pair[0]), reverse=True))
