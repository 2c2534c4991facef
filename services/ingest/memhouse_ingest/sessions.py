"""Scopes, sessions and their participants, each made on first write."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import text

from memhouse_store import scopes
from memhouse_store.bulk import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

FIND = text("""
    SELECT id, scope_id, key FROM ingest.sessions
    WHERE key = ANY (:keys) AND scope_id = ANY (:scope_ids)
""")
ADD_SCOPES = BulkInsert("ingest.scopes", "ON CONFLICT DO NOTHING", id="uuid", path="text")
ADD_SESSIONS = BulkInsert(
    "ingest.sessions", "ON CONFLICT DO NOTHING", id="uuid", scope_id="uuid", key="text"
)
ADD_PARTICIPANTS = BulkInsert(
    "ingest.participants",
    "ON CONFLICT DO NOTHING",
    session_id="uuid",
    peer_id="uuid",
    scope_id="uuid",
)

SessionName = tuple[str, str]  # a scope's path, and the session's key in it
Session = tuple[UUID, UUID]  # the ids of the scope and the session


async def resolve_sessions(
    uow: UnitOfWork, names: Collection[SessionName]
) -> dict[SessionName, Session]:
    ids = {path: scopes.id_of(uow.account_id, path) for path in {path for path, _ in names}}

    async def find() -> dict[tuple[UUID, str], UUID]:
        rows = await uow.rows(FIND, keys=[key for _, key in names], scope_ids=list(ids.values()))
        return {(row.scope_id, row.key): row.id for row in rows}

    found = await find()
    if missing := sorted(name for name in names if (ids[name[0]], name[1]) not in found):
        await uow.insert(ADD_SCOPES, [{"id": ids[path], "path": path} for path, _ in missing])
        await uow.insert(
            ADD_SESSIONS,
            [{"id": new_id(), "scope_id": ids[path], "key": key} for path, key in missing],
        )
        found = await find()
    return {(path, key): (ids[path], found[ids[path], key]) for path, key in names}


async def add_participants(uow: UnitOfWork, joining: Collection[tuple[Session, UUID]]) -> None:
    rows = [
        {"scope_id": scope_id, "session_id": session_id, "peer_id": peer_id}
        for (scope_id, session_id), peer_id in sorted(joining)
    ]
    await uow.insert(ADD_PARTICIPANTS, rows)
