"""Reads the window of each anchor, through the views that ingest publishes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from uuid import UUID

from sqlalchemy import text

from memhouse_extraction.window import Peer, Turn, Window
from memhouse_models.availability import ModelAvailability, read_availability
from memhouse_models.endpoints import ModelRole
from memhouse_rpc.wire_values import at_offset
from memhouse_store.database import Store
from memhouse_store.legacy import Rows

WINDOW_MESSAGES = 6
GROUP_ANCHORS = 32

TURNS = text("""
    SELECT anchor.id AS anchor_id, turn.*
    FROM ingest.published_messages anchor, LATERAL (
        SELECT id, session_id, speaker_id, role, content, occurred_at, utc_offset
        FROM ingest.masked_messages
        WHERE session_id = anchor.session_id
          AND (occurred_at, id) <= (anchor.occurred_at, anchor.id)
        ORDER BY occurred_at DESC, id DESC LIMIT :size) turn
    WHERE anchor.id = ANY (:ids) AND anchor.extracted_at IS NULL
    ORDER BY turn.occurred_at, turn.id
""")
PEERS = text("""
    SELECT session_id, id, key, name FROM ingest.published_participants, LATERAL (
        SELECT * FROM ingest.published_peers WHERE id = peer_id AND kind = 'person' LIMIT 1) peer
    WHERE session_id = ANY (:session_ids)
    UNION ALL
    SELECT NULL, id, key, name FROM ingest.published_peers WHERE kind = 'agent'
    ORDER BY key
""")

Anchors = Sequence[UUID]  # of one session


@dataclass(frozen=True, slots=True)
class WindowRead:
    windows: list[Window]  # an anchor that is stamped or gone has none
    standing: ModelAvailability


async def read_windows(
    store: Store, account_id: UUID, asked: Sequence[Anchors]
) -> list[WindowRead]:
    """Runs that begin together share one read."""
    async with store.unit_of_work(account_id, lookups=True) as uow:
        rows = await uow.rows(TURNS, ids=list(chain(*asked)), size=WINDOW_MESSAGES)
        peers = await uow.rows(PEERS, session_ids=list({row.session_id for row in rows}))
        standing = await read_availability(uow, ModelRole.INGEST_EXTRACTOR)
    return [
        WindowRead(_windows([row for row in rows if row.anchor_id in anchors], peers), standing)
        for anchors in map(frozenset, asked)
    ]


def _windows(rows: Rows, known: Rows) -> list[Window]:
    if not rows:
        return []
    peers = {
        row.id: Peer(row.id, row.key, row.name, is_agent=row.session_id is None)
        for row in known
        if row.session_id in (None, rows[0].session_id)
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
