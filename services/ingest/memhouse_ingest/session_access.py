"""Keeps a pinned caller out of other people's group sessions, and out of private scopes."""

from collections.abc import Sequence
from uuid import UUID

from memhouse.errors import PermissionDenied
from memhouse_ingest.turns import Turn
from memhouse_rpc.scope_access import is_closed_to
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

# A session that has no participants yet is open to anyone.
HAS_ONLY_OTHER_PARTICIPANTS = Statement("""
    SELECT true FROM ingest.participants JOIN ingest.peers ON id = peer_id
    WHERE session_id = :session_id HAVING NOT bool_or(key = :key)
""")


async def require_session_access(
    uow: UnitOfWork, pinned_turns: Sequence[tuple[Turn, UUID]]
) -> None:
    """Raise PermissionDenied unless each turn may be added to its session, given by id."""
    first_turns: dict[UUID, Turn] = {}
    for turn, session_id in pinned_turns:
        if first_turns.setdefault(session_id, turn).peer_key != turn.peer_key:
            # Two callers in one group commit. It is then split, and each is checked alone.
            raise not_a_participant(turn)
    for session_id, turn in sorted(first_turns.items()):
        await uow.lock(session_id)  # or two callers could both be its first participant
        if await uow.exists(HAS_ONLY_OTHER_PARTICIPANTS, session_id=session_id, key=turn.peer_key):
            raise not_a_participant(turn)
        if await is_closed_to(uow, turn.peer_key, turn.scope_path):
            field = f"{turn.field_prefix}scope_path"
            raise PermissionDenied(f"{field} is private to its members.", field)


def not_a_participant(turn: Turn) -> PermissionDenied:
    field = f"{turn.field_prefix}session_id"
    return PermissionDenied(f"{field} is other people's. Only a relay can add a speaker.", field)
