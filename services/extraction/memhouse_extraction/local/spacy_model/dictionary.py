"""The word lists of the model's lemmatizer."""

from pathlib import Path
from typing import NamedTuple

from memhouse_extraction.local.spacy_model.files import unpack
from memhouse_extraction.local.spacy_model.hashing import string_id


class Dictionary(NamedTuple):
    """The words that the model knows."""

    base_forms: list[list[str]]  # for each part of speech
    verbs: list[str]
    irregular_verb_forms: list[str]

    @classmethod
    def read(cls, model_folder: Path) -> "Dictionary":
        tables = unpack(model_folder / "lemmatizer" / "lookups" / "lookups.bin")
        index, verb = tables["lemma_index"], string_id("verb")
        return cls([*index.values()], index[verb], [*tables["lemma_exc"][verb]])
