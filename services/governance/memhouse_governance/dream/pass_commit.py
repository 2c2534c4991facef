"""A pass's one transaction: its effects, its refresh, its watermark and its run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import explanation_pb2
from memhouse_governance.dream.aggregates import form_sets
from memhouse_governance.dream.consolidation import consolidate, label
from memhouse_governance.dream.contradictions import settle
from memhouse_governance.dream.deductions import deduce
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import load_rules
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.producer import PRODUCER_COLUMNS, producer_values
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.dream_runs import ChangeCursor
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_rpc.wire_values import enum_word, parse_id
from memhouse_store.audit import AuditEntry
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

WATERMARK = text(f"""
    SELECT *, {runs.latest_plan(":id")} AS plan FROM governance.published_watermarks
    WHERE scope_id = :id
""")
ADVANCE = text("""
    INSERT INTO governance.watermarks (scope_id, changed_at, knowledge_id, is_partial)
    VALUES (:scope_id, :changed_at, :knowledge_id, :is_partial)
    ON CONFLICT (scope_id, account_id) DO UPDATE
    SET changed_at = excluded.changed_at, knowledge_id = excluded.knowledge_id,
        is_partial = excluded.is_partial, passed_at = now()
""")
NAMED = text("""
    SELECT id, scope_id, subject_id, statement, relevant_from, relevant_until, derivation
    FROM governance.knowledge WHERE id = ANY (:ids)
