"""Tells the team's work from private matters, by logistic regression on a statement's embedding.

`benchmarks/sensitivity_fit.py` writes the weights. Run it after any change to the features or to
name masking.
"""

import json
from pathlib import Path

import numpy as np

from memhouse_extraction.local.name_masking import PLACEHOLDER
from memhouse_models.local_embedder import LocalEmbedder, Vector
from memhouse_models.vector_space import unit

WEIGHTS_FILE = Path(__file__).with_name("sensitivity_weights.json")


def features(masked: str, embedder: LocalEmbedder) -> Vector:
    """Statements that open with a name have weights of their own.

    A word such as "late" is routine of a delivery, and a complaint of a person.
    """
    (embedding,) = embedder.embed([masked])
    with_bias = np.append(unit(embedding), np.float32(1))
    named = masked.startswith(PLACEHOLDER)
    return np.concatenate([with_bias * named, with_bias * (not named)])


class SensitivityClassifier:
    """Applies the fitted weights to a statement."""

    def __init__(self, embedder: LocalEmbedder) -> None:
        fitted = json.loads(WEIGHTS_FILE.read_text())
        self._embedder = embedder
        self._weights = np.array(fitted["weights"])
        self._threshold: float = fitted["threshold"]  # in log-odds

    def is_team_work(self, masked: str) -> bool:
        """`masked` is a statement that has been through `mask_names`."""
        return float(features(masked, self._embedder) @ self._weights) > self._threshold
