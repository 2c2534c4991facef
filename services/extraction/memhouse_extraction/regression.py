"""What the fitted logistic regressions share. `benchmarks/` fits them with the same functions."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Float = TypeVar("Float", np.float32, np.float64)


def feature_value(features: set[str]) -> float:
    """Less in a long text, or many weak signs would add up to a certainty."""
    return 4 / math.sqrt(len(features) or 1)


def softmax(scores: NDArray[Float]) -> NDArray[Float]:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: NDArray[Float] = odds / odds.sum(axis=-1, keepdims=True)
    return chances
