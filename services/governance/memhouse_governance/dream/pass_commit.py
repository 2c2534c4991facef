"""Commits a dream pass in one transaction: its findings, its watermark and its run's progress."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import explanation_pb2
from memhouse_governance.changes.contradiction_edges import EDGE_COLUMNS
from memhouse_governance.changes.replacements import apply_replacements
from memhouse_governance.dream.aggregates import update_aggregates
from memhouse_governance.dream.consolidation import consolidate, store_keys
from memhouse_governance.dream.contradictions import resolve_contradictions
from memhouse_governance.dream.deductions import add_deduction
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import load_rules
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.producer import producer_values
from memhouse_governance.knowledge.rows import StatementText, load_texts
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.dream_runs import ChangeCursor
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_rpc.wire_values import enum_word, parse_id
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class _Watermark(NamedTuple):
    changed_at: datetime
    knowledge_id: UUID
    path: str
    plan: str


class _Edge(NamedTuple):
    from_id: UUID
    to_id: UUID
    relation: str


SELECT_WATERMARK = Query(
    _Watermark,
    f"""
    SELECT *, {runs.latest_plan(":id")} AS plan FROM governance.published_watermarks
    WHERE scope_id = :id
""",
)
ADVANCE_WATERMARK = Statement("""
    INSERT INTO governance.watermarks (scope_id, changed_at, knowledge_id, is_partial)
    VALUES (:scope_id, :changed_at, :knowledge_id, :is_partial)
    ON CONFLICT (scope_id, account_id) DO UPDATE
    SET changed_at = excluded.changed_at, knowledge_id = excluded.knowledge_id,
        is_partial = excluded.is_partial, passed_at = now()
