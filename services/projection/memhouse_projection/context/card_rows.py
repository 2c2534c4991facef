"""What the SQL function `read_cards` returns. The statements themselves are read beside it."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID


class CardKey(NamedTuple):
    """Identifies a card in the card index."""

    card: UUID  # a Peer's id, a session's id, or EVERYONE
    scope_id: UUID


class CardEntryRow(NamedTuple):
    """A statement is on a card."""

    card: UUID
    scope_id: UUID
    rank: int
    item_id: UUID


class UnindexedStatement(NamedTuple):
    """What decides the cards of a statement that no refresh has indexed yet. See `Item`."""

    id: UUID
    scope_id: UUID  # of the feed that names it
    audience: list[UUID | None] | None
    peer_id: UUID | None
    corroboration: int
    session_ids: list[UUID]
    said_by: list[UUID]
    owner_id: UUID | None


class SessionRow(NamedTuple):
    """The session that a request names."""

    id: UUID
    scope_id: UUID
    occurred_at: datetime  # of its first message
    utc_offset: int


class RecentMessage(NamedTuple):
    """The start of one of that session's latest messages."""

    id: UUID
    role: str
    content: str
    occurred_at: datetime
    utc_offset: int
    speaker_key: str | None
    speaker_name: str | None
    gave_statements: bool


class CardRows(NamedTuple):
    """All of one reader's cards."""

    reader_key: str | None
    reader_name: str | None
    sessions: list[SessionRow]  # one, if the reader can see a session with the request's key
    recent_messages: list[RecentMessage]  # latest first
    groups: list[CardKey]  # the reader's most recently active
    entries: list[CardEntryRow]
    unindexed: list[UnindexedStatement]
    has_tags: bool  # whether anything in the scopes has tags or metadata
