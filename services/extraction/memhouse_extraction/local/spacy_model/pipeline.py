"""The loaded model, which tags and parses a sentence."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memhouse_extraction.local.spacy_model.dependency_parser import NO_WORD, DependencyParser
from memhouse_extraction.local.spacy_model.encoder import Encoder
from memhouse_extraction.local.spacy_model.files import read_layers, unpack
from memhouse_extraction.local.spacy_model.tokenizer import Tokenizer
from memhouse_extraction.local.spacy_model.word_features import string_id


class Annotation(NamedTuple):
    """What the model finds of one word."""

    tag: str
    dep: str
    head: int | None  # an index into the sentence


class Pipeline:
    """A sentence is computed alone, so its result never depends on another text."""

    def __init__(self, model_folder: Path) -> None:
        self.version: str = json.loads((model_folder / "meta.json").read_bytes())["version"]
        self.tokenizer = Tokenizer(model_folder)
        self._encoder = Encoder(model_folder)
        self._parser = DependencyParser(model_folder)
        self._tags = json.loads((model_folder / "tagger" / "cfg").read_bytes())["labels"]
        (tagger,) = read_layers(model_folder / "tagger")
        self._tag_matrix, self._tag_bias = tagger.weights["W"].T.copy(), tagger.weights["b"]

    def annotate(self, words: Sequence[str], spaces: Sequence[bool]) -> list[Annotation]:
        """`spaces` says of each word whether a space follows it."""
        vectors = self._encoder.encode(words, spaces)
        tags = (vectors @ self._tag_matrix + self._tag_bias).argmax(axis=1).tolist()
        return [
            Annotation(self._tags[tag], label, None if head == NO_WORD else head)
            for tag, head, label in zip(tags, *self._parser.parse(vectors), strict=True)
        ]


class Dictionary(NamedTuple):
    """The word lists of the model's lemmatizer."""

    base_forms: list[list[str]]  # for each part of speech
    verbs: list[str]
    irregular_verb_forms: list[str]

    @classmethod
    def read(cls, model_folder: Path) -> "Dictionary":
        tables: dict[str, Any] = unpack(model_folder / "lemmatizer" / "lookups" / "lookups.bin")
        index, verb = tables["lemma_index"], string_id("verb")
        return cls([*index.values()], index[verb], [*tables["lemma_exc"][verb]])
