"""Collects a transaction's changes to knowledge, and writes each with its records."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.dream.idle_trigger import Activity
from memhouse_governance.gates.policy import Decision, Rule
from memhouse_governance.knowledge import derived
from memhouse_governance.knowledge.belief_time import state_by_now
from memhouse_governance.knowledge.statement import SETS, Knowledge
from memhouse_governance.knowledge.states import PLACED, QUESTIONED, State, check_move
from memhouse_governance.masking.masks import mask_reason, update_masks
from memhouse_jobs import queue, runs
from memhouse_jobs.dream_runs import ChangeCursor, latest_change
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, ChangeFeed, Detail
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

UPDATED = {
    "state": "text",
    "target": "text",
    "sensitivity": "text",
    "evidence": "text",
    "confidence": "float8",
    "said_at": "timestamptz",
    "last_said_at": "timestamptz",
    "corroboration": "integer",
    "revision": "integer",
    "approved_target": "text",
    "deferred_until": "timestamptz",
    "revalidate_after": "timestamptz",
    "expires_at": "timestamptz",
    "shared_in": "uuid",
    "replaced_by": "uuid",
    "succession": "text",
    "outdated_by": "uuid",
    "outdated_at": "timestamptz",
    "owner_id": "uuid",
    "mask_reason": "text",
    **dict.fromkeys(("follow_up", "examined", "is_input", "has_rivals", "in_doubt"), "boolean"),
}
# A pass reads changes with the scope to itself. So whatever it has not seen is stamped after all
# that it has, however late that commits, and even if the clock has gone back.
_STAMP = f"""(
    SELECT greatest(statement_timestamp(), max(changed_at) + interval '1 microsecond')
    FROM unnest(:stirred_scopes ::uuid[]) AS s (id), LATERAL (
        ({latest_change("s.id")}) UNION ALL
        SELECT changed_at, knowledge_id FROM governance.watermarks WHERE scope_id = s.id) latest)"""
UPDATE = text(f"""
    UPDATE governance.knowledge k
    SET {", ".join(f"{name} = u.{name}" for name in UPDATED)},
        {", ".join(f"{name} = u.{name} ::{kind}[]" for name, kind in SETS.items())},
        changed_at = CASE WHEN u.stirred THEN {_STAMP} ELSE k.changed_at END
    FROM unnest(
        :id ::uuid[], :stirred ::boolean[],
        {", ".join(f":{name} ::{kind}[]" for name, kind in UPDATED.items())},
        {", ".join(f":{name} ::text[]" for name in SETS)}
    ) AS u (id, stirred, {", ".join([*UPDATED, *SETS])})
    WHERE k.id = u.id AND k.id = ANY (:id)
    RETURNING stirred, k.scope_id, k.changed_at, k.id, k.changed_at - now() AS since_begin
