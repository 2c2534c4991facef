"""The governance service's RPCs, and its work on the `governance` and `lifecycle` lanes."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from memhouse.governance.v1 import dream_pb2
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.commit import document_commit
from memhouse_governance.commit.document_commit import VersionCommit, VersionCommitter
from memhouse_governance.commit.message_commit import MessageCommitter
from memhouse_governance.commit.message_locks import MessageExtraction
from memhouse_governance.dream.idle_trigger import dream_when_idle
from memhouse_governance.dream.pass_commit import commit_pass
from memhouse_governance.erasure.purge import PurgeJob
from memhouse_governance.erasure.service import ErasureService
from memhouse_governance.gates.presets import apply_preset
from memhouse_governance.given.service import MemoryService
from memhouse_governance.jobs.follow_up import FollowUpJob
from memhouse_governance.jobs.lifecycle_sweeps import LifecycleSweeps
from memhouse_governance.journal.tables import ScopeChanged
from memhouse_governance.reads.explanation import explain
from memhouse_governance.reads.listing import list_knowledge
from memhouse_governance.reads.visibility import find_statement
from memhouse_governance.review.service import ReviewService
from memhouse_governance.sharing.service import SharingService
from memhouse_governance.subjects.service import SubjectService
from memhouse_governance.verification.service import VerificationService
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import enum_word
from memhouse_store.database import Store
from memhouse_store.unit_of_work import Listeners
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True)
class GovernanceService:
    """The RPCs that read knowledge, and those that commit what was extracted."""

    store: Store
    message_committer: MessageCommitter
    version_committer: VersionCommitter

    async def ListKnowledge(
        self, request: pb.ListKnowledgeRequest, caller: Caller
    ) -> pb.ListKnowledgeResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await list_knowledge(uow, request, caller)

    async def Explain(self, request: pb.ExplainRequest, caller: Caller) -> pb.ExplainResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            found = await find_statement(uow, caller, request.knowledge_id, request.peer_key)
            explanation = await explain(uow, await found.require_visible(), found.viewer)
        return pb.ExplainResponse(explanation=explanation)

    async def CommitExtraction(
        self, request: pb.CommitExtractionRequest, caller: Caller
    ) -> pb.CommitExtractionResponse:
        extraction = MessageExtraction(caller.run, caller.actor, request)
        is_committed = await self.message_committer.commit(extraction)
        return pb.CommitExtractionResponse(is_stale=not is_committed)

    async def StageSection(
        self, request: pb.StageSectionRequest, caller: Caller
    ) -> pb.StageSectionResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            await document_commit.stage_section(uow, caller.run, request)
            await uow.commit()
        return pb.StageSectionResponse()

    async def CommitVersion(
        self, request: pb.CommitVersionRequest, caller: Caller
    ) -> pb.CommitVersionResponse:
        await self.version_committer.commit(VersionCommit(caller.run, caller.actor, request))
        return pb.CommitVersionResponse()

    async def WithdrawDocument(
        self, request: pb.WithdrawDocumentRequest, caller: Caller
    ) -> pb.WithdrawDocumentResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            retracted = await document_commit.withdraw_document(uow, request.document_id, caller)
            await uow.commit()
        return pb.WithdrawDocumentResponse(retracted_count=retracted)

    async def ApplyPreset(
        self, request: pb.ApplyPresetRequest, caller: Caller
    ) -> pb.ApplyPresetResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            await apply_preset(uow, enum_word(pb.Preset, request.preset, "standard"), caller.actor)
            await uow.commit()
        return pb.ApplyPresetResponse()


@dataclass(frozen=True)
class DreamService:
    """The RPC with which extraction commits a dream pass."""

    store: Store

    async def CommitPass(
        self, request: dream_pb2.CommitPassRequest, caller: Caller
    ) -> dream_pb2.CommitPassResponse:
        async with self.store.unit_of_work(caller.account_id, generic_plans=True) as uow:
            await commit_pass(uow, caller.run, caller.actor, request)
            await uow.commit()
        return dream_pb2.CommitPassResponse()


def build(deps: Dependencies, questions_per_day: int, dream_after: timedelta | None) -> Service:
    """Wire up the service.

    With `dream_after`, each change queues a dream run for when its scope has been idle that long.
    """
    if dream_after is not None:
        listeners: Listeners = {ScopeChanged: partial(dream_when_idle, dream_after)}
        deps = replace(deps, store=replace(deps.store, listeners=listeners))
    store, sweeps = deps.store, LifecycleSweeps(deps.store)
    return Service(
        servicers=[
            GovernanceService(store, MessageCommitter(store), VersionCommitter(store)),
            DreamService(store),
            VerificationService(store),
            ReviewService(store),
            SubjectService(store, questions_per_day),
            SharingService(store),
            MemoryService(store),
            ErasureService(deps),
        ],
        handlers={
            JobKind.FOLLOW_UP: FollowUpJob(deps).run,
            JobKind.ERASURE: PurgeJob(deps).run,
            JobKind.REVALIDATE: sweeps.revalidate,
            JobKind.EXPIRE: sweeps.expire,
        },
    )
