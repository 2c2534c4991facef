"""A version's commit and a document's deletion. Each is one transaction."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.commit.read_proposals import read_proposals
from memhouse_governance.commit.store_proposals import Observed, govern, lock_scope
from memhouse_governance.knowledge.retraction import withdraw_support
from memhouse_jobs import leases, queue
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.wire_values import not_found, parse_id
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

SECTIONS_AT_ONCE = 50

# The run's row is held, so that nothing can be staged after its commit.
STAGE = text("""
    INSERT INTO governance.staged_sections (version_id, section, extraction)
    SELECT id, :section, :extraction FROM ledger.runs
    WHERE id = :id AND attempt = :attempt AND state = 'running' FOR SHARE
    ON CONFLICT DO NOTHING
""")
STAGED = text("""
    SELECT section, extraction FROM governance.staged_sections
    WHERE version_id = :id AND section > :after ORDER BY section LIMIT :size
""")
UNSTAGE = text("DELETE FROM governance.staged_sections WHERE version_id = :id")
VERSION = text("""
    SELECT scope_id, document_id, uploader_id, occurred_at, utc_offset,
           'user' AS role, NULL::uuid AS speaker_id, false AS shared,
           (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id),
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path,
           (SELECT sections FROM document.published_parses WHERE version_id = :id)
               = (SELECT count(*) FROM governance.staged_sections WHERE version_id = :id) AS whole
    FROM ingest.published_versions WHERE id = :id
""")
STAMP = text("SELECT * FROM ingest.stamp_version(:id, :attempts, :refused ::jsonb)")
DOCUMENT = text("""
    SELECT scope_id, scope_path, (SELECT key FROM ingest.published_peers p WHERE p.id = owner_id)
        AS owner_key
    FROM ingest.published_documents WHERE id = :id
""")
TOMBSTONE = text("SELECT * FROM ingest.tombstone(:id)")
FAILED = text(
    "SELECT id FROM ledger.runs WHERE id = ANY (:ids) AND state IN ('repairable', 'terminal')"
)


async def stage_section(uow: UnitOfWork, lease: Lease, request: pb.StageSectionRequest) -> None:
    await uow.execute(
        STAGE,
        id=lease.run_id,
        attempt=lease.attempt,
        section=request.section,
        extraction=request.extraction.SerializeToString(),
    )


async def _staged(
    uow: UnitOfWork, version_id: UUID
) -> AsyncIterator[list[pb.CommitExtractionRequest]]:
    after = -1
    while rows := await uow.rows(STAGED, id=version_id, after=after, size=SECTIONS_AT_ONCE):
        yield [pb.CommitExtractionRequest.FromString(row.extraction) for row in rows]
        after = rows[-1].section


async def commit_version(uow: UnitOfWork, lease: Lease, actor: str) -> None:
    claim, version_id = await leases.complete(uow, lease, {}), lease.run_id
    refused: Counter[str] = Counter()
    async for sections in _staged(uow, version_id):
        for section in sections:
            refused.update(dict(section.refused))
    stamp = {"attempts": claim.attempt_count, "refused": json.dumps(refused)}
    if settled := await uow.rows(STAMP, id=version_id, **stamp):
        version = await uow.one(VERSION, id=version_id)
        if not version.whole:
            raise InvalidArgument("The version has sections that are not staged.")
        await lock_scope(uow, version.scope_id, alone=True)
        burst = RefreshBucket(claim.plan or MaintenancePlan.CURRENT, datetime.now(UTC))
        # New support comes before the old goes, so what both versions say never leaves.
        async for sections in _staged(uow, version_id):
            proposals = [p for s in sections for p in read_proposals(s, {version_id: version})]
            await govern(uow, [Observed(version_id, actor, version.scope_path, proposals, burst)])
        await _settle(uow, actor, version.scope_id, burst, settled)
    await uow.execute(UNSTAGE, id=version_id)


async def withdraw_document(uow: UnitOfWork, document: str, caller: Caller) -> int:
    document_id = parse_id(document, "document")
    found = await uow.row(DOCUMENT, id=document_id)
    if found is None or not await may_write(uow, caller, found.scope_path):
        raise not_found("document")
    if caller.pinned and found.owner_key not in (None, caller.peer_key):
        raise not_found("document")
    settled = await uow.rows(TOMBSTONE, id=document_id)
    if not settled:
        return 0
    await lock_scope(uow, found.scope_id, alone=True)
    return await _settle(
        uow,
        caller.actor,
        found.scope_id,
        RefreshBucket(MaintenancePlan.CURRENT, datetime.now(UTC)),
        settled,
    )


async def _settle(
    uow: UnitOfWork, actor: str, scope_id: UUID, burst: RefreshBucket, settled: Sequence[Row]
) -> int:
    """Follow up the versions whose state changed. Return how many statements were retracted."""
    for each in settled:
        detail = {"state": each.new_state}
        uow.audit(
            AuditEntry(
                actor, "version.settled", each.version_id, scope_id, detail, ChangeFeed.VERSIONS
            )
        )
    tombstones = [each.version_id for each in settled if each.new_state != "current"]
    retracted = await withdraw_support(uow, actor, tombstones)
    # A failed run has nothing left to fail at. It runs once more, to drop what it had staged.
    if failed := await uow.rows(FAILED, ids=tombstones):
        await queue.requeue(uow, [run.id for run in failed])
    queue.enqueue_at_commit(uow, burst.refresh(scope_id))
    return retracted
