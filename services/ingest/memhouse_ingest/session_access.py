"""A caller who speaks as itself cannot enter other people's groups, or a private scope."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import PermissionDenied
from memhouse_ingest.turns import Turn
from memhouse_rpc.scope_access import is_closed_to
from memhouse_store.unit_of_work import UnitOfWork

IS_STRANGER = text("""
    SELECT NOT bool_or(key = :key) AS stranger FROM ingest.participants
    JOIN ingest.peers ON id = peer_id WHERE session_id = :session_id
""")


async def refuse_strangers(uow: UnitOfWork, entries: Sequence[tuple[Turn, UUID]]) -> None:
    """Each turn comes with its session's id."""
    first: dict[UUID, Turn] = {}
    for turn, session_id in entries:
        if first.setdefault(session_id, turn).peer_key != turn.peer_key:
            raise not_theirs(turn)  # a commit group is then halved, and each is judged alone
    for session_id, turn in sorted(first.items()):
        await uow.lock(session_id)  # two who open a session at once take turns
        if (await uow.one(IS_STRANGER, session_id=session_id, key=turn.peer_key)).stranger:
            raise not_theirs(turn)
        if await is_closed_to(uow, turn.peer_key, turn.scope_path):
            field = f"{turn.place}scope_path"
            raise PermissionDenied(f"{field} is private to its members.", field)


def not_theirs(turn: Turn) -> PermissionDenied:
    field = f"{turn.place}session_id"
    return PermissionDenied(f"{field} is other people's. Only a relay can add a speaker.", field)
