"""Reads the window of each anchor, through the views that ingest publishes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

from memhouse_extraction.changes.memory import (
    RECENT_STATEMENTS,
    Memory,
    Speaker,
    StatementRow,
    memories_of,
)
from memhouse_extraction.window import Peer, Turn, Window
from memhouse_models.availability import ModelAvailability
from memhouse_models.endpoints import ModelRole
from memhouse_rpc.wire_values import at_offset
from memhouse_store.database import Store
from memhouse_store.sql import Query

WINDOW_MESSAGES = 6
ANCHORS_PER_READ = 32


class TurnRow(NamedTuple):
    """One message in one anchor's window."""

    anchor_id: UUID
    id: UUID
    scope_id: UUID
    session_id: UUID
    speaker_id: UUID | None
    role: str
    content: str
    occurred_at: datetime
    utc_offset: int


class PeerRow(NamedTuple):
    """A person in a session, or one of the Account's agents."""

    session_id: UUID | None  # None for an agent
    id: UUID
    key: str
    name: str | None


class _Read(NamedTuple):
    """The fields of each `TurnRow` and `PeerRow`, the statements, and the models' availability."""

    turns: list[tuple[Any, ...]]
    peers: list[tuple[Any, ...]]
    statements: list[StatementRow]  # the driver's records, which are read by position
    availability: dict[str, Any]


READ_WINDOWS = Query(
    _Read,
    """
    SELECT * FROM routines.read_windows(:service, :account, :ids, :size, :recent)
        AS (turns record[], peers record[], statements routines.own_statement[], availability jsonb)
    """,
)

AnchorIds = Sequence[UUID]  # of one session


@dataclass(frozen=True, slots=True)
class WindowRead:
    """What a run reads before its model call."""

    windows: list[Window]  # none for an anchor that is already extracted, or erased
    availability: ModelAvailability
    speakers: Mapping[UUID, Speaker]  # by anchor, for those that are a person's turn
    memories: Mapping[Speaker, Memory]  # their most recent statements


async def read_windows(
    store: Store, account_id: UUID, requests: Sequence[AnchorIds]
) -> list[WindowRead]:
    """Read for several runs in one round trip, and return one result for each request."""
    (read,) = await store.call(
        account_id,
        READ_WINDOWS,
        ids=list(chain(*requests)),
        size=WINDOW_MESSAGES,
        recent=RECENT_STATEMENTS,
    )
    rows, peers = list(map(TurnRow._make, read.turns)), list(map(PeerRow._make, read.peers))
    availability = ModelAvailability.of(read.availability, ModelRole.INGEST_EXTRACTOR)
    speakers = _speakers(rows, peers)
    memories = memories_of(speakers.values(), read.statements)
    own_rows = ([row for row in rows if row.anchor_id in ids] for ids in map(frozenset, requests))
    return [
        WindowRead(_windows(each, peers), availability, speakers, memories) for each in own_rows
    ]


def _speakers(rows: Sequence[TurnRow], peer_rows: Sequence[PeerRow]) -> dict[UUID, Speaker]:
    names = {row.id: row.name or "" for row in peer_rows if row.session_id}
    return {
        row.id: Speaker(row.speaker_id, row.scope_id, names[row.speaker_id])
        for row in rows
        if row.id == row.anchor_id and row.role == "user" and row.speaker_id in names
    }


def _windows(rows: Sequence[TurnRow], peer_rows: Sequence[PeerRow]) -> list[Window]:
    if not rows:
        return []
    peers = {
        row.id: Peer(row.id, row.key, row.name, is_agent=row.session_id is None)
        for row in peer_rows
        if row.session_id in (None, rows[0].session_id)
    }
    turns: dict[UUID, Turn] = {}
    turns_by_anchor: dict[UUID, list[Turn]] = defaultdict(list)
    for row in rows:
        if row.id not in turns:
            at = at_offset(row.occurred_at, row.utc_offset)
            alias = f"m{len(turns) + 1}"
            speaker = peers.get(row.speaker_id) if row.speaker_id else None
            turns[row.id] = Turn(row.id, alias, speaker, row.role, at, row.content)
        turns_by_anchor[row.anchor_id].append(turns[row.id])
    subjects = tuple(peer for peer in peers.values() if not peer.is_agent)
    agent_keys = frozenset(peer.key for peer in peers.values() if peer.is_agent)
    return [
        Window(tuple(turns_by_anchor[id_]), subjects, agent_keys)
        for id_ in turns
        if id_ in turns_by_anchor
    ]
