"""Builds, merges and packs the segments of the keyword index.

A segment is a small inverted index that never changes, as in Lucene. It is stored as:

- `items`: an array of `ITEM`. Their passages are numbered from 0, in that order.
- `lengths`: each passage's length in words, or 0 if it has no postings.
- JSON objects, called blocks, from each term to its array of `POSTING` in base64. A hash of the
  term chooses its block, so a search reads one small row for each term.

The SQL function `keyword_postings` and the view `postings` read the same format.
"""

import json
from base64 import b64decode, b64encode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

ITEM = np.dtype(
    [("id", "V16"), ("since", ">i8"), ("audience", ">u2"), ("passages", ">u2"), ("type", "u1")]
)
LENGTH = np.dtype(">u2")
POSTING = np.dtype([("passage", ">u2"), ("frequency", "u1")])
POSTING_CHARS = 4  # three bytes in base64, so lists can be cut and joined without decoding them
MAX_LENGTH, MAX_FREQUENCY = 2**16 - 1, 2**8 - 1

# This many segments of one tier are merged, so a posting is written at most about five times.
# Those above the last tier are left alone, which bounds what a removal must write again.
MERGE_FACTOR = 8
TIER_SIZES = (64, 512, 4096, 32_768)  # in postings
PASSAGE_SIZE = 4  # a passage counts as at least this many, so a merge has under 2**16 passages

BLOCK_BYTES = 2000
TERM_BYTES = 14  # an estimate for a term and its two headers in jsonb

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def microseconds_of(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


class TokenizedItem(NamedTuple):
    """An item as it is indexed for one of its audiences."""

    id: UUID
    audience: UUID
    type: int
    since: datetime
    fingerprint: int
    passages: Sequence[tuple[Mapping[str, int], int]]  # the terms' frequencies, and the length


@dataclass(frozen=True, slots=True)
class Segment:
    """A segment in memory."""

    audiences: Sequence[UUID]  # an item's `audience` is a position in this list
    items: NDArray[np.void]
    lengths: NDArray[np.uint16]
    postings: Mapping[str, str]

    @classmethod
    def build(cls, tokenized: Sequence[TokenizedItem]) -> "Segment":
        audiences: dict[UUID, int] = {}
        lists: defaultdict[str, list[str]] = defaultdict(list)
        items, lengths = [], list[int]()
        for item in tokenized:
            audience = audiences.setdefault(item.audience, len(audiences))
            since = microseconds_of(item.since)
            items.append((item.id.bytes, since, audience, len(item.passages), item.type))
            for terms, length in item.passages:
                encoded = {n: _encode_posting(len(lengths), n) for n in set(terms.values())}
                for term, frequency in terms.items():
                    lists[term].append(encoded[frequency])
                lengths.append(min(length, MAX_LENGTH) if terms else 0)
        postings = {term: "".join(each) for term, each in lists.items()}
        return cls([*audiences], np.array(items, ITEM), np.array(lengths, LENGTH), postings)

    @classmethod
    def unpack(
        cls, audiences: Sequence[UUID], items: bytes, lengths: bytes, blocks: Sequence[str]
    ) -> "Segment":
        postings: dict[str, str] = {}
        for block in blocks:
            postings |= json.loads(block)
        return cls(audiences, np.frombuffer(items, ITEM), np.frombuffer(lengths, LENGTH), postings)

    @classmethod
    def merge(cls, segments: Sequence["Segment"]) -> "Segment":
        audiences: dict[UUID, int] = {}
        lists: defaultdict[str, list[str]] = defaultdict(list)
        items, first_passage = [], 0
        for each in segments:
            positions = [audiences.setdefault(a, len(audiences)) for a in each.audiences]
            items.append(each.items.copy())
            items[-1]["audience"] = np.take(positions, each.items["audience"])
            postings, ends = each._decoded()
            postings["passage"] += first_passage
            for term, encoded in each._encoded(postings, ends).items():
                lists[term].append(encoded)
            first_passage += len(each.lengths)
        return cls(
            [*audiences],
            np.concatenate(items, dtype=ITEM),
            np.concatenate([each.lengths for each in segments], dtype=LENGTH),
            {term: "".join(each) for term, each in lists.items()},
        )

    def only(self, is_kept: NDArray[np.bool]) -> "Segment":
        """A segment with some of the items, and no trace of the others' terms or audiences."""
        items, has_passage = self.items[is_kept], np.repeat(is_kept, self.items["passages"])
        used, items["audience"] = np.unique(items["audience"], return_inverse=True)
        postings, ends = self._decoded()
        has_posting = has_passage[postings["passage"]]
        postings = postings[has_posting]
        postings["passage"] = (has_passage.cumsum() - 1)[postings["passage"]]
        return Segment(
            [self.audiences[at] for at in used],
            items,
            self.lengths[has_passage],
            self._encoded(postings, has_posting.cumsum()[ends - 1]),
        )

    def totals(self) -> list[tuple[UUID, int, int]]:
        """Each audience, with the number and the total length of its passages that have terms."""
        audience = np.repeat(self.items["audience"], self.items["passages"])
        counts = np.bincount(audience, self.lengths > 0).astype(int).tolist()
        lengths = np.bincount(audience, self.lengths).astype(int).tolist()
        return list(zip(self.audiences, counts, lengths, strict=True))

    @property
    def tier(self) -> int:
        postings = sum(map(len, self.postings.values())) // POSTING_CHARS
        return bisect_right(TIER_SIZES, max(postings, PASSAGE_SIZE * len(self.lengths)))

    def blocks(self) -> list[str]:
        size = sum(map(len, self.postings.values())) + TERM_BYTES * len(self.postings)
        if (count := size // BLOCK_BYTES) <= 1:
            return [json.dumps(self.postings, ensure_ascii=False)]
        blocks: list[dict[str, str]] = [{} for _ in range(count)]
        for term, encoded in self.postings.items():
            blocks[int.from_bytes(sha256(term.encode()).digest()[:2]) % count][term] = encoded
        return [json.dumps(block, ensure_ascii=False) for block in blocks]

    def _decoded(self) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        """All the postings, and the position at which each term's end."""
        lists = self.postings.values()
        ends = np.fromiter(map(len, lists), np.int64).cumsum() // POSTING_CHARS
        return np.frombuffer(bytearray(b64decode("".join(lists))), POSTING), ends

    def _encoded(self, postings: NDArray[np.void], ends: NDArray[np.int64]) -> dict[str, str]:
        """The reverse of `_decoded`. A term with no postings is left out."""
        text = b64encode(postings.tobytes()).decode()
        spans = zip(self.postings, pairwise([0, *(ends * POSTING_CHARS).tolist()]), strict=True)
        return {term: text[start:end] for term, (start, end) in spans if start < end}


def _encode_posting(passage: int, frequency: int) -> str:
    return b64encode((passage << 8 | min(frequency, MAX_FREQUENCY)).to_bytes(3)).decode()
