"""Items are what is indexed and searched: statements, messages and documents' chunks.

This module gives the three one shape, and holds the SQL fragments that read each of them.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple
from uuid import UUID

from memhouse_models.passages import search_passages
from memhouse_rpc.wire_values import at_offset

EVERYONE = UUID(int=0)  # the audience of an item that every reader may see


class ItemType(IntEnum):
    """The kind of an item. The numbers are stored, and equal those of the API's `CandidateType`."""

    KNOWLEDGE = 1
    MESSAGE = 2
    CHUNK = 3


class EntryType(IntEnum):
    """The type that an index entry stores. It is its item's, with two of those split further.

    Each of the two gets its own share of a search's candidates. Otherwise long replies would crowd
    out everything else, and everything else would crowd out instructions.
    """

    KNOWLEDGE = 1
    MESSAGE = 2
    CHUNK = 3
    REPLY = 4  # a message of an assistant, a tool or the system
    STANDING = 5  # a statement of one of the `STANDING_KINDS`


STANDING_KINDS = ("instruction", "preference")
ENTRY_TYPES = {
    ItemType.KNOWLEDGE: (EntryType.KNOWLEDGE, EntryType.STANDING),
    ItemType.MESSAGE: (EntryType.MESSAGE, EntryType.REPLY),
    ItemType.CHUNK: (EntryType.CHUNK,),
}


def entry_type_of(item_type: int, role: str | None, kind: str | None) -> EntryType:
    if role not in (None, "user"):
        return EntryType.REPLY
    return EntryType.STANDING if kind in STANDING_KINDS else EntryType(item_type)


class ItemRef(NamedTuple):
    """An item as an index names it. Whether the reader may see it has not been checked."""

    id: UUID
    type: int  # an `EntryType`


_NO_STATEMENT_COLUMNS = """NULL::timestamptz AS relevant_from, NULL::timestamptz AS relevant_until,
    NULL AS kind, NULL AS state, 0 AS corroboration, {sessions} AS session_ids,
    ARRAY[]::uuid[] AS said_by, NULL AS note_by"""
# A person's own conversations are all indexed under that person, so that a search need not list
# them. A group's, or one that nobody has joined yet, is indexed under its session.
_MESSAGE_AUDIENCE = """coalesce((
    SELECT (SELECT peer_id FROM ingest.published_participants WHERE session_id = s.id LIMIT 1)
    FROM ingest.published_sessions s WHERE s.id = item.session_id AND owner_key <> ''
), session_id)"""
# The columns of an `ItemRow`. A chunk from the middle of a section is also found by its headings.
ITEM_COLUMNS = {
    ItemType.KNOWLEDGE: f"""
        id, {ItemType.KNOWLEDGE} AS type, statement AS text, audience, subject_id AS peer_id,
        said_at, utc_offset, relevant_from, relevant_until, kind, state, corroboration,
        ARRAY(SELECT DISTINCT (SELECT session_id FROM ingest.published_messages m
                               WHERE m.id = observation_id)
              FROM governance.published_support
              WHERE knowledge_id = item.id AND document_id IS NULL) AS session_ids,
        said_by || uploaded_by AS said_by, note_by, owner_id, NULL AS role""",
    ItemType.MESSAGE: f"""
        id, {ItemType.MESSAGE} AS type, content AS text, ARRAY[{_MESSAGE_AUDIENCE}] AS audience,
        speaker_id AS peer_id, occurred_at AS said_at, utc_offset,
        {_NO_STATEMENT_COLUMNS.format(sessions="ARRAY[session_id]")},
        NULL::uuid AS owner_id, role""",
    ItemType.CHUNK: f"""
        id, {ItemType.CHUNK} AS type, concat_ws(E'\\n', heading, text) AS text,
        nullif(ARRAY[owner_id], '{{NULL}}') AS audience, NULL::uuid AS peer_id,
        occurred_at AS said_at, utc_offset,
        {_NO_STATEMENT_COLUMNS.format(sessions="ARRAY[]::uuid[]")}, owner_id, NULL AS role""",
}


def passages_in(item_type: int, text: str) -> list[str]:
    """Only a message is split. Statements and chunks are short already."""
    return search_passages(text) if item_type == ItemType.MESSAGE else [text]


@dataclass(slots=True)
class ItemRow:
    """An item as `ITEM_COLUMNS` selects it. `Item` describes the fields."""

    id: UUID
    type: int
    text: str
    audience: list[UUID | None] | None  # None is everyone
    peer_id: UUID | None
    said_at: datetime
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None
    kind: str | None
    state: str | None
    corroboration: int
    session_ids: list[UUID]
    said_by: list[UUID]
    note_by: str | None
    owner_id: UUID | None
    role: str | None


@dataclass(frozen=True, slots=True)
class Item:
    """A statement, a message or a chunk, with all that any index stores about it."""

    id: UUID
    type: ItemType
    text: str
    audience: frozenset[UUID]  # who may read it: Peers, a session, EVERYONE, or nobody
    peer_id: UUID | None  # a message's speaker, or a statement's subject
    said_at: datetime  # in the speaker's own UTC offset
    relevant_from: datetime | None
    relevant_until: datetime | None
    kind: str | None
    state: str | None
    corroboration: int
    session_ids: list[UUID]  # the sessions in which a statement or a message was said
    said_by: list[UUID]  # who said or uploaded a statement
    note_by: str | None  # None unless it is a note
    owner_id: UUID | None
    role: str | None  # a message's

    @classmethod
    def from_row(cls, row: ItemRow, *, hidden: bool = False) -> "Item":
        """A hidden item has an empty audience, so indexing it only deletes its entries."""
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
            row.note_by,
            row.owner_id,
            row.role,
        )

    @property
    def entry_type(self) -> EntryType:
        return entry_type_of(self.type, self.role, self.kind)

    @property
    def since(self) -> datetime:
        """The start of its valid time. A search with an earlier `as_of` does not find it."""
        return self.relevant_from or self.said_at

    @property
    def widest_audience(self) -> UUID:
        """One audience that covers all of its readers, for an index that stores only one."""
        if self.owner_id and EVERYONE not in self.audience:
            return self.owner_id
        return next(iter(self.audience)) if len(self.audience) == 1 else EVERYONE
