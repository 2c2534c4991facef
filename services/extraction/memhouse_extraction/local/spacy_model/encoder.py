"""The model's `tok2vec`: a vector for each word, from its features and its neighbours'."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memhouse_extraction.local.spacy_model.files import Floats, Layer, read_layers
from memhouse_extraction.local.spacy_model.word_features import WordFeatures

FIRST_SEED = 8  # each feature's table has the next one
Ids = NDArray[np.uint64]


def _mix(state: Ids) -> None:
    for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        state ^= state >> 33
        state *= multiplier
    state ^= state >> 33


def _four_hashes(ids: Ids, seeds: Ids) -> NDArray[np.uint32]:
    """The 128-bit MurmurHash3 of each id, in four parts along a new last axis."""
    first = ids * 0x87C37B91114253D5
    first = (first << 31 | first >> 33) * 0x4CF5AD432745937F
    first = (first ^ seeds ^ 8) + (seeds ^ 8)
    halves: Ids = np.stack((first, first + (seeds ^ 8)), axis=-1)
    _mix(halves)
    halves[..., 0] += halves[..., 1]
    halves[..., 1] += halves[..., 0]
    return halves.view(np.uint32)


class _Maxout:
    """Takes the greatest of several linear maps, and then normalises each row."""

    def __init__(self, maxout: Layer, normalisation: Layer) -> None:
        self._width, self._pieces, inputs = maxout.weights["W"].shape
        self._matrix = np.ascontiguousarray(maxout.weights["W"].T).reshape(inputs, -1)
        self._bias = maxout.weights["b"].T.flatten()
        self._scale, self._shift = normalisation.weights["G"], normalisation.weights["b"]
        self._average = np.full((self._width, 1), 1 / self._width, np.float32)

    def __call__(self, rows: Floats) -> Floats:
        pieces = (rows @ self._matrix + self._bias).reshape(-1, self._pieces, self._width)
        best: Floats = pieces.max(axis=1)
        best -= best @ self._average
        best /= np.sqrt((best * best) @ self._average + 1e-8)
        return best * self._scale + self._shift


class Encoder:
    """Hashed embeddings, and then convolutions that each see one word to either side."""

    def __init__(self, model_folder: Path) -> None:
        self._features = WordFeatures(model_folder)
        layers = read_layers(model_folder / "tok2vec")
        tables = [layer.weights["E"] for layer in layers if layer.name == "hashembed"]
        self._embeddings = np.concatenate(tables)
        self._sizes = np.array([[len(table)] for table in tables])
        self._offsets = self._sizes.cumsum(axis=0) - self._sizes
        self._seeds = np.arange(FIRST_SEED, FIRST_SEED + len(tables), dtype=np.uint64)
        rest = layers[len(tables) :]
        self._mixer, *self._convolutions = map(_Maxout, rest[::2], rest[1::2])

    def encode(self, words: Sequence[str], spaces: Sequence[bool]) -> Floats:
        ids = np.array([*map(self._features.of, words, spaces)], np.uint64)
        places = _four_hashes(ids, self._seeds) % self._sizes + self._offsets
        embedded = self._mixer(self._embeddings[places].sum(axis=2).reshape(len(words), -1))
        # Each convolution uses up one row of padding at either end.
        padding = np.zeros((len(self._convolutions), embedded.shape[1]), np.float32)
        rows = np.concatenate((padding, embedded, padding))
        for convolution in self._convolutions:
            rows = rows[1:-1] + convolution(np.concatenate((rows[:-2], rows[1:-1], rows[2:]), 1))
        return rows