""")
ADD_EDGES = BulkInsert(
    "governance.edges",
    "ON CONFLICT DO NOTHING RETURNING from_id, to_id, relation",
    from_id="uuid",
    to_id="uuid",
    relation="text",
    **PRODUCER_COLUMNS,
)


def _ids(spelled: Iterable[str]) -> list[UUID]:
    return [parse_id(each, "statement") for each in spelled]


def _cursor(message: pb.Cursor) -> ChangeCursor:
    return ChangeCursor.parse(message.changed_at, message.knowledge_id)


def _comparable(first: Knowledge, second: Knowledge) -> bool:
    return first.owner_id == second.owner_id or first.is_shared or second.is_shared


async def commit_pass(
    uow: UnitOfWork, lease: Lease, actor: str, request: pb.CommitPassRequest
) -> None:
    run = await leases.locked_run(uow, lease)
    await lock_scope(uow, run.scope_id, exclusive=True)
    watermark = await uow.one(WATERMARK, id=run.scope_id)
    if ChangeCursor(watermark.changed_at, watermark.knowledge_id) != _cursor(request.after):
        await leases.snooze(uow, lease, None, timedelta())  # another run took these changes in
        return
    refresh_bucket = RefreshBucket(MaintenancePlan(watermark.plan), datetime.now(UTC))
    journal = Journal(uow, actor, refresh_bucket, in_dream_pass=True)
    counts = await _apply(
        Gatekeeper(journal, await load_rules(uow, watermark.path)), run.scope_id, request
    )
    queue.enqueue_at_commit(
        uow, refresh_bucket.refresh(run.scope_id)
    )  # which also resolves entities
    through = _cursor(request.through)._asdict()
    await uow.execute(ADVANCE, scope_id=run.scope_id, **through, is_partial=request.partial)
    uow.audit(AuditEntry(actor, "dream.passed", lease.run_id, run.scope_id, counts))
    outcome: dict[str, str | int] = {
        "decision": "passed",
        **({"reason": "needs_model"} if request.needs_model else {}),
        **{name: run.outcome.get(name, 0) + n for name, n in {**counts, "passes": 1}.items()},
    }
    await (leases.checkpoint if request.partial else leases.complete)(uow, lease, outcome)


async def _named(uow: UnitOfWork, scope_id: UUID, request: pb.CommitPassRequest) -> dict[UUID, Row]:
    """An erasure ends the attempt, so every statement that it read is still there."""
    ids = {*_ids(request.delta_ids), *_ids(request.working_set_ids)}
    cited = {end for edge in request.edges for end in (edge.from_id, edge.to_id)}
    cited.update(*(deduction.input_ids for deduction in request.deductions))
    rows = await uow.rows(NAMED, ids=list(ids))
    named = {row.id: row for row in rows if row.scope_id == scope_id and not row.derivation}
    if named.keys() != ids or not cited.issubset(request.working_set_ids):
        raise InvalidArgument("A pass names a statement that is not in its working set.")
    return named


async def _apply(
    gatekeeper: Gatekeeper, scope_id: UUID, request: pb.CommitPassRequest
) -> dict[str, int]:
    journal, delta = gatekeeper.journal, _ids(request.delta_ids)
    named = await _named(journal.uow, scope_id, request)
    set_keys = await label(journal.uow, [named[each] for each in delta])
    heirs = await consolidate(gatekeeper, delta)
    reasoned = _Reasoned(gatekeeper, request, heirs, Counter(refused=request.refused))
    await reasoned.add_edges()
    superseded = await settle(gatekeeper, reasoned.current(request.delta_ids))
    aggregates = await form_sets(journal, set_keys)
    await reasoned.add_deductions()
    return {
        "changes": len(delta),
        "merged": len(heirs),
        "aggregates": aggregates,
        "superseded": superseded,
        "declined": int(request.declined),
        **{
            name: reasoned.counts[name]
            for name in ("supports", "contradictions", "deductions", "refused")
        },
    }


@dataclass(frozen=True)
class _Reasoned:
    """What the model found. Statements may have been merged, or withdrawn, since it saw them."""

    gatekeeper: Gatekeeper
    request: pb.CommitPassRequest
    heirs: Mapping[UUID, UUID]
    counts: Counter[str]

    def current(self, spelled: Iterable[str]) -> list[UUID]:
        return list(dict.fromkeys(self.heirs.get(each, each) for each in _ids(spelled)))

    async def add_edges(self) -> None:
        journal, request = self.gatekeeper.journal, self.request
        delta = self.current(request.delta_ids)
        cited = self.current(end for edge in request.edges for end in (edge.from_id, edge.to_id))
        locked = await journal.lock({*delta, *cited})
        standing = {k.id: k for k in locked if k.state in PLACED or k.outdated_at}
        producer = producer_values(request.edge_producer)
        rows = []
        for edge in request.edges:
            relation = enum_word(explanation_pb2.Relation, edge.relation)
            ends = self.current([edge.from_id, edge.to_id])
            if (
                len(ends) == 2
                and standing.keys() >= set(ends)
                and _comparable(standing[ends[0]], standing[ends[1]])
            ):
                from_id, to_id = sorted(ends) if relation == "contradicts" else ends
                rows.append({"from_id": from_id, "to_id": to_id, "relation": relation, **producer})
        rivals = set()
        for added in await journal.uow.insert(ADD_EDGES, rows):
            self.counts["supports" if added.relation == "supports" else "contradictions"] += 1
            rivals |= {added.from_id, added.to_id} if added.relation == "contradicts" else set()
            detail = {"relation": added.relation, "to_id": added.to_id}
            journal.record_change(standing[added.from_id], "linked", detail)
        is_reasoned = not (request.needs_model or request.declined)
        for each in standing.values():
            is_examined = each.id in delta and each.state in PLACED and is_reasoned
            has_rivals = each.has_rivals or each.id in rivals
            journal.stage(
                replace(each, examined=each.examined or is_examined, has_rivals=has_rivals)
            )
        await journal.flush()

    async def add_deductions(self) -> None:
        for proposed in self.request.deductions:
            inputs = await self.gatekeeper.journal.lock(self.current(proposed.input_ids))
            added = await deduce(self.gatekeeper, proposed, inputs, self.request.deduction_producer)
            self.counts["deductions" if added else "refused"] += 1
        await self.gatekeeper.journal.flush()
