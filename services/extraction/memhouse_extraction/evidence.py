"""Reads the window of each anchor, through the views that ingest publishes."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse_extraction.window import Peer, Turn, Window
from memhouse_rpc.values import at_offset
from memhouse_store.unit_of_work import UnitOfWork

WINDOW_MESSAGES = 6

TURNS = text("""
    SELECT anchor.id AS anchor_id, turn.*
    FROM ingest.published_messages anchor, LATERAL (
        SELECT id, session_id, speaker_id, role, content, occurred_at, utc_offset
        FROM ingest.published_messages
        WHERE session_id = anchor.session_id
          AND (occurred_at, id) <= (anchor.occurred_at, anchor.id)
        ORDER BY occurred_at DESC, id DESC LIMIT :size) turn
    WHERE anchor.id = ANY (:ids) AND anchor.extracted_at IS NULL
    ORDER BY turn.occurred_at, turn.id
""")
PEERS = text("""
    SELECT id, key, name, false AS is_agent FROM ingest.published_peers
    WHERE kind = 'person' AND id = ANY (ARRAY(
        SELECT peer_id FROM ingest.published_participants WHERE session_id = :session_id))
    UNION ALL
    SELECT id, key, name, true FROM ingest.published_peers WHERE kind = 'agent'
    ORDER BY key
""")


async def read_windows(uow: UnitOfWork, anchor_ids: Sequence[UUID]) -> list[Window]:
    """The anchors are of one session. One that is stamped or gone has no window."""
    rows = await uow.rows(TURNS, ids=anchor_ids, size=WINDOW_MESSAGES)
    if not rows:
        return []
    peers = {
        row.id: Peer(**row._asdict())
        for row in await uow.rows(PEERS, session_id=rows[0].session_id)
    }
    turns: dict[UUID, Turn] = {}
    of_anchor: dict[UUID, list[Turn]] = defaultdict(list)
    for row in rows:
        if row.id not in turns:
            at = at_offset(row.occurred_at, row.utc_offset)
            alias = f"m{len(turns) + 1}"
            turns[row.id] = Turn(
                row.id, alias, peers.get(row.speaker_id), row.role, at, row.content
            )
        of_anchor[row.anchor_id].append(turns[row.id])
    subjects = tuple(peer for peer in peers.values() if not peer.is_agent)
    agent_keys = frozenset(peer.key for peer in peers.values() if peer.is_agent)
    return [
        Window(tuple(of_anchor[id_]), subjects, agent_keys) for id_ in turns if id_ in of_anchor
    ]
