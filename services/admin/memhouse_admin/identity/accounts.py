"""Makes an Account. Its keys come last, so a creation that was cut off can simply be repeated."""

from uuid import UUID

from sqlalchemy import text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict
from memhouse.governance.v1 import governance_pb2
from memhouse.ingest.v1 import directory_pb2
from memhouse_rpc.api_keys import FIRST_KEYS, add_first_keys
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_workers.service import Dependencies

FIND = text("SELECT admin.find_account(:name) AS id")
RESERVE = text("INSERT INTO admin.accounts (name) VALUES (:name) ON CONFLICT DO NOTHING")
IS_UNFINISHED = text("SELECT true FROM admin.accounts WHERE NOT ready")
FINISH = text("UPDATE admin.accounts SET ready = true WHERE NOT ready RETURNING true")


def _taken() -> Conflict:
    return Conflict("An Account with this name already exists.", "name")


async def find_account(store: Store, name: str) -> UUID | None:
    async with store.unit_of_work(None) as uow:
        found: UUID | None = (await uow.one(FIND, name=name)).id
    return found


async def ensure_peer(
    deps: Dependencies, account_id: UUID, peer_key: str, *, agent: bool, name: str = ""
) -> directory_pb2.EnsurePeerResponse:
    wanted = directory_pb2.EnsurePeerRequest(peer_key=peer_key, agent=agent, name=name)
    token = deps.signer.for_provisioning(account_id)
    return await deps.channels.call(wanted, directory_pb2.EnsurePeerResponse, token)


async def _reserve(store: Store, name: str) -> UUID:
    account_id = await find_account(store, name) or new_id()
    async with store.unit_of_work(account_id) as uow:
        await uow.execute(RESERVE, name=name)
        if not await uow.row(IS_UNFINISHED):
            raise _taken()
        await uow.commit()
    return account_id


async def create_account(
    deps: Dependencies, request: pb.CreateAccountRequest, actor: str
) -> pb.CreateAccountResponse:
    account_id = await _reserve(deps.store, request.name)
    token = deps.signer.for_provisioning(account_id)
    preset = governance_pb2.ApplyPresetRequest(preset=request.preset)
    await deps.channels.call(preset, governance_pb2.ApplyPresetResponse, token)
    peer_ids = {
        key: (await ensure_peer(deps, account_id, key, agent=True)).peer_id
        for key in FIRST_KEYS.values()
    }
    async with deps.store.unit_of_work(account_id) as uow:
        if not await uow.row(FINISH):
            raise _taken()
        uow.audit(AuditEntry(actor, "account.created", account_id))
        api_key, admin_key = await add_first_keys(uow, peer_ids, actor)
        await uow.commit()
    return pb.CreateAccountResponse(
        account_id=str(account_id), api_key=api_key, admin_key=admin_key
    )


async def account_ids(store: Store) -> list[UUID]:
    async with store.unit_of_work(None) as uow:
        return [row.id for row in await uow.rows(text("SELECT admin.account_ids() AS id"))]
