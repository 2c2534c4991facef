"""Whom a read is for, and which scopes it covers. What they see there is decided in SQL."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import FOLDED_LINEAGE, folded_lineage
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

# The root has a row here even if nothing was written to it, as what is shared is shown there.
# A row with no id is not read: it is a private scope that may close those which are, as "/hr "
# closes "/hr".
_SCOPES = """
    SELECT id, path,
           member_keys IS NULL OR coalesce(:reader_key = ANY (member_keys), false) AS open,
           (SELECT id FROM ingest.published_peers WHERE key = :reader_key) AS reader_id
    FROM (SELECT id, path, member_keys FROM ingest.published_scopes WHERE id = ANY (:lineage) {}
          UNION ALL SELECT :root, '/', NULL
          UNION ALL SELECT NULL, path, member_keys FROM {} above WHERE member_keys IS NOT NULL
          {}) s
"""
_PRIVATE_BELOW = """
    UNION ALL SELECT NULL, path, member_keys FROM ingest.published_scope_access
    WHERE member_keys IS NOT NULL AND starts_with(folded_path, :folded_prefix)
      AND NOT starts_with(path, :prefix)
"""
LINEAGE = text(_SCOPES.format("", FOLDED_LINEAGE, ""))
WITH_DESCENDANTS = text(
    _SCOPES.format("OR starts_with(path, :prefix)", FOLDED_LINEAGE, _PRIVATE_BELOW)
)


@dataclass(frozen=True, slots=True)
class ReadAccess:
    reader_id: UUID | None  # None sees only what every reader may
    paths: dict[UUID, str]

    @property
    def scope_ids(self) -> list[UUID]:
        return list(self.paths)

    @property
    def nearest_first(self) -> list[UUID]:
        return sorted(self.paths, key=lambda scope_id: -len(self.paths[scope_id]))

    def path_of(self, scope_id: UUID) -> str:
        """A statement from a scope that is not read here is shown as the root's."""
        return self.paths.get(scope_id, scopes.ROOT)


async def require_read_access(
    uow: UnitOfWork, caller: Caller, scope_path: str, peer_key: str, *, descendants: bool = False
) -> ReadAccess:
    path = scopes.parse(scope_path)
    caller.require(PERMISSION_READ, path)
    return await read_access_at(uow, caller, path, peer_key, descendants=descendants)


async def read_access_at(
    uow: UnitOfWork, caller: Caller, path: str, peer_key: str = "", *, descendants: bool = False
) -> ReadAccess:
    """What the caller may read there, which need not include the scope itself."""
    lineage = [scopes.id_of(caller.account_id, level) for level in scopes.lineage(path)]
    rows = await uow.rows(
        WITH_DESCENDANTS if descendants else LINEAGE,
        reader_key=caller.acting_key(peer_key),
        lineage=lineage,
        root=lineage[-1],
        prefix=scopes.descendant_prefix(path),
        folded_prefix=scopes.descendant_prefix(scopes.fold(path)),
        **folded_lineage(caller.account_id, path),
    )
    closed = {scopes.fold(row.path) for row in rows if not row.open}
    paths = {
        row.id: row.path
        for row in rows
        if row.id
        and caller.may(PERMISSION_READ, row.path)
        and closed.isdisjoint(scopes.lineage(scopes.fold(row.path)))
    }
    return ReadAccess(rows[0].reader_id, paths)
