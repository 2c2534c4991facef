"""Applies a logistic regression that was fitted on short texts' words and embeddings."""

import json
from pathlib import Path
from uuid import UUID

import numpy as np
from cachetools import LRUCache

from memhouse_extraction.local.standing_classifier import embedding, weighted_sum, wording_features
from memhouse_models.local_embedder import LocalEmbedder

CACHED_TEXTS = 2000
# With a screen, a text is embedded only if its wording alone gives some class these log-odds.
SCREEN_THRESHOLD = -3.5


class TextClassifier:
    """`benchmarks/text_classifier_fit.py` writes its weights."""

    def __init__(self, weights_file: Path, embedder: LocalEmbedder) -> None:
        fitted = json.loads(weights_file.read_text())
        self._embedder, self._wording = embedder, fitted["wording"]
        self._embedding = np.array(fitted["embedding"])
        self._screen = fitted.get("screen")
        # By source and hash, so that it holds no text, and serves no other message or document.
        self._scores: LRUCache[tuple[UUID, int], list[float]] = LRUCache(CACHED_TEXTS)

    def log_odds_in(self, source_id: UUID, text: str) -> list[float]:
        """Like `log_odds`, but a text of one message or document is scored only once."""
        if (key := (source_id, hash(text))) not in self._scores:
            self._scores[key] = self.log_odds(text)
        return self._scores[key]

    def log_odds(self, text: str) -> list[float]:
        """Of each class but the last, against the last."""
        words = wording_features(text)
        if self._screen:
            screened = weighted_sum(self._screen["wording"], words) + self._screen["bias"]
            if screened.max() < SCREEN_THRESHOLD:
                return list(screened)
        meaning = embedding(text, self._embedder) @ self._embedding
        return list(weighted_sum(self._wording, words) + meaning)
