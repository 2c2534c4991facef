"""Whether a caller may act in a scope: its grants, and whom the scope is private to."""

from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST, PERMISSION_SYNC
from memhouse_jobs import leases
from memhouse_rpc.caller import Caller, Permission
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

RUN_SCOPE = text("SELECT scope_id FROM ledger.runs WHERE id = :id")
# The scopes at or above a path, in any spelling. It takes the values of `folded_lineage`.
FOLDED_LINEAGE = """(
    SELECT * FROM ingest.published_scope_access WHERE id = ANY (:access_ids)
    UNION ALL
    SELECT * FROM ingest.published_scope_access
    WHERE folded_path <> path AND folded_path = ANY (:folded_paths))
"""
SHUT_OUT = text(f"SELECT true FROM {FOLDED_LINEAGE} s WHERE :key <> ALL (member_keys) LIMIT 1")


def folded_lineage(account_id: UUID, scope_path: str) -> dict[str, object]:
    folded = scopes.lineage(scopes.fold(scope_path))
    ids = [scopes.id_of(account_id, path) for path in {*folded, *scopes.lineage(scope_path)}]
    return {"access_ids": ids, "folded_paths": folded}


async def is_closed_to(uow: UnitOfWork, peer_key: str | None, scope_path: str) -> bool:
    """Whether the scope, or one above it, is private to others."""
    return bool(await uow.row(SHUT_OUT, key=peer_key, **folded_lineage(uow.account_id, scope_path)))


async def may_reach(
    uow: UnitOfWork, caller: Caller, permission: Permission, scope_path: str
) -> bool:
    """A relay acts for whoever it names, so only a caller who acts as itself can be shut out."""
    if not caller.may(permission, scope_path):
        return False
    return not (caller.pinned and await is_closed_to(uow, caller.peer_key, scope_path))


async def may_write(uow: UnitOfWork, caller: Caller, scope_path: str) -> bool:
    """For documents. A connector's run writes to its own scope alone."""
    if caller.lease is None:
        return await may_reach(uow, caller, PERMISSION_INGEST, scope_path)
    await leases.fence(uow, caller.lease)
    run = await uow.one(RUN_SCOPE, id=caller.lease.run_id)
    return caller.may(PERMISSION_SYNC) and run.scope_id == scopes.id_of(uow.account_id, scope_path)
