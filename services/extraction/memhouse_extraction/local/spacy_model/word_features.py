"""The features by which the model looks a word up: hashes of its spelling and of its shape."""

import struct
from itertools import groupby
from pathlib import Path

from memhouse_extraction.local.spacy_model.files import unpack

MULTIPLIER = 0xC6A4A7935BD1E995
UINT64 = 2**64 - 1

# spaCy gives the names of its own labels a number in place of a hash. These can be features too.
RESERVED_IDS = {
    "ID": 64, "POS": 74, "TAG": 75, "DEP": 76, "IDX": 455, "ADJ": 84, "ADP": 85, "ADV": 86,
    "AUX": 87, "DET": 90, "NUM": 93, "SYM": 99, "X": 101, "EOL": 102, "ORG": 383, "GPE": 384,
    "LOC": 385, "acomp": 398, "advcl": 399, "advmod": 400, "agent": 401, "amod": 402, "appos": 403,
    "attr": 404, "aux": 405, "auxpass": 406, "cc": 407, "ccomp": 408, "complm": 409, "conj": 410,
    "cop": 411, "csubj": 412, "csubjpass": 413, "dep": 414, "det": 415, "dobj": 416, "expl": 417,
    "hmod": 418, "hyph": 419, "infmod": 420, "intj": 421, "iobj": 422, "mark": 423, "meta": 424,
    "neg": 425, "nmod": 426, "nn": 427, "npadvmod": 428, "nsubj": 429, "nsubjpass": 430, "num": 431,
    "number": 432, "oprd": 433, "obj": 434, "obl": 435, "parataxis": 436, "partmod": 437,
    "pcomp": 438, "pobj": 439, "poss": 440, "possessive": 441, "preconj": 442, "prep": 443,
    "prt": 444, "punct": 445, "quantmod": 446, "rcmod": 448, "relcl": 447, "root": 449,
    "xcomp": 450, "acl": 451, "LAW": 390, "_": 456,
}  # fmt: skip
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


def string_id(text: str) -> int:
    """spaCy's id of a string: MurmurHash64A with the seed 1."""
    if text in RESERVED_IDS:
        return RESERVED_IDS[text]
    data = text.encode()
    whole, left = divmod(len(data), 8)
    state = 1 ^ (len(data) * MULTIPLIER & UINT64)
    for block in struct.unpack_from(f"<{whole}Q", data) if whole else ():
        block = block * MULTIPLIER & UINT64
        state = (state ^ (block ^ block >> 47) * MULTIPLIER) * MULTIPLIER & UINT64
    if left:
        state = (state ^ int.from_bytes(data[-left:], "little")) * MULTIPLIER & UINT64
    state = (state ^ state >> 47) * MULTIPLIER & UINT64
    return state ^ state >> 47


def _shape(word: str) -> str:
    """The shape of "Lisbon42" is "Xxxxxdd": a run is cut to four."""
    if len(word) >= 100:
        return "LONG"
    kinds = ("xX"[c.isupper()] if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return "".join("".join(run)[:4] for _, run in groupby(kinds))


class WordFeatures:
    """Computes a word's six features. It keeps no word that it has seen."""

    def __init__(self, model_folder: Path) -> None:
        self._norms: dict[int, str] = unpack(model_folder / "vocab" / "lookups.bin")["lexeme_norm"]

    def of(self, word: str, has_space_after: bool) -> tuple[int, ...]:
        word_id = string_id(word)
        norm = self._norms.get(word_id) or SIGN_NORMS.get(word) or word.lower()
        return (
            word_id if norm == word else string_id(norm),
            string_id(word[0]),
            word_id if len(word) <= 3 else string_id(word[-3:]),
            string_id(_shape(word)),
            has_space_after,
            word.isspace(),
        )
