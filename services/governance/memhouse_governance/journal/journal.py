"""Collects a transaction's changes to statements in memory, and writes them together."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from memhouse_governance.journal import tables
from memhouse_governance.knowledge.decision import Decision, Rule
from memhouse_governance.knowledge.expiry import state_at
from memhouse_governance.knowledge.fact_events import StateChange, emit_at_commit
from memhouse_governance.knowledge.follow_up_queue import queue_follow_up
from memhouse_governance.knowledge.inputs import (
    Invalidation,
    derived_from,
    load_inputs,
    recheck_derived,
)
from memhouse_governance.knowledge.rows import StoredKnowledge
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, QUESTIONED, State, check_transition
from memhouse_governance.masking.masks import mask_reason, update_masks_at_commit
from memhouse_jobs import queue
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, ChangeFeed, Detail
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork


class Journal:
    """Pending changes to statements, with their decisions, lifecycle events and audit entries.

    Each method takes a statement and returns its new form, and `flush` writes them all. The caller
    must have locked the statement's row. To leave a statement active, it must also hold the scope's
    lock, or the Account's erasure lock exclusively.
    """

    def __init__(
        self,
        uow: UnitOfWork,
        actor: str,
        refresh_bucket: RefreshBucket | None = None,
        *,
        in_dream_pass: bool = False,
    ) -> None:
        self.uow = uow
        self.now = uow.clock()
        self._actor = actor
        self._refresh_bucket = refresh_bucket or RefreshBucket(MaintenancePlan.CURRENT, self.now)
        self._in_dream_pass = in_dream_pass
        self._append_audit: Callable[[AuditEntry], None] = uow.audit
        self._audited: dict[UUID, tuple[str, RefreshBucket]] = {}
        self._changed: dict[UUID, Knowledge] = {}
        self._decisions: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []

    def attribute_to(self, actor: str, refresh_bucket: RefreshBucket) -> None:
        """Set who makes the next changes, and which refresh will index them."""
        self._actor, self._refresh_bucket = actor, refresh_bucket

    @property
    def last_decision_id(self) -> UUID:
        decision_id: UUID = self._decisions[-1]["id"]
        return decision_id

    async def lock(self, ids: Collection[UUID]) -> list[Knowledge]:
        """Lock their rows. Return them with pending changes and passed dates applied."""
        rows = await self.uow.rows(tables.LOCK_STATEMENTS, ids=list(ids))
        return [self.apply_dates(self.current(row)) for row in rows]

    def current(self, row: StoredKnowledge) -> Knowledge:
        """The row's statement, with any change that has not been flushed yet."""
        return self._changed.get(row.id) or row.to_knowledge()

    def apply_dates(self, knowledge: Knowledge) -> Knowledge:
        """Record that it has expired, or needs revalidation, if that date has passed."""
        state = state_at(knowledge, self.now)
        return knowledge if state is knowledge.state else self.transition(knowledge, state, "date")

    def stage(self, knowledge: Knowledge) -> Knowledge:
        """Save it with no audit entry, for what follows from a change that has one."""
        self._changed[knowledge.id] = knowledge
        return knowledge

    def record_change(self, knowledge: Knowledge, action: str, detail: Detail) -> Knowledge:
        """Save it with an audit entry, which also has it indexed again."""
        self._audit(self._actor, action, knowledge.id, knowledge.scope_id, detail)
        self._audited[knowledge.id] = (self._actor, self._refresh_bucket)
        return self.stage(knowledge)

    def decide(
        self, knowledge: Knowledge, decision: Decision, rule: Rule | None = None, note: str = ""
    ) -> Knowledge:
        """Record a decision, and give the statement the state and target that it names."""
        decision_id, target = new_id(), decision.target or knowledge.target
        summary: Detail = {
            "gate": decision.gate,
            "verdict": decision.verdict,
            "reason": decision.reason,
            "target": decision.about_target or target,
            "rule_id": rule.id if rule else None,
        }
        self._decisions.append(
            {
                **summary,
                "id": decision_id,
                "knowledge_id": knowledge.id,
                "actor": self._actor,
                "note": note or None,
                "revision": knowledge.revision + 1,
            }
        )
        if target != knowledge.target:
            knowledge = replace(knowledge, target=target)
        decided = self.set_state(knowledge, decision.state, "decision", decision_id)
        detail = {**summary, "decision_id": decision_id, "state": decided.state}
        return self.record_change(decided, "decided", detail)

    def transition(self, knowledge: Knowledge, state: State, cause: str) -> Knowledge:
        """Record an audited change of state that is nobody's decision, such as an expiry."""
        return self.record_change(self.set_state(knowledge, state, cause), state, {"cause": cause})

    def set_state(
        self, knowledge: Knowledge, state: State, cause: str, decision_id: UUID | None = None
    ) -> Knowledge:
        """The only function that changes a statement's state. It writes no audit entry."""
        if state is not knowledge.state:
            check_transition(knowledge.effective_state, state)
        self._events.append(
            {
                "id": new_id(),
                "knowledge_id": knowledge.id,
                "from_state": knowledge.state,
                "to_state": state,
                "cause": cause,
                "revision": knowledge.revision + 1,
                "decision_id": decision_id,
            }
        )
        alters_question = knowledge.subject_id and QUESTIONED & ({knowledge.state} ^ {state})
        follow_up = bool(alters_question or knowledge.set_key or knowledge.has_rivals)
        is_superseded = state is State.SUPERSEDED
        return self.stage(
            replace(
                knowledge,
                state=state,
                revision=knowledge.revision + 1,
                follow_up=knowledge.follow_up or follow_up,
                outdated_by=knowledge.outdated_by if is_superseded else None,
                outdated_at=knowledge.outdated_at if is_superseded else None,
                examined=knowledge.examined and state in PLACED,
            )
        )

    async def flush(self) -> None:
        """Write the pending changes and what follows from them. The journal can be used again."""
        if input_ids := [k.id for k in self._changed.values() if k.is_input]:
            await self._update_derived(input_ids)
        if changes := self._final_changes():
            await tables.update_statements(self.uow, changes)
            self._announce(changes.statements)

    def _final_changes(self) -> tables.Changes | None:
        changed = [_with_mask_reason(self._with_shared_in(k)) for k in self._changed.values()]
        for_dream = {k.id for k in changed if self._is_change_for_dream(k)}
        return (
            tables.Changes(changed, for_dream, self._decisions, self._events) if changed else None
        )

    def _announce(self, written: Sequence[Knowledge]) -> None:
        """Queue what follows from these statements' changes, and forget all that was pending."""
        for knowledge in written:
            # The words of its sources are masked, or shown again, when this transaction commits.
            if knowledge.mask_reason or self._changed[knowledge.id].mask_reason:
                update_masks_at_commit(self.uow, knowledge.id)
            if knowledge.id in self._audited:
                self._queue_refresh(knowledge, *self._audited[knowledge.id])
        before = {event["knowledge_id"]: event["from_state"] for event in reversed(self._events)}
        emit_at_commit(self.uow, (StateChange(before.get(k.id, k.state), k) for k in written))
        if any(knowledge.follow_up for knowledge in written):
            queue_follow_up(self.uow)
        self._audited, self._changed, self._decisions, self._events = {}, {}, [], []

    async def _update_derived(self, input_ids: Collection[UUID]) -> None:
        """Aggregates and deductions change in the same transaction as their inputs.

        Their other inputs are read only once they are locked, so a concurrent change is not missed.
        """
        statements = await self.lock(await derived_from(self.uow, input_ids))
        input_rows = await load_inputs(self.uow, [each.id for each in statements])
        for derived in statements:
            inputs = [
                replace(each, state=state_at(each, self.now))
                for each in map(self.current, input_rows[derived.id])
            ]
            result = await recheck_derived(self.uow, derived, inputs)
            if isinstance(result, Invalidation):
                self.transition(derived, result.state, result.cause)
            elif result:
                detail = {"corroboration": result.corroboration}
                self.record_change(result, "followed_inputs", detail)

    def _is_change_for_dream(self, knowledge: Knowledge) -> bool:
        """Dream-time is not shown its own output, or it would never come to rest.

        Nor is it shown an agent's or an assistant's notes, which stay as they were given.
        """
        if knowledge.note_by not in (None, "person"):
            return False
        is_dream_output = self._in_dream_pass or knowledge.derivation
        is_audited = knowledge.id in self._audited
        return knowledge.state is State.ACTIVE and is_audited and not is_dream_output

    def _with_shared_in(self, knowledge: Knowledge) -> Knowledge:
        """A statement that has reached account level is in the root scope's indexes too."""
        if knowledge.target == "account" and knowledge.state in PLACED:
            return replace(knowledge, shared_in=scopes.id_of(self.uow.account_id, scopes.ROOT))
        return knowledge

    def _queue_refresh(self, knowledge: Knowledge, actor: str, bucket: RefreshBucket) -> None:
        """A refresh finds changes by its scope's audit entries, so the root needs its own entry."""
        if knowledge.shared_in and knowledge.shared_in != knowledge.scope_id:
            detail = {"from_scope_id": knowledge.scope_id}
            self._audit(actor, "shared", knowledge.id, knowledge.shared_in, detail)
        for scope_id in filter(None, {knowledge.scope_id, knowledge.shared_in}):
            queue.enqueue_at_commit(self.uow, bucket.refresh(scope_id))

    def _audit(
        self, actor: str, action: str, knowledge_id: UUID, scope_id: UUID, detail: Detail
    ) -> None:
        action = f"knowledge.{action}"
        self._append_audit(
            AuditEntry(actor, action, knowledge_id, scope_id, detail, ChangeFeed.KNOWLEDGE)
        )


def _with_mask_reason(knowledge: Knowledge) -> Knowledge:
    reason = mask_reason(knowledge)
    return knowledge if reason == knowledge.mask_reason else replace(knowledge, mask_reason=reason)
