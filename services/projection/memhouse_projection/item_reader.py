"""The last round trip of a search or a context: it reads the items that were chosen, and the cards.

Whether the reader may see each is checked again, so one that was withdrawn meanwhile is left out.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.context.card_rows import CardRows
from memhouse_projection.contradictions import MAX_HOPS, Contradiction
from memhouse_projection.items import ItemRef, ItemType
from memhouse_projection.result_tags import TagsById
from memhouse_projection.search.search_view import SearchView
from memhouse_store.read_routine import ReadRoutine


class StatementRow(NamedTuple):
    """A statement, as search and context show it."""

    id: UUID
    scope_id: UUID
    statement: str
    subject_key: str | None
    key_shown_to: list[UUID] | None
    state: str
    kind: str
    support: str
    note_by: str | None
    author_key: str | None
    said_at: datetime
    last_said_at: datetime | None
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None
    source_message_ids: list[UUID]
    document_ids: list[UUID]
    is_for_everyone: bool


class MessageRow(NamedTuple):
    """A whole message, with its masks."""

    id: UUID
    scope_id: UUID
    role: str
    content: str
    occurred_at: datetime
    utc_offset: int
    speaker_key: str | None
    speaker_name: str | None


class ChunkRow(NamedTuple):
    """A document's chunk, with its masks."""

    id: UUID
    scope_id: UUID
    text: str
    occurred_at: datetime
    utc_offset: int
    document_id: UUID
    document_key: str | None
    page: int | None
    heading: str | None
    ocr: bool


class ItemRows(NamedTuple):
    """The items that were asked for, and the later statements that contradict them."""

    statements: list[StatementRow]  # with those of the cards
    messages: list[MessageRow]
    chunks: list[ChunkRow]
    contradictions: list[Contradiction]
    tags: TagsById  # empty if there are cards
    cards: CardRows | None


READ_ITEMS = ReadRoutine(ItemRows, "read_items", "view", "request", "cards")


async def read_items(
    view: SearchView, items: Iterable[ItemRef], cards: Mapping[str, object] | None = None
) -> ItemRows:
    """Each item's type is an `ItemType`."""
    ids: dict[int, list[UUID]] = {each: [] for each in ItemType}
    for item_id, item_type in dict.fromkeys(items):
        ids[item_type].append(item_id)
    request = {
        "statement_ids": ids[ItemType.KNOWLEDGE],
        "message_ids": ids[ItemType.MESSAGE],
        "chunk_ids": ids[ItemType.CHUNK],
        "max_hops": MAX_HOPS,
    }
    of_reader = view.argument | {"types": None, "audiences": None}  # they only choose candidates
    return await READ_ITEMS.call(
        view.store, view.account_id, view=of_reader, request=request, cards=cards
    )
