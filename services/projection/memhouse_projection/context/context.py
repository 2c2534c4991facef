"""One request for context: the reader's profile, the session, their groups, and each scope."""

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardReader
from memhouse_projection.context.layout import lay_out
from memhouse_projection.context.session_card import session_card
from memhouse_projection.items import EVERYONE
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import require_read_access
from memhouse_store.database import Store

DEFAULT_BUDGET = 4000
SHORTEST_LINE = 68  # its date and its source take that much

LATEST_GROUPS = 10

GROUPS = text(f"""
    SELECT session_id, scope_id FROM ingest.published_participants
    WHERE peer_id = :reader AND scope_id = ANY (:scopes)
      AND (SELECT is_group FROM ingest.published_sessions WHERE id = session_id)
    ORDER BY (SELECT max(occurred_at) FROM ingest.published_messages m
              WHERE m.session_id = published_participants.session_id) DESC, session_id DESC
    LIMIT {LATEST_GROUPS}
""")
READER = text("SELECT key, name FROM ingest.published_peers WHERE id = :id")


async def get_context(
    store: Store, request: pb.GetContextRequest, caller: Caller
) -> pb.GetContextResponse:
    budget = request.budget_chars if request.HasField("budget_chars") else DEFAULT_BUDGET
    cards = []
    async with store.unit_of_work(caller.account_id, lookups=True, snapshot=True) as uow:
        reading = await require_read_access(uow, caller, request.scope_path, request.peer_key)
        reader = await CardReader.of(uow, reading, budget // SHORTEST_LINE + 1)
        if reading.reader_id and (peer := await uow.row(READER, id=reading.reader_id)):
            entries = await reader.statements([(reading.reader_id, s) for s in reading.scope_ids])
            title = f"About {peer.name or peer.key}"
            cards.append(
                pb.Card(type=pb.CARD_TYPE_PROFILE, key=peer.key, title=title, entries=entries)
            )
        if request.session_id and (summary := await session_card(reader, request.session_id)):
            cards.append(summary)
        if groups := await uow.rows(GROUPS, reader=reading.reader_id, scopes=reading.scope_ids):
            entries = await reader.statements([(g.session_id, g.scope_id) for g in groups])
            title = "From group conversations"
            cards.append(pb.Card(type=pb.CARD_TYPE_GROUPS, title=title, entries=entries))
        for scope_id in reading.nearest_first:
            path, entries = reading.paths[scope_id], await reader.statements([(EVERYONE, scope_id)])
            cards.append(
                pb.Card(
                    type=pb.CARD_TYPE_SCOPE, key=path, title=f"Known in {path}", entries=entries
                )
            )
    return lay_out(cards, budget)
