"""The RPCs for subjects, and for the agents that put questions to them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import PermissionDenied
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.successors import lock_replacement_chain
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.reads.visibility import Located, Sight, locate, page_where
from memhouse_governance.subjects import rights
from memhouse_governance.subjects.answer_question import answer_question
from memhouse_governance.subjects.next_question import next_question
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_word
from memhouse_store import scopes
from memhouse_store.database import Store

RECORD = page_where("""
    (:reader IN (subject_id, owner_id) OR :reader = ANY (said_by)
     OR (subject_id IS NULL AND is_shared AND ingest.is_named_in(:reader, statement)))
    AND :state IN ('', state) AND CASE :awaits
        WHEN 'review' THEN awaits_review
        WHEN 'consent' THEN awaits_consent AND subject_id = :reader ELSE true END
""")
IS_NAMED = text("SELECT ingest.is_named_in(:person_id, :statement) AS is_so")
# The same words about the same person, as another of their conversations has them.
TWINS = text("""
    SELECT twin.id FROM governance.knowledge k JOIN governance.knowledge twin USING (subject_id)
    WHERE k.id = :id AND twin.scope_id = k.scope_id AND lower(twin.statement) = lower(k.statement)
      AND twin.owner_id IS DISTINCT FROM k.owner_id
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
            reading = await read_access_at(uow, caller, scopes.ROOT, descendants=True)
            rows = await uow.rows(
                RECORD,
                **Sight.of(caller, reading).parameters,
                state=enum_word(knowledge_pb2.State, request.state),
                awaits=enum_word(knowledge_pb2.Awaited, request.awaits),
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
        right = partial(rights.give_consent, target=enum_word(knowledge_pb2.Target, request.target))
        return pb.GiveConsentResponse(
            knowledge=await self._use(right, request.knowledge_id, caller)
        )

    async def WithdrawConsent(
        self, request: pb.WithdrawConsentRequest, caller: Caller
    ) -> pb.WithdrawConsentResponse:
        right = partial(
            rights.withdraw_consent, target=enum_word(knowledge_pb2.Target, request.target)
        )
        knowledge = await self._use(right, request.knowledge_id, caller)
        return pb.WithdrawConsentResponse(knowledge=knowledge)

    async def Contest(self, request: pb.ContestRequest, caller: Caller) -> pb.ContestResponse:
        right = partial(rights.contest, note=request.note)
        return pb.ContestResponse(
            knowledge=await self._use(right, request.knowledge_id, caller, if_named=True)
        )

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
        if_named: bool = False,
    ) -> knowledge_pb2.Knowledge | None:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            located = await locate(uow, caller, knowledge_id)
            await _require_theirs(located, caller, if_named=if_named)
            gatekeeper, knowledge = await located.lock(caller.actor, with_others=whole_line)
            journal = gatekeeper.journal
            for each in await _every_form(journal, knowledge) if whole_line else [knowledge]:
                right(gatekeeper, each)
            await gatekeeper.journal.flush()
            message = await located.message()
            await uow.commit()
        return message


async def _require_theirs(located: Located, caller: Caller, *, if_named: bool) -> None:
    """The right is its holder's, even in a scope closed to them since.

    With `if_named`, it is also the right of anybody whom a shared claim names.
    """
    if located.holder_id == caller.person:
        return
    row = await located.seen()
    if if_named and row.subject_id is None and row.is_shared:
        named = await located.uow.one(IS_NAMED, person_id=caller.person, statement=row.statement)
        if named.is_so:
            return
    raise PermissionDenied("Only a statement's subject can do this.", "knowledge_id")


async def _every_form(journal: Journal, knowledge: Knowledge) -> list[Knowledge]:
    twins = await journal.lock([row.id for row in await journal.uow.rows(TWINS, id=knowledge.id)])
    lines = [await lock_replacement_chain(journal, each) for each in (knowledge, *twins)]
    forms = {each.id: each for line in lines for each in line}.values()
    if knowledge.subject_id:
        return list(forms)
    # A speaker has no say over a form that anybody else supports.
    return [each for each in forms if _sources(each) <= _sources(knowledge)]


def _sources(knowledge: Knowledge) -> frozenset[UUID]:
    return knowledge.said_by | knowledge.echoed_by | knowledge.document_ids
