"""A session's card: who spoke and when, its statements, and recent messages that gave none."""

from datetime import datetime
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardKey, CardReader
from memhouse_projection.filters import among_item_ids_sql
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import STOP_WORDS, unspaced_runs_of, words_of
from memhouse_rpc.wire_values import at_offset, format_time
from memhouse_store.sql import Query

RECENT_MESSAGES = 40
MAX_QUOTES = 8
MAX_QUOTE_CHARS = 300
MAX_SPEAKERS = 8
_PLEASANTRIES = """bye cheers cool fine good goodbye got great hello hey hi lot morning much nice
    no ok okay perfect please sounds sure thank thanks very welcome yeah yep yes"""
PLEASANTRIES = STOP_WORDS.union(_PLEASANTRIES.split())


class _Session(NamedTuple):
    id: UUID
    scope_id: UUID
    occurred_at: datetime  # of its first message
    utc_offset: int


class _Message(NamedTuple):
    id: UUID
    role: str
    content: str
    occurred_at: datetime
    utc_offset: int
    speaker_key: str | None
    speaker_name: str | None
    gave_statements: bool


_VISIBLE_MESSAGES = "ingest.messages_for(:reader, :scopes, NULL)"
# Several scopes may have a session with this key. The one nearest to the request's scope is used.
SELECT_SESSION = Query(
    _Session,
    f"""
    SELECT session.*, first.* FROM unnest(:nearest_first ::uuid[]) AS s (id),
        LATERAL (SELECT ingest.session_of(:reader, s.id, :key) AS id, s.id AS scope_id OFFSET 0)
            session,
        LATERAL (SELECT occurred_at, utc_offset FROM {_VISIBLE_MESSAGES}
                 WHERE session_id = session.id ORDER BY occurred_at LIMIT 1) first
    LIMIT 1
    """,
)
SELECT_RECENT_MESSAGES = Query(
    _Message,
    f"""
    SELECT id, role, content, occurred_at, utc_offset, speaker_key, speaker_name,
        (gave_statements OR (SELECT true FROM governance.published_support
                             WHERE observation_id = id LIMIT 1)) IS TRUE AS gave_statements
    FROM (SELECT id, speaker_id, role, left(content, {MAX_QUOTE_CHARS + 1}) AS content, occurred_at,
                 utc_offset, gave_statements
          FROM {_VISIBLE_MESSAGES} WHERE session_id = :id AND {among_item_ids_sql("id")}
          ORDER BY occurred_at DESC, id DESC LIMIT {RECENT_MESSAGES}) message
    LEFT JOIN LATERAL (SELECT key AS speaker_key, name AS speaker_name FROM ingest.published_peers
                       WHERE id = speaker_id LIMIT 1) peer ON true
    ORDER BY occurred_at DESC, id DESC
    """,
)


async def session_card(card_reader: CardReader, key: str) -> pb.Card | None:
    """Return None if the reader can see no session with this key."""
    uow, access = card_reader.uow, card_reader.access
    reader = {"reader": access.reader_id, "scopes": access.scope_ids}
    session = await uow.row(SELECT_SESSION, **reader, key=key, nearest_first=access.nearest_first)
    if session is None:
        return None
    if not (
        messages := await uow.rows(
            SELECT_RECENT_MESSAGES, **reader, id=session.id, item_ids=card_reader.item_ids
        )
    ):
        return None
    statements = await card_reader.entries([CardKey(session.id, session.scope_id)])
    quotes = [_quote(message) for message in messages if _is_quotable(message)][:MAX_QUOTES]
    entries = filter(None, chain(*zip_longest(statements, quotes)))
    return pb.Card(
        type=pb.CARD_TYPE_SESSION, key=key, title=_title(session, messages), entries=entries
    )


def _title(session: _Session, messages: list[_Message]) -> str:
    names = {m.speaker_name or m.speaker_key for m in messages if m.speaker_key}
    speakers = ", ".join(sorted(names)[:MAX_SPEAKERS])
    days = {at_offset(each.occurred_at, each.utc_offset).date() for each in (session, messages[0])}
    return f"This session ({speakers}; {' to '.join(map(str, sorted(days)))})"


def _is_quotable(message: _Message) -> bool:
    """A message that gave a statement is never quoted: that would undo the statement's erasure."""
    if message.role != "user" or message.gave_statements:
        return False
    plain = folded(message.content)
    return not PLEASANTRIES.issuperset(words_of(plain)) or bool(unspaced_runs_of(plain))


def _quote(message: _Message) -> pb.CardEntry:
    is_long = len(message.content) > MAX_QUOTE_CHARS
    return pb.CardEntry(
        type=pb.CANDIDATE_TYPE_MESSAGE,
        id=str(message.id),
        text=message.content[: MAX_QUOTE_CHARS - 1] + "…" if is_long else message.content,
        peer_key=message.speaker_key,
        role=ingest_pb2.ROLE_USER,
        said_at=format_time(message.occurred_at, message.utc_offset) or "",
        source_message_ids=[str(message.id)],
    )
