"""Recall documents: one row for each item, with what ranking needs besides its words and vector.

That is who it is from or about, when it was said, and some features of its text. It holds no text.
The keyword index writes these rows, and records in them which postings each item has.
"""

import re
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse_dates import find_dates
from memhouse_projection.filters import FILTERS, column_types
from memhouse_projection.indexing.index import IndexEntry, IndexTable, common_values
from memhouse_projection.items import Item
from memhouse_projection.language.terms import is_english, length_of
from memhouse_store.bulk_insert import array_literal

OPENING_CHARS = 2000  # features are computed from this much of a text
DAY = timedelta(days=1)

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_QUESTION = re.compile(
    r"[?？؟]|\A(?:wh(?:at|ere|o|ich|y)|how|when (?:is|do|did|was))\b[^.!\n]*\Z", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.IGNORECASE)

RECALL_DOCUMENTS = IndexTable(
    "projection.recall_documents",
    scope_id="uuid",
    item_id="uuid",
    **column_types(FILTERS),
    peer_id="uuid",
    said_at="timestamptz",
    about_from="timestamptz",
    about_until="timestamptz",
    words="integer",
    asks="boolean",
    is_english="boolean",
    has_number="boolean",
    about_self="real",
    fingerprint="bigint",
    keyword_audiences="uuid[]",
)


class TextFeatures(NamedTuple):
    """What ranking uses of a text. The fields are named after the table's columns."""

    about_from: datetime | None  # the range that covers the dates in the text, and its valid time
    about_until: datetime | None
    words: int  # how many, without stop words
    asks: bool  # whether it has a question, which may lack its mark
    is_english: bool
    has_number: bool
    about_self: float  # the share of its sentences that are in the first person


def text_features(
    text: str, said_at: datetime, relevant_from: datetime | None, relevant_until: datetime | None
) -> TextFeatures:
    opening = text[:OPENING_CHARS]
    periods = [(phrase.start, phrase.end) for phrase in find_dates(opening, said_at)]
    if relevant_from:
        periods.append((relevant_from, max(relevant_until or relevant_from, relevant_from + DAY)))
    sentences = [each for each in _SENTENCE_END.split(opening) if each.count(" ") > 2]
    in_first_person = [bool(_FIRST_PERSON.search(each)) for each in sentences or [opening]]
    return TextFeatures(
        about_from=min((start for start, _ in periods), default=None),
        about_until=max((end for _, end in periods), default=None),
        words=length_of(opening),
        asks=bool(_QUESTION.search(opening)),
        is_english=is_english(opening),
        has_number=any(map(str.isdigit, opening)),
        about_self=sum(in_first_person) / len(in_first_person),
    )


def recall_document(scope_id: UUID, item: Item, fingerprint: int | None) -> IndexEntry:
    """`fingerprint` is that of the item's postings, if it has any."""
    features = text_features(item.text, item.said_at, item.relevant_from, item.relevant_until)
    has_others = item.audience != {item.widest_audience}
    return {
        **common_values(scope_id, item),
        **features._asdict(),
        "peer_id": item.peer_id,
        "said_at": item.said_at,
        "fingerprint": fingerprint,
        "keyword_audiences": array_literal(sorted(item.audience)) if has_others else None,
    }
