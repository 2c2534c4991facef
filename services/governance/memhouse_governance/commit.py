"""The extraction commit: knowledge, provenance, decisions, audit, the stamp and the run."""

import json
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance import gates
from memhouse_governance.journal import Journal
from memhouse_governance.knowledge import Knowledge, merged
from memhouse_governance.proposals import Proposal, Span, read_proposals
from memhouse_governance.rules import rules_at
from memhouse_governance.states import UNDECIDED, State
from memhouse_store import leases, runs
from memhouse_store.audit import AuditEntry
from memhouse_store.bulk import BulkInsert
from memhouse_store.leases import Lease
from memhouse_store.unit_of_work import UnitOfWork

STAMP = text("SELECT ingest.stamp(:id, :attempts, :refused ::jsonb) AS accepted_at")

OF_PROPOSAL = {
    "identity": "bytea",
    "subject_id": "uuid",
    "statement": "text",
    "kind": "text",
    "relevant_from": "timestamptz",
    "relevant_until": "timestamptz",
    "utc_offset": "integer",
}
OF_KNOWLEDGE = {
    "id": "uuid",
    "scope_id": "uuid",
    "target": "text",
    "sensitivity": "text",
    "evidence": "text",
    "confidence": "float8",
    "said_at": "timestamptz",
}
# The update changes nothing. It locks and returns a statement that is already there.
PROPOSE = BulkInsert(
    "governance.knowledge AS k",
    "ON CONFLICT (identity, account_id) DO UPDATE SET state = k.state RETURNING k.*",
    **OF_PROPOSAL,
    **OF_KNOWLEDGE,
)
ADD_PROVENANCE = BulkInsert(
    "governance.provenance AS p",
    "ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE "
    "SET span_start = excluded.span_start, span_end = excluded.span_end "
    "WHERE p.span_start IS NULL AND excluded.span_start IS NOT NULL RETURNING knowledge_id",
    knowledge_id="uuid",
    observation_id="uuid",
    span_start="integer",
    span_end="integer",
    **dict.fromkeys(pb.Producer.DESCRIPTOR.fields_by_name, "text"),
)


async def commit_extraction(
    uow: UnitOfWork, lease: Lease, actor: str, request: pb.CommitExtractionRequest
) -> None:
    claim = await leases.complete(uow, lease, {})
    refused = dict(request.refused)
    stamp = await uow.one(
        STAMP, id=lease.run_id, attempts=claim.attempt_count, refused=json.dumps(refused)
    )
    if request.proposals and claim.scope_id and claim.plan:
        await _govern(uow, lease.run_id, actor, request)
        await runs.enqueue(uow, [runs.refresh(claim.scope_id, claim.plan, stamp.accepted_at)])
    counts = {"proposals": len(request.proposals), "refused": sum(refused.values())}
    uow.audit(AuditEntry(actor, "message.extracted", lease.run_id, claim.scope_id, counts))


async def _govern(
    uow: UnitOfWork, anchor_id: UUID, actor: str, request: pb.CommitExtractionRequest
) -> None:
    scope_path, sent = await read_proposals(uow, anchor_id, request.proposals)
    proposals = _distinct(sent)
    rule_for = await rules_at(uow, scope_path)
    stored = await _lock_or_add(uow, proposals)
    gained = await _add_provenance(uow, proposals, stored, request.producer)
    journal = Journal(uow, actor)
    for proposal in proposals:
        before = stored[proposal.identity]
        if before.id not in gained:
            continue  # a replay, or an overlapping window
        knowledge = merged(before, proposal.knowledge)
        action = "proposed" if before.state is State.PROPOSED else "merged"
        journal.change(knowledge, action, {"observation_id": anchor_id})
        if before.state in UNDECIDED and _has_new_grounds(before, knowledge):
            rule = rule_for(knowledge)
            for decision in gates.decide(knowledge, rule):
                knowledge = journal.decide(knowledge, decision, rule)
    await journal.write()


def _has_new_grounds(before: Knowledge, after: Knowledge) -> bool:
    return (after.corroboration, after.evidence) != (before.corroboration, before.evidence)


def _distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    """One proposal for each identity, in the order in which their rows are locked."""
    found: dict[bytes, Proposal] = {}
    for proposal in proposals:
        if twin := found.get(proposal.identity):
            spans = {source: span for source, span in twin.citations.items() if span}
            proposal = replace(
                twin,
                citations={**twin.citations, **proposal.citations, **spans},
                knowledge=merged(twin.knowledge, proposal.knowledge),
            )
        found[proposal.identity] = proposal
    return [found[identity] for identity in sorted(found)]


async def _lock_or_add(uow: UnitOfWork, proposals: Sequence[Proposal]) -> dict[bytes, Knowledge]:
    rows = [
        {name: getattr(proposal, name) for name in OF_PROPOSAL}
        | {name: getattr(proposal.knowledge, name) for name in OF_KNOWLEDGE}
        for proposal in proposals
    ]
    return {row.identity: Knowledge.of(row) for row in await uow.insert(PROPOSE, rows)}


async def _add_provenance(
    uow: UnitOfWork,
    proposals: Sequence[Proposal],
    stored: dict[bytes, Knowledge],
    producer: pb.Producer,
) -> set[UUID]:
    """Return the statements that gained any."""
    made_by = {name: getattr(producer, name) for name in producer.DESCRIPTOR.fields_by_name}

    def link(knowledge_id: UUID, source_id: UUID, span: Span | None) -> dict[str, object]:
        start, end = span or (None, None)
        ids = {"knowledge_id": knowledge_id, "observation_id": source_id}
        return made_by | ids | {"span_start": start, "span_end": end}

    rows = [
        link(stored[proposal.identity].id, source_id, span)
        for proposal in proposals
        for source_id, span in proposal.citations.items()
    ]
    return {row.knowledge_id for row in await uow.insert(ADD_PROVENANCE, rows)}
