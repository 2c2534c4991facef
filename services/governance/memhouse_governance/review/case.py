"""One statement before a curator: locked, and checked to be still theirs to decide."""

from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Conflict, PermissionDenied
from memhouse.governance.v1 import review_pb2 as pb
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State, can_transition
from memhouse_governance.reads.visibility import Located, locate
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import enum_word, not_found
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

IN_DISPUTE = text("SELECT true WHERE governance.in_dispute(:id)")
# What is derived says no more than its inputs, and to no more readers.
NOT_FOR_DERIVED = (pb.ACTION_EDIT, pb.ACTION_MERGE, pb.ACTION_PROMOTE)
FOLLOWS_INPUTS = "An aggregate or a deduction follows its inputs. Change those, or reject it."


@dataclass
class Case:
    request: pb.DecideRequest
    caller: Caller
    located: Located
    gatekeeper: Gatekeeper
    knowledge: Knowledge
    row: Row  # as the curator sees it, before their decision
    waits: bool  # for review, by itself or as one side of a contradiction
    decision_id: UUID | None = None

    def record(
        self,
        knowledge: Knowledge,
        state: State | None = None,
        gate: Literal["a", "b"] | None = None,
        verdict: str = "",
    ) -> Knowledge:
        """Record the request's action as the curator's decision. It ends any deferral."""
        if state and not can_transition(self.knowledge.effective_state, state):
            raise self.not_in_this_state()
        verdict = verdict or enum_word(pb.Action, self.request.action)
        if verdict != "defer":
            knowledge = replace(knowledge, deferred_until=None)
        decision = Decision(
            gate, verdict, "curator", state or knowledge.state, about_target=knowledge.wanted_target
        )
        journal = self.gatekeeper.journal
        knowledge = journal.decide(knowledge, decision, note=self.request.note)
        self.decision_id = self.decision_id or journal.last_decision_id
        return knowledge

    def not_in_this_state(self) -> Conflict:
        action = enum_word(pb.Action, self.request.action)
        return Conflict(
            f"You cannot {action} a statement that is {self.knowledge.state}.", "action"
        )


async def open_case(uow: UnitOfWork, request: pb.DecideRequest, caller: Caller) -> Case:
    located = await locate(uow, caller, request.knowledge_id)
    if located.scope_id not in located.sight.reviewed:
        await located.seen()
        raise PermissionDenied("You do not curate this statement's scope.", "knowledge_id")
    # Of two curators, the second waits here, and then reads what the first has decided.
    merges = request.action == pb.ACTION_MERGE
    gatekeeper, knowledge = await located.lock(caller.actor, with_others=merges)
    row = await located.row()
    if row is None:
        if knowledge.approved_target:
            raise Conflict("A curator has already decided this statement.", "knowledge_id")
        raise not_found("statement")
    if knowledge.derivation and request.action in NOT_FOR_DERIVED:
        raise Conflict(FOLLOWS_INPUTS, "action")
    waits = row.awaits_review or bool(
        knowledge.state in PLACED and knowledge.has_rivals and await uow.row(IN_DISPUTE, id=row.id)
    )
    if request.HasField("revision"):
        if request.revision != row.revision:
            raise Conflict(f"The statement has changed, and is now {row.state}.", "revision")
    elif not (waits or request.action == pb.ACTION_PROMOTE):
        raise Conflict(
            f"The statement is {row.state}, and not waiting for review. "
            f"To change it anyway, send its revision, which is {row.revision}.",
            "revision",
        )
    return Case(request, caller, located, gatekeeper, knowledge, row, waits)
