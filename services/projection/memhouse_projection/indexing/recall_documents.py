"""Recall documents: who an item is from or about, when it was said, and what kind of text it is."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from memhouse_dates import find_dates
from memhouse_projection.indexing.index import Entry, PlainIndex
from memhouse_projection.items import Item
from memhouse_projection.language.names import names_in
from memhouse_projection.language.terms import is_english, terms_of
from memhouse_store.bulk_insert import BulkInsert

OPENING_CHARS = 2000  # a longer text is described by this much of it
GREETING_CHARS = 12
DAY = timedelta(days=1)

DOCUMENTS = BulkInsert(
    "projection.recall_documents",
    scope_id="uuid",
    item_id="uuid",
    type="smallint",
    audience="uuid",
    peer_id="uuid",
    said_at="timestamptz",
    about_from="timestamptz",
    about_until="timestamptz",
    words="integer",
    asks="boolean",
    has_names="boolean",
    is_english="boolean",
)


class Description(NamedTuple):
    about_from: datetime | None
    about_until: datetime | None
    words: int
    asks: bool
    has_names: bool
    is_english: bool


def describe(
    text: str, said_at: datetime, relevant_from: datetime | None, relevant_until: datetime | None
) -> Description:
    opening = text[:OPENING_CHARS]
    periods = [(phrase.start, phrase.end) for phrase in find_dates(opening, said_at)]
    if relevant_from:
        periods.append((relevant_from, max(relevant_until or relevant_from, relevant_from + DAY)))
    # A name after a greeting or a comma is mostly that of whoever is spoken to.
    names = (n for n in names_in(opening) if n.certain and not _is_address(opening, n.start))
    return Description(
        about_from=min((start for start, _ in periods), default=None),
        about_until=max((end for _, end in periods), default=None),
        words=terms_of(opening)[1],
        asks=opening.rstrip().endswith(("?", "？", "؟")),
        has_names=any(names),
        is_english=is_english(opening),
    )


def _is_address(text: str, start: int) -> bool:
    return text.endswith(", ", 0, start) or start < GREETING_CHARS


def _entries(item: Item) -> Iterator[tuple[BulkInsert, Entry]]:
    description = describe(item.text, item.said_at, item.relevant_from, item.relevant_until)
    own = {"audience": item.widest_audience, "peer_id": item.peer_id, "said_at": item.said_at}
    yield DOCUMENTS, own | description._asdict()


RECALL = PlainIndex("recall", [DOCUMENTS], _entries)
