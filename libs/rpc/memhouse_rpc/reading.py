"""Whom a read is for, and which scopes it covers. What they see there is decided in SQL."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

_SCOPES = """
    SELECT id, path,
           member_keys IS NULL OR coalesce(:reader_key = ANY (member_keys), false) AS open,
           (SELECT id FROM ingest.published_peers WHERE key = :reader_key) AS reader_id
    FROM ingest.published_scopes WHERE id = ANY (:lineage)
"""
LINEAGE = text(_SCOPES)
WITH_DESCENDANTS = text(f"{_SCOPES} OR starts_with(path, :prefix)")


@dataclass(frozen=True, slots=True)
class Reading:
    reader_id: UUID | None  # None sees only what every reader may
    paths: dict[UUID, str]

    @property
    def scope_ids(self) -> list[UUID]:
        return list(self.paths)


async def reading_at(
    uow: UnitOfWork, caller: Caller, scope_path: str, peer_key: str, *, descendants: bool = False
) -> Reading:
    path = scopes.parse(scope_path)
    caller.require(PERMISSION_READ, path)
    rows = await uow.rows(
        WITH_DESCENDANTS if descendants else LINEAGE,
        reader_key=caller.acting_key(peer_key),
        lineage=[scopes.id_of(caller.account_id, level) for level in scopes.lineage(path)],
        prefix=scopes.descendant_prefix(path),
    )
    closed = {row.path for row in rows if not row.open}
    paths = {
        row.id: row.path
        for row in rows
        if caller.may(PERMISSION_READ, row.path) and closed.isdisjoint(scopes.lineage(row.path))
    }
    return Reading(rows[0].reader_id if rows else None, paths)
