"""The ingest service's RPCs and loops."""

from collections.abc import Awaitable, Iterable

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER
from memhouse.errors import PermissionDenied
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest.accept_members import accept_members
from memhouse_ingest.accept_messages import AcceptedMessage, MessageAcceptor, batch_weight
from memhouse_ingest.accept_version import accept_versions
from memhouse_ingest.attribution import REPLY_WARNINGS, WARNINGS
from memhouse_ingest.directory_service import DirectoryService
from memhouse_ingest.message_rows import Submission
from memhouse_ingest.message_status import get_status
from memhouse_ingest.outbox_relay import OutboxRelay
from memhouse_ingest.restore_version import reread_documents, restore_version
from memhouse_ingest.turns import Turn, parse_turn, parse_turns
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import enum_word
from memhouse_store.group_commit import GroupCommit
from memhouse_telemetry.tracing import traceparent
from memhouse_workers.service import Dependencies, Service


class IngestService:
    """Implements the RPCs that accept messages and document versions, and report their status.

    Concurrent requests of one Account share a transaction, through a group commit.
    """

    def __init__(self, deps: Dependencies) -> None:
        self._deps = deps
        self._acceptor = MessageAcceptor(deps.store, deps.broker.local_workers)
        self._commits = GroupCommit(self._acceptor.accept, batch_weight)

    async def Ingest(self, request: pb.IngestRequest, caller: Caller) -> pb.IngestResponse:
        accepted = await self._submit(
            caller, [parse_turn(request, caller)], Priority.LIVE, MaintenancePlan.CURRENT
        )
        return pb.IngestResponse(
            message_id=str(accepted[0].message_id or ""),
            status=pb.ACCEPTANCE_ACCEPTED if accepted[0].message_id else pb.ACCEPTANCE_SKIPPED,
            warnings=_warnings(accepted),
        )

    async def IngestBatch(
        self, request: pb.IngestBatchRequest, caller: Caller
    ) -> pb.IngestBatchResponse:
        turns = parse_turns(request.messages, caller, may_differ=request.skip_stored)
        priority = Priority(enum_word(pb.Priority, request.priority, "live"))
        accepted = await self._submit(caller, turns, priority, _maintenance_plan(request, caller))
        return pb.IngestBatchResponse(
            message_ids=[str(each.message_id or "") for each in accepted],
            warnings=_warnings(
                each
                for each, turn in zip(accepted, turns, strict=True)
                # A reply that names its addressee is meant as one, so it needs no warning.
                if not (turn.with_peer_key and each.warning in REPLY_WARNINGS)
            ),
            # Without skip_stored, a retry must get exactly the response of the first request.
            skipped_count=sum(r.is_replay for r in accepted) if request.skip_stored else 0,
            differing_positions=[at for at, each in enumerate(accepted) if each.differs],
        )

    def _submit(
        self, caller: Caller, turns: list[Turn], priority: Priority, plan: MaintenancePlan
    ) -> Awaitable[list[AcceptedMessage]]:
        submission = Submission(caller.actor, turns, priority, plan, traceparent())
        return self._commits.submit(caller.account_id, submission)

    async def GetIngestStatus(
        self, request: pb.GetIngestStatusRequest, caller: Caller
    ) -> pb.GetIngestStatusResponse:
        return await get_status(self._deps, request, caller, self._acceptor.handed_off)

    async def AcceptVersion(
        self, request: pb.AcceptVersionRequest, caller: Caller
    ) -> pb.AcceptVersionResponse:
        async with self._deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            (response,) = await accept_versions(uow, [request], caller)
            await uow.commit()
        return response

    async def AcceptVersions(
        self, request: pb.AcceptVersionsRequest, caller: Caller
    ) -> pb.AcceptVersionsResponse:
        async with self._deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            responses = await accept_versions(uow, request.versions, caller)
            await uow.commit()
        return pb.AcceptVersionsResponse(versions=responses)

    async def AcceptMembers(
        self, request: pb.AcceptMembersRequest, caller: Caller
    ) -> pb.AcceptMembersResponse:
        async with self._deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            response = await accept_members(uow, request, caller)
            await uow.commit()
        return response

    async def RestoreVersion(
        self, request: pb.RestoreVersionRequest, caller: Caller
    ) -> pb.RestoreVersionResponse:
        async with self._deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            response = await restore_version(uow, request, caller)
            await uow.commit()
        return response

    async def RereadDocuments(
        self, request: pb.RereadDocumentsRequest, caller: Caller
    ) -> pb.RereadDocumentsResponse:
        async with self._deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            response = await reread_documents(uow, request, caller)
            await uow.commit()
        return response


def _maintenance_plan(request: pb.IngestBatchRequest, caller: Caller) -> MaintenancePlan:
    if request.maintenance_plan != pb.MAINTENANCE_PLAN_MINIMAL:
        return MaintenancePlan.CURRENT
    if not caller.may_somewhere(PERMISSION_ADMINISTER):
        raise PermissionDenied("Only an admin can choose a maintenance_plan.", "maintenance_plan")
    return MaintenancePlan.MINIMAL


def _warnings(accepted: Iterable[AcceptedMessage]) -> list[str]:
    return list(dict.fromkeys(WARNINGS[r.warning] for r in accepted if r.warning))


def build(deps: Dependencies) -> Service:
    relay = OutboxRelay(deps.store, deps.broker)
    return Service(
        servicers=[IngestService(deps), DirectoryService(deps.store)],
        loops=[relay.release_forever, relay.recall_lost_forever],
    )
