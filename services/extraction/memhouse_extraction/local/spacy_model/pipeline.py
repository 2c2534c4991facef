"""The loaded model, which tags and parses a sentence."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memhouse_extraction.local.spacy_model.arc_eager import NO_WORD
from memhouse_extraction.local.spacy_model.dependency_parser import DependencyParser
from memhouse_extraction.local.spacy_model.encoder import Encoder
from memhouse_extraction.local.spacy_model.files import read_layers
from memhouse_extraction.local.spacy_model.layers import Linear
from memhouse_extraction.local.spacy_model.tokenizer import Tokenizer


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
        self._tagger = Linear(*read_layers(model_folder / "tagger"))

    def annotate(self, words: Sequence[str], spaces: Sequence[bool]) -> list[Annotation]:
        """`spaces` says of each word whether a space follows it."""
        vectors = self._encoder.encode(words, spaces)
        tags = self._tagger(vectors).argmax(axis=1).tolist()
        heads, labels = self._parser.parse(vectors)
        return [
            Annotation(self._tags[tag], label, None if head == NO_WORD else head)
            for tag, head, label in zip(tags, heads, labels, strict=True)
        ]
