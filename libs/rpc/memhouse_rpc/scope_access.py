"""Whether a caller may act in a scope: its grants, and whom the scope is private to."""

from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST, PERMISSION_SYNC
from memhouse_jobs import leases
from memhouse_rpc.caller import Caller, Permission
from memhouse_store import scopes
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

IS_RUN_OF_SCOPE = Statement("SELECT FROM ledger.runs WHERE id = :id AND scope_id = :scope_id")
IS_CLOSED = Statement("SELECT WHERE ingest.is_closed_to(:key, :access_ids, :folded_paths)")


def folded_lineage(account_id: UUID, scope_path: str) -> dict[str, object]:
    """The SQL parameters that find the scopes at or above a path, in any spelling."""
    folded = scopes.lineage(scopes.fold(scope_path))
    ids = [scopes.id_of(account_id, path) for path in {*folded, *scopes.lineage(scope_path)}]
    return {"access_ids": ids, "folded_paths": folded}


async def is_closed_to(uow: UnitOfWork, peer_key: str | None, scope_path: str) -> bool:
    """Whether the scope, or one above it, is private to others."""
    return await uow.exists(IS_CLOSED, key=peer_key, **folded_lineage(uow.account_id, scope_path))


async def may_reach(
    uow: UnitOfWork, caller: Caller, permission: Permission, scope_path: str
) -> bool:
    """Whether the caller has the permission there, and the scope is not closed to it.

    Only a pinned caller is checked for membership. Any other can act for whichever Peer it names.
    """
    if not caller.may(permission, scope_path):
        return False
    return not (caller.pinned and await is_closed_to(uow, caller.peer_key, scope_path))


async def may_write(uow: UnitOfWork, caller: Caller, scope_path: str) -> bool:
    """Whether the caller may write documents there. A connector's run may only in its own scope."""
    if caller.lease is None:
        return await may_reach(uow, caller, PERMISSION_INGEST, scope_path)
    await leases.fence(uow, caller.lease)
    return caller.may(PERMISSION_SYNC) and await uow.exists(
        IS_RUN_OF_SCOPE, id=caller.lease.run_id, scope_id=scopes.id_of(uow.account_id, scope_path)
    )
