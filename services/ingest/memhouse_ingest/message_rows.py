"""Decides all that an accept writes, as the arguments of `routines.accept_messages`."""

import hashlib
import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import to_json

from memhouse_ingest.attribution import is_spoken_by, resolve_peers, warning_for
from memhouse_ingest.peers import Peer
from memhouse_ingest.session_access import require_session_access
from memhouse_ingest.session_routing import (
    Session,
    SessionAddress,
    addressee_of,
    addresses_of,
    participant_for,
)
from memhouse_ingest.sessions import SessionPlan
from memhouse_ingest.turn_context import TurnContext
from memhouse_ingest.turns import Turn
from memhouse_jobs import queue, runs
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_rpc.wire_values import offset_seconds
from memhouse_store.audit import AuditEntry, ChangeFeed

SALT_BYTES = 16


class Submission(NamedTuple):
    """One request's turns, which are stored together or not at all."""

    actor: str
    turns: Sequence[Turn]
    priority: Priority
    plan: MaintenancePlan
    traceparent: str | None


class MessageRows:
    """The rows for turns that are not replays. Raises the error of any turn that is refused."""

    def __init__(
        self,
        account_id: UUID,
        requests: Sequence[tuple[Submission, Sequence[Turn]]],
        context: TurnContext,
        now: datetime,
    ) -> None:
        self.warnings: dict[UUID, str | None] = {}  # by the id of each message that is stored
        self._context, self._now = context, now
        self._messages: list[dict[str, Any]] = []
        self._extractions: list[Run] = []
        self._audit: list[AuditEntry] = []
        self._scope_paths: dict[str, str] = {}  # by id
        self._joining: set[tuple[UUID, UUID, UUID]] = set()  # the ids of session, Peer and scope
        self._pinned: list[tuple[Turn, Session]] = []

        sent = [(submission, turn) for submission, turns in requests for turn in turns]
        self._peers = resolve_peers([turn for _, turn in sent], context.peers)
        addresses = [each for _, turns in requests for each in addresses_of(turns, self._peers)]
        first_turns: dict[SessionAddress, Turn] = {}
        for address, (_, turn) in zip(addresses, sent, strict=True):
            first_turns.setdefault(address, turn)
        self._sessions = SessionPlan(account_id, context.sessions)
        sessions = self._sessions.resolve(first_turns)
        salts = secrets.token_bytes(SALT_BYTES * len(sent))
        for at, (address, (submission, turn)) in enumerate(zip(addresses, sent, strict=True)):
            salt = salts[at * SALT_BYTES : (at + 1) * SALT_BYTES]
            self._add(submission, turn, sessions[address], salt)
        require_session_access(self._pinned, context.closed)
        places = {(run.scope_id, run.plan) for run in self._extractions}
        refreshes = [runs.refresh(scope, plan, now) for scope, plan in places if scope and plan]
        self.runs = queue.prepare(account_id, self._extractions + refreshes, now)

    def _add(self, submission: Submission, turn: Turn, session: Session, salt: bytes) -> None:
        peer, scope_id = self._peers.get(turn.peer_key), session.scope_id
        speaker = peer if peer and is_spoken_by(turn, peer) else None
        if turn.pinned:
            self._pinned.append((turn, session))
        participant = participant_for(turn, session, speaker, self._peers.get(session.owner_key))
        if participant and participant.key not in session.participant_keys:
            self._joining.add((session.id, participant.id, scope_id))
        if turn.is_empty:
            return
        self._scope_paths[scope_text := str(scope_id)] = turn.scope_path
        self.warnings[turn.id] = warning = warning_for(turn, peer)
        occurred_at, request_hash = turn.occurred_at or self._now, turn.request_hash()
        speaker_id = speaker.id if speaker else None
        row = {
            "id": str(turn.id),
            "scope_id": scope_text,
            "session_id": str(session.id),
            "speaker_id": speaker_id and str(speaker_id),
            "role": turn.role,
            "content": turn.content,
            "salt": salt.hex(),
            "occurred_at": occurred_at.astimezone(UTC),  # PostgreSQL reads only some offsets
            "utc_offset": offset_seconds(occurred_at),
            "request_id": turn.stored_request_id,
            "request_hash": request_hash and request_hash.hex(),
            "warning": warning,
            "with_peer_id": _addressee_in_group(turn, session, self._peers),
            "tags": turn.tagged.tags,
            "metadata": turn.tagged.metadata,
        }
        self._messages.append({name: value for name, value in row.items() if value is not None})
        self._extractions.append(
            runs.extraction(
                turn.id, scope_id, submission.plan, submission.priority, submission.traceparent
            )
        )
        content_hash = hashlib.sha256(salt + turn.content.encode()).digest()
        detail = {"speaker_peer_id": speaker_id, "content_hash": content_hash}
        self._audit.append(
            AuditEntry(
                submission.actor, "message.accepted", turn.id, scope_id, detail, ChangeFeed.SOURCES
            )
        )

    def arguments(self) -> dict[str, object]:
        """Rows are sent as JSON, which takes a fraction of the time that the driver's arrays do."""
        audit = {
            "actors": [entry.actor for entry in self._audit],
            "actions": [entry.action for entry in self._audit],
            "resource_ids": [row["id"] for row in self._messages],
            "scope_ids": [row["scope_id"] for row in self._messages],
            "details": [entry.detail_json() for entry in self._audit],
            "feeds": [str(entry.feed) for entry in self._audit],  # an enum is slow to encode
        }
        return {
            "wanted": self._context.wanted,
            "expected": self._context.found,
            "directory": to_json(
                {k: rows for k, rows in self._directory().items() if rows}
            ).decode(),
            "scopes": to_json(self._scope_paths).decode(),
            "messages": to_json(self._messages).decode(),
            "accepted_at": self._now,
            "runs": self.runs.runs,
            "audit": to_json(audit).decode(),
        }

    def _directory(self) -> dict[str, Collection[object]]:
        """What to lock, and what to add besides the messages. Sorting keeps the lock order."""
        context, created = self._context, sorted(self._sessions.created, key=_session_order)
        ownerless = (by_owner[""] for by_owner in context.sessions.values() if "" in by_owner)
        scope_ids = {path: session.scope_id for (path, _), session in created}
        return {
            "unclaimed": [session.id for session in ownerless if session.is_unclaimed],
            "entered": sorted({session.id for _, session in self._pinned}),
            "peers": [p for k, p in sorted(self._peers.items()) if p is not context.peers.get(k)],
            "claims": [{"id": s.id, "owner_key": s.owner_key} for s in self._sessions.claimed],
            "scopes": [{"id": scope_id, "path": path} for path, scope_id in scope_ids.items()],
            "sessions": [
                {
                    "id": session.id,
                    "scope_id": session.scope_id,
                    "key": key,
                    "owner_key": session.owner_key,
                    "is_group": session.is_group,
                }
                for (_, key), session in created
            ],
            "participants": [
                {"session_id": session_id, "peer_id": peer_id, "scope_id": scope_id}
                for session_id, peer_id, scope_id in sorted(self._joining)
            ],
        }


def _session_order(named: tuple[tuple[str, str], Session]) -> tuple[str, ...]:
    return (*named[0], named[1].owner_key)


def _addressee_in_group(turn: Turn, session: Session, peers: Mapping[str, Peer]) -> UUID | None:
    """Whom an assistant's or a tool's turn in a group is for. Erasing them erases the turn too."""
    if not session.is_group or turn.role == "user":
        return None
    addressee = peers.get(addressee_of(turn, peers.get(turn.peer_key)) or "")
    return addressee.id if addressee else None
