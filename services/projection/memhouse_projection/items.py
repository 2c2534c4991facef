"""What is indexed: messages, statements and chunks, and how each is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from hashlib import blake2b
from uuid import UUID

from memhouse_rpc.wire_values import at_offset
from memhouse_store.legacy import Row

EVERYONE = UUID(int=0)  # as an audience


class ItemType(IntEnum):
    """The numbers are stored, and are those of `CandidateType`."""

    KNOWLEDGE = 1
    MESSAGE = 2
    CHUNK = 3


# The visibility rule. Whatever a read returns, or lets count, it selects from one of these.
VISIBLE = {
    ItemType.KNOWLEDGE: "governance.knowledge_for(:reader, :scopes, :as_of)",
    ItemType.MESSAGE: "ingest.messages_for(:reader, :scopes, :as_of)",
    ItemType.CHUNK: "document.chunks_for(:reader, :scopes, :as_of)",
}
# A chunk that goes on from an earlier one is found by its headings too.
INDEXED_TEXT = {
    ItemType.KNOWLEDGE: "statement",
    ItemType.MESSAGE: "content",
    ItemType.CHUNK: "concat_ws(E'\\n', heading, text)",
}

_NO_STATEMENT = """NULL::timestamptz AS relevant_from, NULL::timestamptz AS relevant_until,
    NULL AS kind, NULL AS state, 0 AS corroboration, '{}'::uuid[] AS session_ids,
    '{}'::uuid[] AS said_by"""
# The columns of an `Item`.
COLUMNS = {
    ItemType.KNOWLEDGE: f"""
        id, {ItemType.KNOWLEDGE} AS type, statement AS text, audience, subject_id AS peer_id,
        said_at, utc_offset, relevant_from, relevant_until, kind, state, corroboration,
        ARRAY(SELECT DISTINCT (SELECT session_id FROM ingest.published_messages m
                               WHERE m.id = observation_id)
              FROM governance.published_support
              WHERE knowledge_id = item.id AND document_id IS NULL) AS session_ids,
        said_by || uploaded_by AS said_by, owner_id""",
    ItemType.MESSAGE: f"""
        id, {ItemType.MESSAGE} AS type, content AS text, ARRAY[session_id] AS audience,
        speaker_id AS peer_id, occurred_at AS said_at, utc_offset, {_NO_STATEMENT},
        NULL::uuid AS owner_id""",
    ItemType.CHUNK: f"""
        id, {ItemType.CHUNK} AS type, {INDEXED_TEXT[ItemType.CHUNK]} AS text,
        nullif(ARRAY[owner_id], '{{NULL}}') AS audience, NULL::uuid AS peer_id,
        occurred_at AS said_at, utc_offset, {_NO_STATEMENT}, owner_id""",
}


def of_each(select: Callable[[ItemType], str], types: Iterable[ItemType] = ItemType) -> str:
    return " UNION ALL ".join(f"({select(each)})" for each in types)


def draw_of(item_id: UUID) -> int:
    return int.from_bytes(blake2b(item_id.bytes, digest_size=8).digest(), signed=True)


@dataclass(frozen=True, slots=True)
class Item:
    id: UUID
    type: ItemType
    text: str
    audience: frozenset[UUID]  # Peers, a session, or everyone
    peer_id: UUID | None  # its speaker, or its subject
    said_at: datetime
    relevant_from: datetime | None
    relevant_until: datetime | None
    kind: str | None
    state: str | None
    corroboration: int
    session_ids: list[UUID]  # those in which a statement was said
    said_by: list[UUID]  # who said or uploaded a statement
    owner_id: UUID | None

    @classmethod
    def of(cls, row: Row, *, hidden: bool = False) -> "Item":
        audience = [EVERYONE] if row.audience is None else filter(None, row.audience)
        return cls(
            row.id,
            ItemType(row.type),
            row.text,
            frozenset(() if hidden else audience),
            row.peer_id,
            at_offset(row.said_at, row.utc_offset),
            row.relevant_from,
            row.relevant_until,
            row.kind,
            row.state,
            row.corroboration,
            row.session_ids,
            row.said_by,
            row.owner_id,
        )

    @property
    def since(self) -> datetime:
        """No earlier `as_of` finds it."""
        return self.relevant_from or self.said_at

    @property
    def widest_audience(self) -> UUID:
        """For an entry that can name only one."""
        if self.owner_id and EVERYONE not in self.audience:
            return self.owner_id
        return next(iter(self.audience)) if len(self.audience) == 1 else EVERYONE
