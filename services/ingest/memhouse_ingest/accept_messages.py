"""The observation transaction: messages, their runs and jobs, and their audit entries."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from asyncpg import IntegrityConstraintViolationError

from memhouse_ingest.attribution import resolve_peers, speaks_for, warning_for
from memhouse_ingest.idempotency import find_replays
from memhouse_ingest.peers import Peer
from memhouse_ingest.session_access import refuse_strangers
from memhouse_ingest.session_routing import Address, Session, addressee_of, addresses_of, reader_of
from memhouse_ingest.sessions import add_participants, resolve_sessions
from memhouse_ingest.turns import Turn
from memhouse_jobs import queue, runs
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.wire_values import offset_seconds
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.database import Store
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import metrics

GROUP_MESSAGES = 500
GROUP_CHARACTERS = 16 * 2**20

ADD_MESSAGES = BulkInsert(
    "ingest.messages",
    id="uuid",
    scope_id="uuid",
    session_id="uuid",
    speaker_id="uuid",
    role="text",
    content="text",
    salt="bytea",
    occurred_at="timestamptz",
    utc_offset="integer",
    request_id="text",
    request_hash="bytea",
    warning="text",
    created_at="timestamptz",
    shared="boolean",
    with_peer_id="uuid",
)


@dataclass(frozen=True, slots=True)
class Submission:
    """One call's turns, which are stored together or not at all."""

    actor: str
    turns: Sequence[Turn]
    priority: Priority
    plan: MaintenancePlan
    traceparent: str | None

    def share_of_group(self) -> float:
        characters = sum(len(turn.content) for turn in self.turns)
        return max(len(self.turns) / GROUP_MESSAGES, characters / GROUP_CHARACTERS)


class Accepted(NamedTuple):
    message_id: UUID
    warning: str | None
    is_replay: bool
    differs: bool


async def accept(
    store: Store, account_id: UUID, submissions: Sequence[Submission]
) -> list[list[Accepted]]:
    try:
        return await _accept(store, account_id, submissions)
    except IntegrityConstraintViolationError:
        # Another replica has just stored one of the request ids, so it is now a replay.
        return await _accept(store, account_id, submissions)


async def _accept(
    store: Store, account_id: UUID, submissions: Sequence[Submission]
) -> list[list[Accepted]]:
    sent = [(submission, turn) for submission in submissions for turn in submission.turns]
    async with store.unit_of_work(account_id, erasure_lock=True) as uow:
        replays = await find_replays(uow, [turn for _, turn in sent])
        fresh = [
            (submission, turn) for submission, turn in sent if turn.id not in replays.originals
        ]
        warnings = replays.warnings | (await _store(uow, fresh) if fresh else {})
        await uow.commit()
    metrics.MESSAGES.inc(len(fresh))

    def accepted(turn: Turn) -> Accepted:
        message_id = replays.originals.get(turn.id, turn.id)
        return Accepted(
            message_id, warnings[message_id], message_id != turn.id, turn.id in replays.differing
        )

    return [[accepted(turn) for turn in submission.turns] for submission in submissions]


async def _store(
    uow: UnitOfWork, sent: Sequence[tuple[Submission, Turn]]
) -> dict[UUID, str | None]:
    now = datetime.now(UTC)
    peers = await resolve_peers(uow, [turn for _, turn in sent])
    calls = ([turn for _, turn in call] for _, call in groupby(sent, lambda pair: id(pair[0])))
    addresses = [address for turns in calls for address in addresses_of(turns, peers)]
    first_turns: dict[Address, Turn] = {}
    for address, (_, turn) in zip(addresses, sent, strict=True):
        first_turns.setdefault(address, turn)
    sessions = await resolve_sessions(uow, first_turns)
    messages, participants, work, refreshes, warnings = [], set(), [], set(), {}
    entries = []
    for address, (submission, turn) in zip(addresses, sent, strict=True):
        session, peer = sessions[address], peers.get(turn.peer_key)
        scope_id, session_id = session.scope_id, session.id
        speaker = peer if peer and speaks_for(turn, peer) else None
        speaker_id = speaker.id if speaker else None
        if turn.pinned:
            entries.append((turn, session_id))
        salt, occurred_at = secrets.token_bytes(16), turn.occurred_at or now
        warnings[turn.id] = warning_for(turn, peer)
        messages.append(
            {
                "id": turn.id,
                "scope_id": scope_id,
                "session_id": session_id,
                "speaker_id": speaker_id,
                "role": turn.role,
                "content": turn.content,
                "salt": salt,
                "occurred_at": occurred_at,
                "utc_offset": offset_seconds(occurred_at),
                "request_id": turn.stored_request_id,
                "request_hash": turn.request_hash(),
                "warning": warnings[turn.id],
                "created_at": now,
                "shared": session.in_shared_scope,
                "with_peer_id": _addressee_in_group(turn, session, peers),
            }
        )
        if reader := reader_of(turn, session, speaker, peers.get(session.owner_key)):
            participants.add((session, reader.id))
        work.append(
            runs.extraction(
                turn.id, scope_id, submission.plan, submission.priority, submission.traceparent
            )
        )
        refreshes.add((scope_id, submission.plan))
        content_hash = hashlib.sha256(salt + turn.content.encode()).digest()
        detail = {"speaker_peer_id": speaker_id, "content_hash": content_hash}
        uow.audit(
            AuditEntry(
                submission.actor, "message.accepted", turn.id, scope_id, detail, ChangeFeed.SOURCES
            )
        )
    await refuse_strangers(uow, entries)
    await add_participants(uow, participants)
    await uow.insert(ADD_MESSAGES, messages)
    await queue.enqueue(uow, work + [runs.refresh(scope, plan, now) for scope, plan in refreshes])
    return warnings


def _addressee_in_group(turn: Turn, session: Session, peers: Mapping[str, Peer]) -> UUID | None:
    """Erasing that person takes the reply too."""
    if not session.is_group or turn.role == "user":
        return None
    addressee = peers.get(addressee_of(turn, peers.get(turn.peer_key)) or "")
    return addressee.id if addressee else None
