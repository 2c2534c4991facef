"""The model's `tok2vec`: a vector for each word, from its features and its neighbours'."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memhouse_extraction.local.spacy_model.files import Floats, read_layers
from memhouse_extraction.local.spacy_model.hashing import four_hashes
from memhouse_extraction.local.spacy_model.layers import NormalisedMaxout
from memhouse_extraction.local.spacy_model.word_features import Features, WordFeatures

FIRST_SEED = 8  # each feature's table has the next one


class _HashEmbeddings:
    """Each feature has a small table, and its embedding is the sum of four rows of that."""

    def __init__(self, tables: Sequence[Floats]) -> None:
        # The tables are stacked, so that one lookup serves all the features of all the words.
        self._rows = np.concatenate(tables)
        self._sizes = np.array([[len(table)] for table in tables])
        self._starts = self._sizes.cumsum(axis=0) - self._sizes
        self._seeds = np.arange(FIRST_SEED, FIRST_SEED + len(tables), dtype=np.uint64)

    def __call__(self, words: Sequence[Features]) -> Floats:
        """A row for each word, with its features' embeddings side by side."""
        hashes = four_hashes(np.array(words, np.uint64), self._seeds)  # (word, feature, hash)
        embeddings: Floats = self._rows[self._starts + hashes % self._sizes].sum(axis=2)
        return embeddings.reshape(len(words), -1)


class Encoder:
    """Hashed embeddings, and then convolutions that each see one word to either side."""

    def __init__(self, model_folder: Path) -> None:
        self._features = WordFeatures(model_folder)
        layers = read_layers(model_folder / "tok2vec")
        self._embed = _HashEmbeddings([layer["E"] for layer in layers if "E" in layer])
        maxouts = (layer for layer in layers if "W" in layer)
        layer_norms = (layer for layer in layers if "G" in layer)
        self._mix, *self._convolutions = map(NormalisedMaxout, maxouts, layer_norms)

    def encode(self, words: Sequence[str], spaces: Sequence[bool]) -> Floats:
        rows = self._mix(self._embed([*map(self._features.of, words, spaces)]))
        # Each convolution uses up one row of padding at either end.
        padding = np.zeros((len(self._convolutions), rows.shape[1]), np.float32)
        rows = np.concatenate((padding, rows, padding))
        for convolution in self._convolutions:
            before, own, after = rows[:-2], rows[1:-1], rows[2:]
            rows = own + convolution(np.concatenate((before, own, after), axis=1))
        return rows
