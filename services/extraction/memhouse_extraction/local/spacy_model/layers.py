"""The two kinds of dense layer that the model's networks have."""

import numpy as np

from memhouse_extraction.local.spacy_model.files import Floats, Weights

EPSILON = 1e-8  # Thinc adds it to the variance


class Linear:
    """Multiplies rows by a matrix, and adds a bias."""

    def __init__(self, weights: Weights) -> None:
        self._matrix, self._bias = weights["W"].T.copy(), weights["b"]

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self._matrix + self._bias


class NormalisedMaxout:
    """Takes the greatest of several linear maps, called pieces, and then normalises each row."""

    def __init__(self, maxout: Weights, layer_norm: Weights) -> None:
        # The file's axes are (output, piece, input), and these are (piece, input, output).
        self._matrices = maxout["W"].transpose(1, 2, 0).copy()
        self._biases = maxout["b"].T[:, None, :].copy()
        self._gain, self._shift = layer_norm["G"], layer_norm["b"]

    def __call__(self, rows: Floats) -> Floats:
        best = (rows @ self._matrices + self._biases).max(axis=0)
        centred = best - _row_means(best)
        normalised: Floats = centred / np.sqrt(_row_means(centred * centred) + EPSILON)
        return normalised * self._gain + self._shift


def _row_means(rows: Floats) -> Floats:
    """For so few rows, `mean` is slower."""
    means: Floats = rows.sum(axis=1, keepdims=True) / np.float32(rows.shape[1])
    return means
