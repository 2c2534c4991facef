"""The RPCs for subjects, and for the agents that put questions to them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from memhouse.errors import PermissionDenied
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.successors import lock_replacement_chain
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.reads.visibility import (
    StatementAccess,
    Viewer,
    find_statement,
    visible_page_query,
)
from memhouse_governance.subjects import rights
from memhouse_governance.subjects.answer_question import answer_question
from memhouse_governance.subjects.next_question import next_question
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import ItemFilter, filter_parameters
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_word
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.sql import Query

SELECT_OWN_PAGE = visible_page_query("""
    (:reader IN (subject_id, owner_id) OR :reader = ANY (said_by)
     OR (subject_id IS NULL AND is_shared AND ingest.is_named_in(:reader, statement)))
    AND :state IN ('', state) AND CASE :awaits
        WHEN 'review' THEN awaits_review
        WHEN 'consent' THEN awaits_consent AND subject_id = :reader ELSE true END
""")
IS_NAMED_IN = Query(bool, "SELECT ingest.is_named_in(:person_id, :statement)")
# The same words about the same person, stored under another owner.
SELECT_COPIES = Query(
    UUID,
    """
    SELECT other.id FROM governance.knowledge k JOIN governance.knowledge other USING (subject_id)
    WHERE k.id = :id AND other.scope_id = k.scope_id AND lower(other.statement) = lower(k.statement)
      AND other.owner_id IS DISTINCT FROM k.owner_id
""",
)


@dataclass(frozen=True)
class SubjectService:
    """The RPCs with which people list and decide on statements that concern them."""

    store: Store
    questions_per_day: int

    async def ListOwnKnowledge(
        self, request: pb.ListOwnKnowledgeRequest, caller: Caller
    ) -> pb.ListOwnKnowledgeResponse:
        page = Page(request.page_size, request.page_token)
        async with self.store.unit_of_work(caller.account_id) as uow:
            access = await read_access_at(uow, caller, scopes.ROOT, descendants=True)
            viewer = Viewer.of(caller, access)
            rows = await uow.rows(
                SELECT_OWN_PAGE,
                **viewer.parameters,
                **filter_parameters(ItemFilter.parse(request.filter)),
                state=enum_word(knowledge_pb2.State, request.state),
                awaits=enum_word(knowledge_pb2.Awaited, request.awaits),
                after=page.after,
                fetch=page.fetch,
            )
            knowledge = await viewer.messages(uow, rows[: page.size])
        return pb.ListOwnKnowledgeResponse(
            knowledge=knowledge, next_page_token=page.next_token(rows)
        )

    async def GiveConsent(
        self, request: pb.GiveConsentRequest, caller: Caller
    ) -> pb.GiveConsentResponse:
        right = partial(rights.give_consent, target=enum_word(knowledge_pb2.Target, request.target))
        return pb.GiveConsentResponse(
            knowledge=await self._exercise(right, request.knowledge_id, caller)
        )

    async def WithdrawConsent(
        self, request: pb.WithdrawConsentRequest, caller: Caller
    ) -> pb.WithdrawConsentResponse:
        right = partial(
            rights.withdraw_consent, target=enum_word(knowledge_pb2.Target, request.target)
        )
        knowledge = await self._exercise(right, request.knowledge_id, caller)
        return pb.WithdrawConsentResponse(knowledge=knowledge)

    async def Contest(self, request: pb.ContestRequest, caller: Caller) -> pb.ContestResponse:
        right = partial(rights.contest, note=request.note)
        return pb.ContestResponse(
            knowledge=await self._exercise(right, request.knowledge_id, caller, if_named=True)
        )

    async def Confirm(self, request: pb.ConfirmRequest, caller: Caller) -> pb.ConfirmResponse:
        knowledge = await self._exercise(rights.confirm, request.knowledge_id, caller)
        return pb.ConfirmResponse(knowledge=knowledge)

    async def Redact(self, request: pb.RedactRequest, caller: Caller) -> pb.RedactResponse:
        knowledge = await self._exercise(
            rights.redact, request.knowledge_id, caller, all_versions=True
        )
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

    async def _exercise(
        self,
        right: Callable[[Gatekeeper, Knowledge], Knowledge],
        knowledge_id: str,
        caller: Caller,
        *,
        all_versions: bool = False,
        if_named: bool = False,
    ) -> knowledge_pb2.Knowledge | None:
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            found = await find_statement(uow, caller, knowledge_id)
            await _require_holder(found, caller, if_named=if_named)
            gatekeeper, knowledge = await found.lock(caller.actor, exclusive=all_versions)
            journal = gatekeeper.journal
            for each in (
                await _lock_all_versions(journal, knowledge) if all_versions else [knowledge]
            ):
                right(gatekeeper, each)
            await gatekeeper.journal.flush()
            message = await found.message()
            await uow.commit()
        return message


async def _require_holder(found: StatementAccess, caller: Caller, *, if_named: bool) -> None:
    """Only its holder may act on a statement, even in a scope that they can no longer read.

    With `if_named`, so may anybody whom a shared statement names.
    """
    if found.holder_id == caller.person:
        return
    row = await found.require_visible()
    if (
        if_named
        and row.subject_id is None
        and row.is_shared
        and await found.uow.one(IS_NAMED_IN, person_id=caller.person, statement=row.statement)
    ):
        return
    raise PermissionDenied("Only a statement's subject can do this.", "knowledge_id")


async def _lock_all_versions(journal: Journal, knowledge: Knowledge) -> list[Knowledge]:
    """The statement, its copies under other owners, and their earlier and later wordings."""
    copies = await journal.lock(await journal.uow.rows(SELECT_COPIES, id=knowledge.id))
    chains = [await lock_replacement_chain(journal, each) for each in (knowledge, *copies)]
    versions = {each.id: each for chain in chains for each in chain}.values()
    if knowledge.subject_id:
        return list(versions)
    # A speaker has no say over a version that anybody else supports.
    return [each for each in versions if _sources(each) <= _sources(knowledge)]


def _sources(knowledge: Knowledge) -> frozenset[UUID]:
    return knowledge.said_by | knowledge.echoed_by | knowledge.document_ids
