"""The RPCs for Accounts, keys and audit chains."""

from dataclasses import dataclass

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse.ingest.v1 import ingest_pb2
from memhouse_admin import keys
from memhouse_admin.accounts import account_ids, create_account
from memhouse_admin.audit_check import verify_chain
from memhouse_lanes.service import Wiring
from memhouse_rpc.caller import Caller
from memhouse_rpc.values import Page, parse_id


@dataclass(frozen=True)
class AdminService:
    wiring: Wiring

    async def CreateAccount(
        self, request: pb.CreateAccountRequest, caller: Caller
    ) -> pb.CreateAccountResponse:
        return await create_account(self.wiring, request, caller.actor)

    async def CreateKey(self, request: pb.CreateKeyRequest, caller: Caller) -> pb.CreateKeyResponse:
        grants, peer_id = keys.grants_of(request), None
        if request.peer_key:
            agent = request.agent if request.HasField("agent") else not request.pinned
            wanted = ingest_pb2.EnsurePeerRequest(peer_key=request.peer_key, agent=agent)
            token = self.wiring.signer.for_provisioning(caller.account_id)
            peer = await self.wiring.channels.call(wanted, ingest_pb2.EnsurePeerResponse, token)
            peer_id = peer.peer_id
        elif request.pinned:
            raise InvalidArgument("peer_key is required for a pinned key.", "peer_key")
        holder = keys.KeyHolder(request.name, peer_id, grants, request.pinned)
        async with self.wiring.store.unit_of_work(caller.account_id) as uow:
            made = await keys.add_key(uow, holder, caller.actor)
            await uow.commit()
        return made

    async def ListKeys(self, request: pb.ListKeysRequest, caller: Caller) -> pb.ListKeysResponse:
        async with self.wiring.store.unit_of_work(caller.account_id) as uow:
            return await keys.list_keys(uow, Page(request.page_size, request.page_token))

    async def RevokeKey(self, request: pb.RevokeKeyRequest, caller: Caller) -> pb.RevokeKeyResponse:
        async with self.wiring.store.unit_of_work(caller.account_id) as uow:
            await keys.revoke_key(uow, parse_id(request.key_id, "key"), caller.actor)
            await uow.commit()
        return pb.RevokeKeyResponse()

    async def VerifyAudit(
        self, request: pb.VerifyAuditRequest, caller: Caller
    ) -> pb.VerifyAuditResponse:
        store = self.wiring.store
        accounts = [caller.account] if caller.account else await account_ids(store)
        return pb.VerifyAuditResponse(chains=[await verify_chain(store, a) for a in accounts])
