"""A session's summary: who spoke and when, its facts, and its latest turns that gave none."""

from itertools import chain, zip_longest

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardReader
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import STOP_WORDS, runs_of, words_of
from memhouse_rpc.wire_values import at_offset, format_time

LATEST_TURNS = 40
MOST_TURNS = 8
MOST_SPEAKERS = 8
TURN_CHARS = 300
_PLEASANTRIES = """bye cheers cool fine good goodbye got great hello hey hi lot morning much nice
    no ok okay perfect please sounds sure thank thanks very welcome yeah yep yes"""
PLEASANTRIES = STOP_WORDS.union(_PLEASANTRIES.split())

_MESSAGES = "ingest.messages_for(:reader, :scopes, NULL)"
# The nearest scope that has one by this key.
SESSION = text(f"""
    SELECT session.*, first.* FROM unnest(:nearest_first ::uuid[]) AS s (id),
        LATERAL (SELECT ingest.session_of(:reader, s.id, :key) AS id, s.id AS scope_id OFFSET 0)
            session,
        LATERAL (SELECT occurred_at, utc_offset FROM {_MESSAGES} WHERE session_id = session.id
                 ORDER BY occurred_at LIMIT 1) first
    LIMIT 1
""")
# A turn that gave a statement is left to it, so an erased one's words are not quoted either.
TURNS = text(f"""
    SELECT turn.*, peer.*,
        gave_statements OR (SELECT true FROM governance.published_support
                            WHERE observation_id = id LIMIT 1) AS cited
    FROM (SELECT id, speaker_id, role, left(content, {TURN_CHARS + 1}) AS content, occurred_at,
                 utc_offset, gave_statements
          FROM {_MESSAGES} WHERE session_id = :id
          ORDER BY occurred_at DESC, id DESC LIMIT {LATEST_TURNS}) turn
    LEFT JOIN LATERAL (SELECT key, name FROM ingest.published_peers WHERE id = speaker_id LIMIT 1)
        peer ON true
    ORDER BY occurred_at DESC, id DESC
""")


def _says_something(content: str) -> bool:
    plain = folded(content)
    return not PLEASANTRIES.issuperset(words_of(plain)) or bool(runs_of(plain))


async def session_card(cards: CardReader, key: str) -> pb.Card | None:
    reading = cards.reading
    reader = {"reader": reading.reader_id, "scopes": reading.scope_ids}
    session = await cards.uow.row(SESSION, **reader, key=key, nearest_first=reading.nearest_first)
    if session is None or not (turns := await cards.uow.rows(TURNS, **reader, id=session.id)):
        return None
    quoted = [
        pb.CardEntry(
            type=pb.CANDIDATE_TYPE_MESSAGE,
            id=str(turn.id),
            text=turn.content[: TURN_CHARS - 1] + "…"
            if len(turn.content) > TURN_CHARS
            else turn.content,
            peer_key=turn.key,
            said_at=format_time(turn.occurred_at, turn.utc_offset) or "",
            source_message_ids=[str(turn.id)],
        )
        for turn in turns
        if turn.role == "user" and not turn.cited and _says_something(turn.content)
    ]
    facts = await cards.statements([(session.id, session.scope_id)])
    speakers = sorted({turn.name or turn.key for turn in turns if turn.key})[:MOST_SPEAKERS]
    days = {at_offset(each.occurred_at, each.utc_offset).date() for each in (session, turns[0])}
    title = f"This session ({', '.join(speakers)}; {' to '.join(map(str, sorted(days)))})"
    entries = filter(None, chain(*zip_longest(facts, quoted[:MOST_TURNS])))
    return pb.Card(type=pb.CARD_TYPE_SESSION, key=key, title=title, entries=entries)