""")
INSERT_EDGES = BulkInsert("governance.edges", "ON CONFLICT DO NOTHING", **EDGE_COLUMNS).returning(
    _Edge, "from_id, to_id, relation"
)


def _ids(values: Iterable[str]) -> list[UUID]:
    return [parse_id(each, "statement") for each in values]


def _cursor(message: pb.Cursor) -> ChangeCursor:
    return ChangeCursor.parse(message.changed_at, message.knowledge_id)


def _can_link(first: Knowledge, second: Knowledge) -> bool:
    if first.note_by or second.note_by:  # only its author ends a note, or puts it in doubt
        return False
    return first.owner_id == second.owner_id or first.is_shared or second.is_shared


async def commit_pass(
    uow: UnitOfWork, lease: Lease, actor: str, request: pb.CommitPassRequest
) -> None:
    run = await leases.locked_run(uow, lease)
    await lock_scope(uow, run.scope_id, exclusive=True)
    watermark = await uow.one(SELECT_WATERMARK, id=run.scope_id)
    if ChangeCursor(watermark.changed_at, watermark.knowledge_id) != _cursor(request.after):
        await leases.snooze(uow, lease, None, timedelta())  # another run took these changes in
        return
    refresh_bucket = RefreshBucket(MaintenancePlan(watermark.plan), uow.clock())
    journal = Journal(uow, actor, refresh_bucket, in_dream_pass=True)
    counts = await _apply(
        Gatekeeper(journal, await load_rules(uow, watermark.path)), run.scope_id, request
    )
    # A refresh also resolves entities, so one is queued even if no statement changed.
    queue.enqueue_at_commit(uow, refresh_bucket.refresh(run.scope_id))
    through = _cursor(request.through)._asdict()
    await uow.execute(
        ADVANCE_WATERMARK, scope_id=run.scope_id, **through, is_partial=request.partial
    )
    uow.audit(AuditEntry(actor, "dream.passed", lease.run_id, run.scope_id, counts))
    outcome: dict[str, str | int] = {
        "decision": "passed",
        **({"reason": "needs_model"} if request.needs_model else {}),
        **{name: run.outcome.get(name, 0) + n for name, n in {**counts, "passes": 1}.items()},
    }
    await (leases.checkpoint if request.partial else leases.complete)(uow, lease, outcome)


async def _load_working_set(
    uow: UnitOfWork, scope_id: UUID, request: pb.CommitPassRequest
) -> dict[UUID, StatementText]:
    """An erasure ends the attempt, so every statement that it read is still there."""
    ids = {*_ids(request.delta_ids), *_ids(request.working_set_ids)}
    cited = {end for edge in request.edges for end in (edge.from_id, edge.to_id)}
    cited.update(*(deduction.input_ids for deduction in request.deductions))
    rows = await load_texts(uow, ids)
    texts = {row.id: row for row in rows if row.scope_id == scope_id and not row.derivation}
    if texts.keys() != ids or not cited.issubset(request.working_set_ids):
        raise InvalidArgument("A pass names a statement that is not in its working set.")
    return texts


async def _apply(
    gatekeeper: Gatekeeper, scope_id: UUID, request: pb.CommitPassRequest
) -> dict[str, int]:
    journal, delta = gatekeeper.journal, _ids(request.delta_ids)
    texts = await _load_working_set(journal.uow, scope_id, request)
    # Without keys, a note is neither merged nor listed in an aggregate.
    set_keys = await store_keys(journal.uow, [texts[i] for i in delta if not texts[i].note_by])
    survivors = await consolidate(gatekeeper, delta)
    findings = _ModelFindings(gatekeeper, request, survivors, Counter(refused=request.refused))
    await findings.add_edges()
    superseded = 0
    if request.replacements:
        superseded = await apply_replacements(
            journal, scope_id, request.replacements, request.edge_producer
        )
    superseded += await resolve_contradictions(gatekeeper, findings.current(request.delta_ids))
    aggregates = await update_aggregates(journal, set_keys)
    await findings.add_deductions()
    return {
        "changes": len(delta),
        "merged": len(survivors),
        "aggregates": aggregates,
        "superseded": superseded,
        "declined": int(request.declined),
        **{
            name: findings.counts[name]
            for name in ("supports", "contradictions", "deductions", "refused")
        },
    }


@dataclass(frozen=True)
class _ModelFindings:
    """What the model found. Statements may have been merged, or withdrawn, since it saw them."""

    gatekeeper: Gatekeeper
    request: pb.CommitPassRequest
    survivors: Mapping[UUID, UUID]
    counts: Counter[str]

    def current(self, values: Iterable[str]) -> list[UUID]:
        """These ids, with each merged statement replaced by its survivor."""
        return list(dict.fromkeys(self.survivors.get(each, each) for each in _ids(values)))

    async def add_edges(self) -> None:
        journal, request = self.gatekeeper.journal, self.request
        delta = self.current(request.delta_ids)
        cited = self.current(end for edge in request.edges for end in (edge.from_id, edge.to_id))
        locked = await journal.lock({*delta, *cited})
        valid = {k.id: k for k in locked if k.state in PLACED or k.outdated_at}
        producer = producer_values(request.edge_producer)
        rows = []
        for edge in request.edges:
            relation = enum_word(explanation_pb2.Relation, edge.relation)
            ends = self.current([edge.from_id, edge.to_id])
            if (
                len(ends) == 2
                and valid.keys() >= set(ends)
                and _can_link(valid[ends[0]], valid[ends[1]])
            ):
                from_id, to_id = sorted(ends) if relation == "contradicts" else ends
                rows.append({"from_id": from_id, "to_id": to_id, "relation": relation, **producer})
        rivals = set()
        for added in await journal.uow.insert_returning(INSERT_EDGES, rows):
            self.counts["supports" if added.relation == "supports" else "contradictions"] += 1
            rivals |= {added.from_id, added.to_id} if added.relation == "contradicts" else set()
            detail: Detail = {"relation": added.relation, "to_id": added.to_id}
            journal.record_change(valid[added.from_id], "linked", detail)
        is_reasoned = not (request.needs_model or request.declined)
        for each in valid.values():
            is_examined = each.id in delta and each.state in PLACED and is_reasoned
            has_rivals = each.has_rivals or each.id in rivals
            journal.stage(
                replace(each, examined=each.examined or is_examined, has_rivals=has_rivals)
            )
        await journal.flush()

    async def add_deductions(self) -> None:
        for proposed in self.request.deductions:
            inputs = await self.gatekeeper.journal.lock(self.current(proposed.input_ids))
            added = await add_deduction(
                self.gatekeeper, proposed, inputs, self.request.deduction_producer
            )
            self.counts["deductions" if added else "refused"] += 1
        await self.gatekeeper.journal.flush()
