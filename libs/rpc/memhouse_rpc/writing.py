"""Who may write to a scope."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST, PERMISSION_SYNC
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

RUN_SCOPE = text("SELECT scope_id FROM ledger.runs WHERE id = :id")
SHUT_OUT = text("""
    SELECT true FROM ingest.published_scopes WHERE id = ANY (:lineage) AND :key <> ALL (member_keys)
""")


async def is_shut_out(uow: UnitOfWork, peer_key: str | None, scope_path: str) -> bool:
    """Whether the scope, or one above it, is private to others."""
    lineage = [scopes.id_of(uow.account_id, path) for path in scopes.lineage(scope_path)]
    return bool(await uow.row(SHUT_OUT, lineage=lineage, key=peer_key))


async def may_write(uow: UnitOfWork, caller: Caller, scope_path: str) -> bool:
    """For documents. A connector's run writes to its own scope alone."""
    if caller.pinned and await is_shut_out(uow, caller.peer_key, scope_path):
        return False
    if caller.lease is None:
        return caller.may(PERMISSION_INGEST, scope_path)
    run = await uow.one(RUN_SCOPE, id=caller.lease.run_id)
    return caller.may(PERMISSION_SYNC) and run.scope_id == scopes.id_of(uow.account_id, scope_path)
