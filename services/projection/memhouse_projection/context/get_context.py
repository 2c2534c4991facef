"""Collects a context's cards: the reader's profile, the session, their groups, and each scope."""

from typing import NamedTuple

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardKey, CardReader
from memhouse_projection.context.rendering import render_context
from memhouse_projection.context.session_card import session_card
from memhouse_projection.items import EVERYONE
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import require_read_access
from memhouse_store.database import Store
from memhouse_store.sql import Query

DEFAULT_BUDGET_CHARS = 4000
MIN_LINE_CHARS = 68  # the date and the source's id, which every line has
MAX_GROUPS = 10


class _Peer(NamedTuple):
    key: str
    name: str | None


SELECT_RECENT_GROUPS = Query(
    CardKey,
    f"""
    SELECT session_id AS card, scope_id FROM ingest.published_participants
    WHERE peer_id = :reader AND scope_id = ANY (:scopes)
      AND (SELECT is_group FROM ingest.published_sessions WHERE id = session_id)
    ORDER BY (SELECT max(occurred_at) FROM ingest.published_messages m
              WHERE m.session_id = published_participants.session_id) DESC, session_id DESC
    LIMIT {MAX_GROUPS}
    """,
)
SELECT_PEER = Query(_Peer, "SELECT key, name FROM ingest.published_peers WHERE id = :id")


async def get_context(
    store: Store, request: pb.GetContextRequest, caller: Caller
) -> pb.GetContextResponse:
    budget = request.budget_chars if request.HasField("budget_chars") else DEFAULT_BUDGET_CHARS
    cards = []
    async with store.unit_of_work(caller.account_id, generic_plans=True, snapshot=True) as uow:
        access = await require_read_access(uow, caller, request.scope_path, request.peer_key)
        reader_id, scope_ids = access.reader_id, access.scope_ids
        card_reader = await CardReader.open(uow, access, budget // MIN_LINE_CHARS + 1)
        if reader_id and (peer := await uow.row(SELECT_PEER, id=reader_id)):
            entries = await card_reader.entries([CardKey(reader_id, each) for each in scope_ids])
            title = f"About {peer.name or peer.key}"
            cards.append(
                pb.Card(type=pb.CARD_TYPE_PROFILE, key=peer.key, title=title, entries=entries)
            )
        if request.session_id and (summary := await session_card(card_reader, request.session_id)):
            cards.append(summary)
        if groups := await uow.rows(SELECT_RECENT_GROUPS, reader=reader_id, scopes=scope_ids):
            entries = await card_reader.entries(groups)
            title = "From group conversations"
            cards.append(pb.Card(type=pb.CARD_TYPE_GROUPS, title=title, entries=entries))
        for scope_id in access.nearest_first:
            path = access.paths[scope_id]
            entries = await card_reader.entries([CardKey(EVERYONE, scope_id)])
            title = f"Known in {path}"
            cards.append(pb.Card(type=pb.CARD_TYPE_SCOPE, key=path, title=title, entries=entries))
    return render_context(cards, budget)
