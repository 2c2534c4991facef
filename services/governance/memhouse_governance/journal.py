"""Collects a transaction's changes to knowledge, and writes each with its records."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.gates import Decision, Rule
from memhouse_governance.knowledge import SUPPORTERS, Knowledge
from memhouse_governance.states import State, check_move
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.bulk import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

UPDATED = {
    "state": "text",
    "target": "text",
    "sensitivity": "text",
    "evidence": "text",
    "confidence": "float8",
    "said_at": "timestamptz",
    "corroboration": "integer",
}
UPDATE = text(f"""
    UPDATE governance.knowledge k
    SET {", ".join(f"{name} = u.{name}" for name in UPDATED)},
        {", ".join(f"{name} = u.{name} ::uuid[]" for name in SUPPORTERS)}
    FROM unnest(
        :id ::uuid[], {", ".join(f":{name} ::{kind}[]" for name, kind in UPDATED.items())},
        {", ".join(f":{name} ::text[]" for name in SUPPORTERS)}
    ) AS u (id, {", ".join([*UPDATED, *SUPPORTERS])})
    WHERE k.id = u.id AND k.id = ANY (:id)
""")

ADD_DECISIONS = BulkInsert(
    "governance.decisions",
    knowledge_id="uuid",
    id="uuid",
    gate="text",
    verdict="text",
    reason="text",
    rule_id="uuid",
    actor="text",
)
ADD_EVENTS = BulkInsert(
    "governance.lifecycle_events",
    knowledge_id="uuid",
    id="uuid",
    from_state="text",
    to_state="text",
    decision_id="uuid",
)


def _literal(ids: frozenset[UUID]) -> str:
    """`unnest` would flatten an array of arrays."""
    return "{" + ",".join(map(str, sorted(ids))) + "}"


class Journal:
    def __init__(self, uow: UnitOfWork, actor: str) -> None:
        self._uow = uow
        self._actor = actor
        self._changed: dict[UUID, Knowledge] = {}
        self._decisions: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []

    def change(self, knowledge: Knowledge, action: str, detail: Detail) -> None:
        self._changed[knowledge.id] = knowledge
        entry = AuditEntry(
            self._actor, f"knowledge.{action}", knowledge.id, knowledge.scope_id, detail
        )
        self._uow.audit(entry)

    def decide(self, knowledge: Knowledge, decision: Decision, rule: Rule) -> Knowledge:
        decision_id = new_id()
        record: Detail = {
            "gate": decision.gate,
            "verdict": decision.verdict,
            "reason": decision.reason,
            "rule_id": rule.id,
        }
        self._decisions.append(
            {**record, "id": decision_id, "knowledge_id": knowledge.id, "actor": self._actor}
        )
        moved = self.move(knowledge, decision.state, decision_id)
        self.change(moved, "decided", {**record, "decision_id": decision_id, "state": moved.state})
        return moved

    def move(
        self, knowledge: Knowledge, state: State, decision_id: UUID | None = None
    ) -> Knowledge:
        """The only function that changes a statement's state."""
        check_move(knowledge.state, state)
        self._events.append(
            {
                "id": new_id(),
                "knowledge_id": knowledge.id,
                "from_state": knowledge.state,
                "to_state": state,
                "decision_id": decision_id,
            }
        )
        return replace(knowledge, state=state)

    async def write(self) -> None:
        if changed := self._changed.values():
            await self._uow.execute(
                UPDATE,
                **{name: [getattr(k, name) for k in changed] for name in ("id", *UPDATED)},
                **{name: [_literal(getattr(k, name)) for k in changed] for name in SUPPORTERS},
            )
        await self._uow.insert(ADD_DECISIONS, self._decisions)
        await self._uow.insert(ADD_EVENTS, self._events)
