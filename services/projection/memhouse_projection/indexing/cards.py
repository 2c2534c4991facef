"""Context cards: which statements each holds, and in what order."""

from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from memhouse_projection.indexing.index import Entry, PlainIndex
from memhouse_projection.items import EVERYONE, Item
from memhouse_store.bulk_insert import BulkInsert

# A statement ranks as if it had been said this much later, so its rank needs no upkeep.
LASTING = timedelta(days=180)
LASTING_KINDS = ("fact", "preference", "relation", "skill")
CORROBORATED = timedelta(days=60)  # for each further source
MOST_SOURCES = 5

ENTRIES = BulkInsert(
    "projection.card_entries", scope_id="uuid", item_id="uuid", card="uuid", rank="bigint"
)


def cards_of(statement: Item) -> set[UUID]:
    if not statement.audience or statement.state in ("expired", "superseded"):
        return set()
    cards = set(statement.session_ids) | (statement.audience & {EVERYONE})
    if EVERYONE not in statement.audience:  # what they said of others is on their profile too
        cards.update(statement.said_by)
    if statement.peer_id and statement.audience & {EVERYONE, statement.peer_id, statement.owner_id}:
        cards.add(statement.peer_id)
    return cards


def rank_of(statement: Item) -> int:
    further = min(statement.corroboration, MOST_SOURCES) - 1
    lead = LASTING * (statement.kind in LASTING_KINDS) + CORROBORATED * further
    return int(statement.said_at.timestamp() + lead.total_seconds())


def _entries(statement: Item) -> Iterator[tuple[BulkInsert, Entry]]:
    return ((ENTRIES, {"card": card, "rank": rank_of(statement)}) for card in cards_of(statement))


CARDS = PlainIndex("cards", [ENTRIES], _entries)
