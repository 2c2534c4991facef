"""The two MurmurHash functions by which the model finds a word's embeddings.

A string becomes an id, and an id four rows of a table. The constants are MurmurHash's own.
"""

import struct

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint64]

MULTIPLIER = 0xC6A4A7935BD1E995
UINT64 = 2**64 - 1
ID_BYTES = 8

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


def string_id(text: str) -> int:
    """spaCy's id of a string: MurmurHash64A with the seed 1."""
    if text in RESERVED_IDS:
        return RESERVED_IDS[text]
    data = text.encode()
    blocks, tail_length = divmod(len(data), 8)
    state = 1 ^ (len(data) * MULTIPLIER & UINT64)
    for block in struct.unpack_from(f"<{blocks}Q", data) if blocks else ():
        block = block * MULTIPLIER & UINT64
        block = (block ^ block >> 47) * MULTIPLIER & UINT64
        state = (state ^ block) * MULTIPLIER & UINT64
    if tail_length:
        tail = int.from_bytes(data[-tail_length:], "little")
        state = (state ^ tail) * MULTIPLIER & UINT64
    state = (state ^ state >> 47) * MULTIPLIER & UINT64
    return state ^ state >> 47


def four_hashes(ids: Ids, seeds: Ids) -> NDArray[np.uint32]:
    """The 128-bit MurmurHash3 of each id, in four parts along a new last axis."""
    block = ids * 0x87C37B91114253D5
    block = (block << 31 | block >> 33) * 0x4CF5AD432745937F
    start = seeds ^ ID_BYTES
    low = (start ^ block) + start
    halves: Ids = np.stack((low, low + start), axis=-1)
    for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        halves = (halves ^ halves >> 33) * multiplier
    halves ^= halves >> 33
    halves[..., 0] += halves[..., 1]
    halves[..., 1] += halves[..., 0]
    return halves.view(np.uint32)
