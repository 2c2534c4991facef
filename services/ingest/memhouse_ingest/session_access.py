"""Keeps a pinned caller out of other people's group sessions, and out of private scopes."""

from collections.abc import Container, Sequence
from uuid import UUID

from memhouse.errors import PermissionDenied
from memhouse_ingest.session_routing import Session
from memhouse_ingest.turns import Turn


def require_session_access(
    pinned_turns: Sequence[tuple[Turn, Session]], closed: Container[tuple[str, str]]
) -> None:
    """Raise PermissionDenied unless each turn may be added to its session.

    `closed` has the pairs of a Peer's key and a scope's path that is private to others.
    """
    first_keys: dict[UUID, str] = {}
    for turn, session in pinned_turns:
        if first_keys.setdefault(session.id, turn.peer_key) != turn.peer_key:
            # Two callers in one group commit. It is then split, and each is checked alone.
            raise not_a_participant(turn)
        # A session that has no participants yet is open to anyone.
        if session.has_participants and turn.peer_key not in session.participant_keys:
            raise not_a_participant(turn)
        if (turn.peer_key, turn.scope_path) in closed:
            field = f"{turn.field_prefix}scope_path"
            raise PermissionDenied(f"{field} is private to its members.", field)


def not_a_participant(turn: Turn) -> PermissionDenied:
    field = f"{turn.field_prefix}session_id"
    return PermissionDenied(f"{field} is other people's. Only a relay can add a speaker.", field)
