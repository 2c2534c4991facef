"""Creates and finds Accounts.

An Account becomes ready in the last step, with its keys, so an interrupted creation can be retried.
"""

from uuid import UUID

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict
from memhouse.governance.v1 import governance_pb2
from memhouse.ingest.v1 import directory_pb2
from memhouse_rpc.account_lookup import find_account
from memhouse_rpc.api_keys import FIRST_KEYS, add_first_keys
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_workers.service import Dependencies

SELECT_ACCOUNT_IDS = Query(UUID, "SELECT admin.account_ids()")
INSERT_ACCOUNT = Statement(
    "INSERT INTO admin.accounts (name) VALUES (:name) ON CONFLICT DO NOTHING"
)
IS_NOT_READY = Statement("SELECT true FROM admin.accounts WHERE NOT ready")
MARK_READY = Statement("UPDATE admin.accounts SET ready = true WHERE NOT ready RETURNING true")


def _name_taken() -> Conflict:
    return Conflict("An Account with this name already exists.", "name")


async def ensure_peer(
    deps: Dependencies, account_id: UUID, peer_key: str, *, agent: bool, name: str = ""
) -> directory_pb2.EnsurePeerResponse:
    """Ask the ingest service for the Peer with this key. It creates one if there is none."""
    request = directory_pb2.EnsurePeerRequest(peer_key=peer_key, agent=agent, name=name)
    token = deps.signer.for_provisioning(account_id)
    return await deps.channels.call(request, directory_pb2.EnsurePeerResponse, token)


async def _reserve_name(store: Store, name: str) -> UUID:
    """Insert an Account that is not ready, or reuse the one that an interrupted creation left."""
    account_id = await find_account(store, name) or new_id()
    async with store.unit_of_work(account_id) as uow:
        await uow.execute(INSERT_ACCOUNT, name=name)
        if not await uow.exists(IS_NOT_READY):
            raise _name_taken()
        await uow.commit()
    return account_id


async def create_account(
    deps: Dependencies, request: pb.CreateAccountRequest, actor: str
) -> pb.CreateAccountResponse:
    account_id = await _reserve_name(deps.store, request.name)
    token = deps.signer.for_provisioning(account_id)
    preset = governance_pb2.ApplyPresetRequest(preset=request.preset)
    await deps.channels.call(preset, governance_pb2.ApplyPresetResponse, token)
    peer_ids = {
        key: (await ensure_peer(deps, account_id, key, agent=True)).peer_id
        for key in FIRST_KEYS.values()
    }
    async with deps.store.unit_of_work(account_id) as uow:
        if not await uow.exists(MARK_READY):
            raise _name_taken()
        uow.audit(AuditEntry(actor, "account.created", account_id))
        api_key, admin_key = await add_first_keys(uow, peer_ids, actor)
        await uow.commit()
    return pb.CreateAccountResponse(
        account_id=str(account_id), api_key=api_key, admin_key=admin_key
    )


async def account_ids(store: Store) -> list[UUID]:
    """The ids of all Accounts that are ready."""
    async with store.unit_of_work(None) as uow:
        return await uow.rows(SELECT_ACCOUNT_IDS)
