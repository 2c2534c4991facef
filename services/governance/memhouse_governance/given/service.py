"""The RPCs that remember, correct and forget one statement, and that show a fact's history."""

from dataclasses import dataclass
from uuid import UUID

from memhouse.errors import Conflict
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import memory_pb2 as pb
from memhouse_governance.changes.forgetting import forget, require_uncorrected
from memhouse_governance.changes.own_part import is_wholly_of
from memhouse_governance.given.backfill_notes import backfill_notes
from memhouse_governance.given.correct import correct
from memhouse_governance.given.messages import GivenMessage, store_message
from memhouse_governance.given.own_statement import lock_own_statement
from memhouse_governance.given.remember import remember
from memhouse_governance.reads.history import read_history
from memhouse_governance.reads.timeline import list_timeline
from memhouse_governance.reads.visibility import find_statement
from memhouse_rpc.caller import Caller
from memhouse_store.database import Store
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(frozen=True)
class MemoryService:
    """Each write stores its message, its statement and their audit entries in one transaction."""

    store: Store

    async def Remember(self, request: pb.RememberRequest, caller: Caller) -> pb.RememberResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            note_id = await remember(uow, request, caller)
            knowledge = await _as_author_sees(uow, caller, note_id, request.peer_key)
            await uow.commit()
        return pb.RememberResponse(knowledge=knowledge)

    async def BackfillNotes(
        self, request: pb.BackfillNotesRequest, caller: Caller
    ) -> pb.BackfillNotesResponse:
        results = await backfill_notes(self.store, request.notes, caller)
        return pb.BackfillNotesResponse(results=results)

    async def Correct(self, request: pb.CorrectRequest, caller: Caller) -> pb.CorrectResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            own = await lock_own_statement(uow, caller, request.knowledge_id, request.peer_key)
            new_id = await correct(own, request.text, caller)
            knowledge = await _as_author_sees(uow, caller, new_id, request.peer_key)
            await uow.commit()
        return pb.CorrectResponse(knowledge=knowledge)

    async def Forget(self, request: pb.ForgetRequest, caller: Caller) -> pb.ForgetResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            own = await lock_own_statement(uow, caller, request.knowledge_id, request.peer_key)
            knowledge = own.knowledge
            await require_uncorrected(own.journal, knowledge, own.peer_id)
            if not knowledge.forgotten_at:
                message = GivenMessage(
                    "forgetting",
                    own.access.path,
                    await own.session_id(),
                    own.peer_id,
                    content="",
                    occurred_at=max(own.journal.now, knowledge.last_said_at),
                    note_by=knowledge.note_by,
                )
                await store_message(uow, caller.actor, message)
                await forget(own.journal, knowledge.id, own.peer_id, message.id)
                await uow.commit()
        is_gone = knowledge.id == own.access.id and is_wholly_of(knowledge, own.peer_id)
        return pb.ForgetResponse(kept_for_others=not is_gone)

    async def GetHistory(
        self, request: pb.GetHistoryRequest, caller: Caller
    ) -> pb.GetHistoryResponse:
        async with self.store.unit_of_work(caller.account_id, snapshot=True) as uow:
            found = await find_statement(uow, caller, request.knowledge_id, request.peer_key)
            return pb.GetHistoryResponse(entries=await read_history(found))

    async def ListTimeline(
        self, request: pb.ListTimelineRequest, caller: Caller
    ) -> pb.ListTimelineResponse:
        async with self.store.unit_of_work(
            caller.account_id, generic_plans=True, snapshot=True
        ) as uow:
            return await list_timeline(uow, request, caller)


async def _as_author_sees(
    uow: UnitOfWork, caller: Caller, knowledge_id: UUID, peer_key: str
) -> knowledge_pb2.Knowledge:
    found = await find_statement(uow, caller, str(knowledge_id), peer_key)
    if message := await found.message():
        return message
    raise Conflict(
        "The gate rules, or an earlier decision, withhold this text. Nothing has changed."
    )
