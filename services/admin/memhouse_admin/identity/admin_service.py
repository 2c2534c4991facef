"""The RPCs for Accounts, keys and audit chains."""

from dataclasses import dataclass

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse_admin.identity import keys
from memhouse_admin.identity.accounts import account_ids, create_account, ensure_peer
from memhouse_admin.identity.grants import parse_grants
from memhouse_admin.verification.audit_check import parse_heads, verify_chain
from memhouse_admin.verification.content_check import verify_contents
from memhouse_rpc.api_keys import KeyHolder
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import Page
from memhouse_workers.service import Dependencies


@dataclass(frozen=True)
class AdminService:
    """Implements the RPCs that create Accounts, manage API keys and verify audit chains."""

    deps: Dependencies

    async def CreateAccount(
        self, request: pb.CreateAccountRequest, caller: Caller
    ) -> pb.CreateAccountResponse:
        return await create_account(self.deps, request, caller.actor)

    async def CreateKey(self, request: pb.CreateKeyRequest, caller: Caller) -> pb.CreateKeyResponse:
        grants = parse_grants(request.grants)
        agent = request.agent if request.HasField("agent") else not request.pinned
        peer_id = await self._ensure_peer_id(caller, request.peer_key, agent=agent)
        holder = KeyHolder(request.name, peer_id, grants, request.pinned)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            created = await keys.create_key(uow, holder, caller.actor)
            await uow.commit()
        return created

    async def ListKeys(self, request: pb.ListKeysRequest, caller: Caller) -> pb.ListKeysResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            return await keys.list_keys(uow, Page(request.page_size, request.page_token))

    async def UpdateKey(self, request: pb.UpdateKeyRequest, caller: Caller) -> pb.UpdateKeyResponse:
        # Checked here as well, so that a refusal leaves no Peer behind.
        parse_grants(request.grants)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            stored = await keys.lock_unrevoked_key(uow, request.key_id, request.version)
        pinned = request.pinned if request.HasField("pinned") else stored.pinned
        peer_id = await self._ensure_peer_id(caller, request.peer_key, agent=not pinned)
        async with self.deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            key = await keys.update_key(uow, request, peer_id, caller.actor)
            await uow.commit()
        return pb.UpdateKeyResponse(key=key)

    async def RotateKey(self, request: pb.RotateKeyRequest, caller: Caller) -> pb.RotateKeyResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            rotated = await keys.rotate_key(uow, request.key_id, caller.actor)
            await uow.commit()
        return rotated

    async def RevokeKey(self, request: pb.RevokeKeyRequest, caller: Caller) -> pb.RevokeKeyResponse:
        async with self.deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            await keys.revoke_key(uow, request.key_id, caller.actor)
            await uow.commit()
        return pb.RevokeKeyResponse()

    async def VerifyAudit(
        self, request: pb.VerifyAuditRequest, caller: Caller
    ) -> pb.VerifyAuditResponse:
        store, earlier_heads = self.deps.store, parse_heads(request.heads)
        if caller.account and earlier_heads.keys() - {caller.account}:
            raise InvalidArgument("heads has one of another Account.", "heads")
        accounts = (
            [caller.account] if caller.account else {*await account_ids(store), *earlier_heads}
        )
        chains = []
        for account_id in sorted(accounts):
            chain = await verify_chain(store, account_id, earlier_heads.get(account_id, []))
            chain.contents.CopyFrom(await verify_contents(store, account_id))
            chains.append(chain)
        return pb.VerifyAuditResponse(chains=chains)

    async def _ensure_peer_id(self, caller: Caller, peer_key: str, *, agent: bool) -> str | None:
        if not peer_key:
            return None
        return (await ensure_peer(self.deps, caller.account_id, peer_key, agent=agent)).peer_id
