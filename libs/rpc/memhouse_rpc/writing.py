"""Who may add or delete a scope's documents."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST, PERMISSION_SYNC
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

RUN_SCOPE = text("SELECT scope_id FROM ledger.runs WHERE id = :id")


async def may_write(uow: UnitOfWork, caller: Caller, scope_path: str) -> bool:
    """A connector's run writes to its own scope alone."""
    if caller.lease is None:
        return caller.may(PERMISSION_INGEST, scope_path)
    run = await uow.one(RUN_SCOPE, id=caller.lease.run_id)
    return caller.may(PERMISSION_SYNC) and run.scope_id == scopes.id_of(uow.account_id, scope_path)
