"""A session's card: who spoke and when, its statements, and recent messages that gave none."""

from itertools import chain, zip_longest

from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardReader
from memhouse_projection.context.card_rows import CardKey, RecentMessage, SessionRow
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import STOP_WORDS, unspaced_runs_of, words_of
from memhouse_rpc.wire_values import at_offset, format_time

MAX_QUOTES = 8
MAX_QUOTE_CHARS = 300
MAX_SPEAKERS = 8
_PLEASANTRIES = """bye cheers cool fine good goodbye got great hello hey hi lot morning much nice
    no ok okay perfect please sounds sure thank thanks very welcome yeah yep yes"""
PLEASANTRIES = STOP_WORDS.union(_PLEASANTRIES.split())


def session_card(card_reader: CardReader, key: str) -> pb.Card | None:
    """Return None if the reader can see no session with this key."""
    if not (messages := card_reader.rows.recent_messages):
        return None
    (session,) = card_reader.rows.sessions
    statements = card_reader.entries([CardKey(session.id, session.scope_id)])
    quotes = [_quote(message) for message in messages if _is_quotable(message)][:MAX_QUOTES]
    entries = filter(None, chain(*zip_longest(statements, quotes)))
    return pb.Card(
        type=pb.CARD_TYPE_SESSION, key=key, title=_title(session, messages), entries=entries
    )


def _title(session: SessionRow, messages: list[RecentMessage]) -> str:
    names = {m.speaker_name or m.speaker_key for m in messages if m.speaker_key}
    speakers = ", ".join(sorted(names)[:MAX_SPEAKERS])
    days = {at_offset(each.occurred_at, each.utc_offset).date() for each in (session, messages[0])}
    return f"This session ({speakers}; {' to '.join(map(str, sorted(days)))})"


def _is_quotable(message: RecentMessage) -> bool:
    """A message that gave a statement is never quoted: that would undo the statement's erasure."""
    if message.role != "user" or message.gave_statements:
        return False
    plain = folded(message.content)
    return not PLEASANTRIES.issuperset(words_of(plain)) or bool(unspaced_runs_of(plain))


def _quote(message: RecentMessage) -> pb.CardEntry:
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
