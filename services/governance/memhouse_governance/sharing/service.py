"""The RPCs that share a scope, and that take a statement back."""

from dataclasses import dataclass

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import sharing_pb2 as pb
from memhouse_governance.reads.visibility import find_statement
from memhouse_governance.sharing.make_private import make_private
from memhouse_governance.sharing.scope_sharing import set_sharing
from memhouse_jobs.erasure_lock import exclusive_erasure_lock
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.database import Store

# The kinds of run that write knowledge from what they read earlier.
KNOWLEDGE_WRITERS = (JobKind.EXTRACTION, JobKind.DOCUMENT, JobKind.DREAM)


@dataclass(frozen=True)
class SharingService:
    """The RPCs that share or unshare a scope, and that make one statement private."""

    store: Store

    async def SetScopeSharing(
        self, request: pb.SetScopeSharingRequest, caller: Caller
    ) -> pb.SetScopeSharingResponse:
        if not request.HasField("shared"):
            raise InvalidArgument("shared is required.", "shared")
        path, account_id = scopes.parse(request.scope_path), caller.account_id
        if request.include_past and not request.preview:
            transaction = exclusive_erasure_lock(self.store, account_id, KNOWLEDGE_WRITERS)
        else:
            transaction = self.store.unit_of_work(account_id, erasure_lock=True)
        async with transaction as uow:
            counts = await set_sharing(uow, request, path, caller.actor)
            if not request.preview:
                await uow.commit()
        return pb.SetScopeSharingResponse(counts=counts)

    async def MakePrivate(
        self, request: pb.MakePrivateRequest, caller: Caller
    ) -> pb.MakePrivateResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            found = await find_statement(uow, caller, request.knowledge_id, request.peer_key)
            if not caller.person_id:
                await found.require_visible()
                caller.require(PERMISSION_INGEST, found.path, "knowledge_id")
            message = await found.message(await make_private(found, caller.actor))
            await uow.commit()
        return pb.MakePrivateResponse(knowledge=message)