""")
LOCK = text("SELECT * FROM governance.knowledge WHERE id = ANY (:ids) ORDER BY identity FOR UPDATE")

ADD_DECISIONS = BulkInsert(
    "governance.decisions",
    knowledge_id="uuid",
    id="uuid",
    gate="text",
    verdict="text",
    reason="text",
    target="text",
    rule_id="uuid",
    actor="text",
    note="text",
    revision="integer",
)
ADD_EVENTS = BulkInsert(
    "governance.lifecycle_events",
    knowledge_id="uuid",
    id="uuid",
    from_state="text",
    to_state="text",
    cause="text",
    revision="integer",
    decision_id="uuid",
)


def _literal(members: frozenset[UUID | str]) -> str:
    """`unnest` would flatten an array of arrays."""
    return "{" + ",".join(sorted(map(str, members))) + "}"


class Journal:
    """Only a statement whose row is locked may be given to it.

    To leave one active, the caller also holds its scope, or the erasure lock alone.
    """

    def __init__(
        self,
        uow: UnitOfWork,
        actor: str,
        burst: RefreshBucket | None = None,
        *,
        dreaming: bool = False,
    ) -> None:
        self._dreaming = dreaming
        self.uow = uow
        self.now = datetime.now(UTC)
        self._actor = actor
        self._burst = burst or RefreshBucket(MaintenancePlan.CURRENT, self.now)
        self._audited: dict[UUID, tuple[str, RefreshBucket]] = {}
        self._changed: dict[UUID, Knowledge] = {}
        self._decisions: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []

    def turn_to(self, actor: str, burst: RefreshBucket) -> None:
        """The next changes are another observation's."""
        self._actor, self._burst = actor, burst

    @property
    def last_decision_id(self) -> UUID:
        found: UUID = self._decisions[-1]["id"]
        return found

    async def lock(self, ids: Collection[UUID]) -> list[Knowledge]:
        """Return them as they stand now, with this journal's changes."""
        rows = await self.uow.rows(LOCK, ids=list(ids))
        return [self.up_to_date(self.latest(row)) for row in rows]

    def up_to_date(self, knowledge: Knowledge) -> Knowledge:
        state = state_by_now(knowledge, self.now)
        return knowledge if state is knowledge.state else self.shift(knowledge, state, "date")

    def keep(self, knowledge: Knowledge) -> Knowledge:
        """For what follows from a change that has its own audit entry."""
        self._changed[knowledge.id] = knowledge
        return knowledge

    def change(self, knowledge: Knowledge, action: str, detail: Detail) -> Knowledge:
        self.uow.audit(
            AuditEntry(
                self._actor,
                f"knowledge.{action}",
                knowledge.id,
                knowledge.scope_id,
                detail,
                ChangeFeed.KNOWLEDGE,
            )
        )
        self._audited[knowledge.id] = (self._actor, self._burst)
        return self.keep(knowledge)

    def decide(
        self, knowledge: Knowledge, decision: Decision, rule: Rule | None = None, note: str = ""
    ) -> Knowledge:
        decision_id, target = new_id(), decision.target or knowledge.target
        record: Detail = {
            "gate": decision.gate,
            "verdict": decision.verdict,
            "reason": decision.reason,
            "target": decision.about or target,
            "rule_id": rule.id if rule else None,
        }
        rest = {"knowledge_id": knowledge.id, "actor": self._actor, "note": note or None}
        self._decisions.append(
            {**record, **rest, "id": decision_id, "revision": knowledge.revision + 1}
        )
        moved = self.move(
            replace(knowledge, target=target), decision.state, "decision", decision_id
        )
        detail = {**record, "decision_id": decision_id, "state": moved.state}
        return self.change(moved, "decided", detail)

    def shift(self, knowledge: Knowledge, state: State, cause: str) -> Knowledge:
        """A move that nobody decided."""
        return self.change(self.move(knowledge, state, cause), state, {"cause": cause})

    def move(
        self, knowledge: Knowledge, state: State, cause: str, decision_id: UUID | None = None
    ) -> Knowledge:
        """The only function that changes a statement's state."""
        if state is not knowledge.state:
            check_move(knowledge.standing, state)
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
        if alters_question or knowledge.set_key or knowledge.has_rivals:
            knowledge = replace(knowledge, follow_up=True)
        if state is not State.SUPERSEDED:
            knowledge = replace(knowledge, outdated_by=None, outdated_at=None)
        if state not in PLACED:
            knowledge = replace(knowledge, examined=False)
        return self.keep(replace(knowledge, state=state, revision=knowledge.revision + 1))

    async def write(self) -> None:
        """Afterwards the journal is empty, and can be used again."""
        if inputs := [k.id for k in self._changed.values() if k.is_input]:
            await derived.follow_inputs(self, inputs)
        if changed := [self._masked(self._shared(each)) for each in self._changed.values()]:
            await self._update(changed)
        await self.uow.insert(ADD_DECISIONS, self._decisions)
        await self.uow.insert(ADD_EVENTS, self._events)
        for knowledge in changed:
            if knowledge.id in self._audited:
                self._refresh(knowledge, *self._audited[knowledge.id])
        if any(knowledge.follow_up for knowledge in changed):
            queue.enqueue_at_commit(
                self.uow, runs.singleton(self.uow.account_id, JobKind.FOLLOW_UP)
            )
        self._audited, self._changed, self._decisions, self._events = {}, {}, [], []

    def latest(self, row: Row) -> Knowledge:
        return self._changed.get(row.id) or Knowledge.of(row)

    async def _update(self, changed: list[Knowledge]) -> None:
        rows = await self.uow.rows(
            UPDATE,
            **{name: [getattr(k, name) for k in changed] for name in ("id", *UPDATED)},
            **{name: [_literal(getattr(k, name)) for k in changed] for name in SETS},
            stirred=list(map(self._stirs, changed)),
            stirred_scopes=list({k.scope_id for k in changed if self._stirs(k)}),
        )
        last = {row.scope_id: row for row in sorted(rows, key=lambda r: r.id) if row.stirred}
        for row in last.values():
            self.uow.publish(
                Activity(row.scope_id, ChangeCursor(row.changed_at, row.id), row.since_begin)
            )

    def _stirs(self, knowledge: Knowledge) -> bool:
        """Whether it is a change for dream-time to see. Its own output is none."""
        is_own = self._dreaming or knowledge.derivation
        return knowledge.state is State.ACTIVE and knowledge.id in self._audited and not is_own

    def _shared(self, knowledge: Knowledge) -> Knowledge:
        """A statement that has reached account level is in the root scope's indexes too."""
        if knowledge.target == "account" and knowledge.state in PLACED:
            return replace(knowledge, shared_in=scopes.id_of(self.uow.account_id, scopes.ROOT))
        return knowledge

    def _masked(self, knowledge: Knowledge) -> Knowledge:
        """Its words are masked, or shown again, at this transaction's commit."""
        reason = mask_reason(knowledge)
        if reason or knowledge.mask_reason:
            self.uow.collect(update_masks, [knowledge.id])
            queue.enqueue_at_commit(
                self.uow, runs.singleton(self.uow.account_id, JobKind.FOLLOW_UP)
            )
        return replace(knowledge, mask_reason=reason)

    def _refresh(self, knowledge: Knowledge, actor: str, burst: RefreshBucket) -> None:
        """A change's audit entry is what its scope's next refresh finds."""
        if knowledge.shared_in not in (None, knowledge.scope_id):
            detail = {"from_scope_id": knowledge.scope_id}
            self.uow.audit(
                AuditEntry(
                    actor,
                    "knowledge.shared",
                    knowledge.id,
                    knowledge.shared_in,
                    detail,
                    ChangeFeed.KNOWLEDGE,
                )
            )
        for scope_id in filter(None, {knowledge.scope_id, knowledge.shared_in}):
            queue.enqueue_at_commit(self.uow, burst.refresh(scope_id))
