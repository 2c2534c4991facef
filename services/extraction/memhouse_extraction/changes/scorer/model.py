"""Applies the fitted weights: four logistic regressions, and a small network over their results."""

import json
import math
from collections.abc import Mapping, Sequence
from heapq import nlargest
from pathlib import Path
from typing import Any

import numpy as np

from memhouse_extraction.changes.scorer.features import Analysis, Embedded, pair_features
from memhouse_extraction.changes.scorer.wording import Wording
from memhouse_extraction.regression import feature_value, softmax
from memhouse_models.local_embedder import LocalEmbedder, Vector

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


def _total(weights: Mapping[str, float], features: set[str]) -> float:
    return feature_value(features) * sum(weights.get(name, 0) for name in sorted(features))


class ChangeModel:
    """Its methods block, and are thread-safe."""

    def __init__(self, embedder: LocalEmbedder, fitted: Mapping[str, Any] | None = None) -> None:
        fitted = fitted or json.loads(WEIGHTS_FILE.read_text())
        self.slots: list[str] = fitted["slots"]
        self._embedder = embedder
        self._screen: dict[str, float] = fitted["screen"]
        self._change_words: dict[str, float] = fitted["change_words"]
        self._change_embedding = np.array(fitted["change_embedding"])
        self._slot_words = {word: np.array(row) for word, row in fitted["slot_words"].items()}
        self._slot_embedding = np.array(fitted["slot_embedding"])
        self._frames: dict[str, float] = fitted["frames"]
        self._network = [np.array(layer) for layer in fitted.get("network", ())]

    def screen(self, wording: Wording) -> float:
        """The log-odds of a change by its words alone, which spares most texts the embedder."""
        return _total(self._screen, wording.ngrams)

    def analyse(self, wording: Wording) -> Analysis:
        embedded = Embedded.of(self._embedder.embed_tokens(wording.text))
        change = _total(self._change_words, wording.ngrams)
        change += float(embedded.whole @ self._change_embedding)
        slots = self._slot_scores(wording) + embedded.whole @ self._slot_embedding
        return Analysis(wording, embedded, change, softmax(slots))

    def _slot_scores(self, wording: Wording) -> Vector:
        known = sorted(wording.stems & self._slot_words.keys())
        total: Vector = np.sum([self._slot_words[each] for each in known], axis=0)
        return total * feature_value(wording.stems)

    def nearest(self, later: Analysis, earlier: Sequence[Wording], count: int) -> list[int]:
        """Which of them are worth embedding, by their words and their topics."""
        content = {*later.wording.content}

        def nearness(index: int) -> float:
            old = earlier[index]
            shared = len(content.intersection(old.content)) / math.sqrt(len(old.content) or 1)
            return shared + float(np.sqrt(softmax(self._slot_scores(old)) * later.slots).sum())

        return nlargest(count, range(len(earlier)), key=nearness)

    def features(self, earlier: Analysis, later: Analysis) -> Vector:
        frame = _total(self._frames, later.wording.frames(earlier.wording))
        return pair_features(earlier, later, frame)

    def log_odds(self, earlier: Analysis, later: Analysis) -> float:
        """That the later words replace the earlier ones."""
        hidden, output = self._network
        active = np.maximum(np.append(self.features(earlier, later), 1) @ hidden, 0)
        return float(np.append(active, 1) @ output)
