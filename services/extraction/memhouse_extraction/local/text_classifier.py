"""Applies a logistic regression that was fitted on short texts' words and embeddings."""

import json
from pathlib import Path
from uuid import UUID

import numpy as np
from cachetools import LRUCache

from memhouse_extraction.local.standing_classifier import embedding, wording_features
from memhouse_extraction.regression import feature_value
from memhouse_models.local_embedder import LocalEmbedder

CACHED_TEXTS = 2000


class TextClassifier:
    """`benchmarks/text_classifier_fit.py` writes its weights."""

    def __init__(self, weights_file: Path, embedder: LocalEmbedder) -> None:
        fitted = json.loads(weights_file.read_text())
        self._embedder, self._wording = embedder, fitted["wording"]
        self._embedding = np.array(fitted["embedding"])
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
        known = [self._wording[word] for word in sorted(words) if word in self._wording]
        meaning = embedding(text, self._embedder) @ self._embedding
        return list(feature_value(words) * np.sum(known, axis=0) + meaning)
