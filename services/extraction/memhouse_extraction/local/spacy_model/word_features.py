"""The features by which the model looks a word up: hashes of its spelling and of its shape."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from memhouse_extraction.local.spacy_model.files import unpack
from memhouse_extraction.local.spacy_model.hashing import string_id

LONG_WORD = 100  # characters
MAX_RUN = 4  # of one character in a shape

# spaCy has these in its code. The model's own table, of spellings such as "colour", comes first.
SIGN_NORMS = {
    sign: norm
    for norm, signs in {
        "'s": "’s ’S",
        "'": "’ ‘ ´ `",
        '"': "” “ '' `` ´´ „ » « ‘‘ ’’",
        "?": "？",
        "!": "！",
        ",": "，",
        ";": "；",
        ":": "：",
        ".": "。 ।",
        "...": "…",
        "-": "— – -- --- ——",
        "$": "€ £ ¥ ฿ US$ C$ A$ ₺ ₹ ৳ ₩ Mex$ ₣ E£",
    }.items()
    for sign in signs.split()
}


class Features(NamedTuple):
    """A word's features, in the order of the model's tables."""

    norm: int  # its usual spelling, in lower case
    prefix: int
    suffix: int
    shape: int
    has_space_after: bool
    is_space: bool


class WordFeatures:
    """Computes a word's features. It keeps no word that it has seen."""

    def __init__(self, model_folder: Path) -> None:
        self._norms: dict[int, str] = unpack(model_folder / "vocab" / "lookups.bin")["lexeme_norm"]

    def of(self, word: str, has_space_after: bool) -> Features:
        word_id = string_id(word)
        norm = self._norms.get(word_id) or SIGN_NORMS.get(word) or word.lower()
        spellings = norm, word[0], word[-3:], _shape(word)
        norm_id, prefix, suffix, shape = (word_id if s == word else string_id(s) for s in spellings)
        return Features(norm_id, prefix, suffix, shape, has_space_after, word.isspace())


def _shape(word: str) -> str:
    """The shape of "Lisbon42" is "Xxxxxdd"."""
    if len(word) >= LONG_WORD:
        return "LONG"
    return "".join("".join(run)[:MAX_RUN] for _, run in groupby(map(_kind, word)))


def _kind(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character
