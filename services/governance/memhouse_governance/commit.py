"""A message's commit: knowledge, provenance, decisions, audit, the stamp and the run."""

import json
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.governing import govern, lock_scope
from memhouse_governance.proposals import read_proposals
from memhouse_rpc.values import parse_id
from memhouse_store import leases
from memhouse_store.audit import AuditEntry
from memhouse_store.leases import Lease
from memhouse_store.runs import Burst
from memhouse_store.unit_of_work import UnitOfWork

STAMP = text("SELECT ingest.stamp(:id, :attempts, :refused ::jsonb, :gave) AS accepted_at")
SOURCES = text("""
    SELECT id, scope_id, speaker_id, role, occurred_at, utc_offset,
           NULL::uuid AS document_id, NULL::uuid AS uploader_id,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path
    FROM ingest.published_messages
    WHERE id = ANY (:ids)
      AND session_id = (SELECT session_id FROM ingest.published_messages WHERE id = :anchor_id)
""")


async def commit_extraction(
    uow: UnitOfWork, lease: Lease, actor: str, request: pb.CommitExtractionRequest
) -> None:
    claim = await leases.complete(uow, lease, {})
    refused = dict(request.refused)
    stamp = await uow.one(
        STAMP,
        id=lease.run_id,
        attempts=claim.attempt_count,
        refused=json.dumps(refused),
        gave=bool(request.proposals),
    )
    if request.proposals and claim.plan:
        await _govern(uow, lease.run_id, actor, request, Burst(claim.plan, stamp.accepted_at))
    counts = {"proposals": len(request.proposals), "refused": sum(refused.values())}
    uow.audit(AuditEntry(actor, "message.extracted", lease.run_id, claim.scope_id, counts))


async def _govern(
    uow: UnitOfWork, anchor_id: UUID, actor: str, request: pb.CommitExtractionRequest, burst: Burst
) -> None:
    cited = [parse_id(c.observation_id, "source") for p in request.proposals for c in p.citations]
    rows = await uow.rows(SOURCES, anchor_id=anchor_id, ids=[anchor_id, *cited])
    sources = {row.id: row for row in rows}
    anchor = sources[anchor_id]
    await lock_scope(uow, anchor.scope_id, alone=False)
    await govern(uow, actor, anchor_id, anchor.scope_path, read_proposals(request, sources), burst)
