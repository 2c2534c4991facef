"""The RPCs for subjects, and for the agents that put questions to them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from memhouse.errors import PermissionDenied
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.gatekeeper import Gatekeeper
from memhouse_governance.knowledge import Knowledge
from memhouse_governance.masks import mask_if_redacted
from memhouse_governance.sight import Sight, locate, page_where
from memhouse_governance.subjects import rights
from memhouse_governance.subjects.answering import answer_question
from memhouse_governance.subjects.asking import next_question
from memhouse_governance.succession import lock_line
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge import knowledge_message
from memhouse_rpc.reading import readable_around
from memhouse_rpc.values import Page, word
from memhouse_store import scopes
from memhouse_store.database import Store

RECORD = page_where("""
    subject_id = :reader AND :state IN ('', state) AND CASE :awaits
        WHEN 'review' THEN awaits_review WHEN 'consent' THEN awaits_consent ELSE true END
""")


@dataclass(frozen=True)
class SubjectService:
    store: Store
    questions_per_day: int

    async def ListOwnKnowledge(
        self, request: pb.ListOwnKnowledgeRequest, caller: Caller
    ) -> pb.ListOwnKnowledgeResponse:
        page = Page(request.page_size, request.page_token)
        async with self.store.unit_of_work(caller.account_id) as uow:
            reading = await readable_around(uow, caller, scopes.ROOT, descendants=True)
            rows = await uow.rows(
                RECORD,
                **Sight.of(caller, reading).parameters,
                state=word(knowledge_pb2.State, request.state),
                awaits=word(knowledge_pb2.Awaited, request.awaits),
                after=page.after,
                fetch=page.fetch,
            )
        return pb.ListOwnKnowledgeResponse(
            knowledge=[knowledge_message(row, reading) for row in rows[: page.size]],
            next_page_token=page.next_token(rows),
        )

    async def GiveConsent(
        self, request: pb.GiveConsentRequest, caller: Caller
    ) -> pb.GiveConsentResponse:
        right = partial(rights.give_consent, target=word(knowledge_pb2.Target, request.target))
        return pb.GiveConsentResponse(
            knowledge=await self._use(right, request.knowledge_id, caller)
        )

    async def WithdrawConsent(
        self, request: pb.WithdrawConsentRequest, caller: Caller
    ) -> pb.WithdrawConsentResponse:
        right = partial(rights.withdraw_consent, target=word(knowledge_pb2.Target, request.target))
        knowledge = await self._use(right, request.knowledge_id, caller)
        return pb.WithdrawConsentResponse(knowledge=knowledge)

    async def Contest(self, request: pb.ContestRequest, caller: Caller) -> pb.ContestResponse:
        right = partial(rights.contest, note=request.note)
        return pb.ContestResponse(knowledge=await self._use(right, request.knowledge_id, caller))

    async def Confirm(self, request: pb.ConfirmRequest, caller: Caller) -> pb.ConfirmResponse:
        knowledge = await self._use(rights.confirm, request.knowledge_id, caller)
        return pb.ConfirmResponse(knowledge=knowledge)

    async def Redact(self, request: pb.RedactRequest, caller: Caller) -> pb.RedactResponse:
        knowledge = await self._use(rights.redact, request.knowledge_id, caller, whole_line=True)
        return pb.RedactResponse(knowledge=knowledge)

    async def NextQuestion(
        self, request: pb.NextQuestionRequest, caller: Caller
    ) -> pb.NextQuestionResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            answer = await next_question(uow, request, caller, self.questions_per_day)
            await uow.commit()
        return answer

    async def AnswerQuestion(
        self, request: pb.AnswerQuestionRequest, caller: Caller
    ) -> pb.AnswerQuestionResponse:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            answer = await answer_question(uow, request, caller)
            await uow.commit()
        return answer

    async def _use(
        self,
        right: Callable[[Gatekeeper, Knowledge], Knowledge],
        knowledge_id: str,
        caller: Caller,
        *,
        whole_line: bool = False,
    ) -> knowledge_pb2.Knowledge | None:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            located = await locate(uow, caller, knowledge_id)
            # The right is theirs even in a scope that they can no longer read.
            if located.subject_id != caller.person:
                await located.seen()
                raise PermissionDenied("Only a statement's subject can do this.", "knowledge_id")
            gatekeeper, knowledge = await located.lock(caller.actor, with_others=whole_line)
            line = await lock_line(gatekeeper.journal, knowledge) if whole_line else [knowledge]
            for each in line:
                await mask_if_redacted(uow, right(gatekeeper, each))
            await gatekeeper.journal.write()
            message = await located.message()
            await uow.commit()
        return message
