"""Stages the sections of a document version, commits them together, and deletes documents.

Small versions that are ready together share a transaction. If that fails, they are retried apart.
"""

import json
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import InvalidArgument, Unavailable
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.commit.proposals import Proposal, Source, group_share, parse_proposals
from memhouse_governance.commit.store_proposals import (
    BatchConflict,
    ObservationProposals,
    store_proposals,
)
from memhouse_governance.journal.retraction import withdraw_support
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.masking.later_versions import CarriedRedactions, carry_redactions
from memhouse_jobs import queue
from memhouse_jobs.lease_batches import CompletedRun, complete_each
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.wire_values import not_found, parse_id
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_store.webhook_events import EventType, WebhookEvent

SECTION_BATCH_SIZE = 50


class _StagedSection(NamedTuple):
    section: int
    extraction: bytes  # a serialised CommitExtractionRequest


@dataclass(slots=True)
class _Version(Source):
    id: UUID
    sections: int | None  # None if it has not been parsed
    staged: list[int]  # the numbers of sections
    has_relatives: bool  # its document has other versions, or a container


class _StateChange(NamedTuple):
    """A version that has become current, superseded or deleted."""

    version_id: UUID
    new_state: str


class _CommittedChange(NamedTuple):
    """The same, and the version whose commit has caused it."""

    committed_id: UUID
    version_id: UUID
    new_state: str


class _Document(NamedTuple):
    scope_id: UUID
    scope_path: str
    owner_key: str | None


# The run's row is locked, so that no section can be staged after the version has committed.
STAGE_SECTION = Statement("""
    INSERT INTO governance.staged_sections (version_id, section, extraction)
    SELECT id, :section, :extraction FROM ledger.runs
    WHERE id = :id AND attempt = :attempt AND state = 'running' FOR SHARE
    ON CONFLICT DO NOTHING
""")
SELECT_STAGED_PAGE = Query(
    _StagedSection,
    """
    SELECT section, extraction FROM governance.staged_sections
    WHERE version_id = :id AND section > :after ORDER BY section LIMIT :size
    """,
)
DELETE_STAGED = Statement("DELETE FROM governance.staged_sections WHERE version_id = ANY (:ids)")
# In the order in which their documents are locked.
SELECT_VERSIONS = Query(
    _Version,
    """
    SELECT v.id, scope_id, document_id, uploader_id, occurred_at, utc_offset, owner_id,
           'user' AS role, NULL::uuid AS speaker_id, false AS shared,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path,
           (SELECT sections FROM document.published_parses WHERE version_id = v.id),
           ARRAY(SELECT section FROM governance.staged_sections WHERE version_id = v.id) AS staged,
           coalesce((SELECT true FROM ingest.published_versions other
                     WHERE other.document_id = v.document_id AND other.id <> v.id LIMIT 1),
                    (SELECT true FROM ingest.published_members WHERE id = v.document_id LIMIT 1),
                    false) AS has_relatives
    FROM ingest.published_versions v, LATERAL (
        SELECT key, owner_id FROM ingest.published_documents WHERE id = v.document_id LIMIT 1) d
    WHERE v.id = ANY (:ids) ORDER BY key COLLATE "C", document_id
    """,
)
MAKE_VERSIONS_CURRENT = Query(
    _CommittedChange,
    """
    SELECT id AS committed_id, change.*
    FROM unnest(:ids ::uuid[], :attempts ::integer[], :refused ::jsonb[])
        AS version (id, attempts, refused), ingest.stamp_version(id, attempts, refused) change
    """,
)
TOMBSTONE_MEMBERS_DROPPED_BY = Query(
    _CommittedChange,
    """
    SELECT id AS committed_id, change.*
    FROM unnest(:ids ::uuid[], :document_ids ::uuid[]) AS version (id, document_id),
        ingest.tombstone_dropped_members(document_id) change
    """,
)
SELECT_DOCUMENT = Query(
    _Document,
    """
    SELECT scope_id, scope_path, (SELECT key FROM ingest.published_peers p WHERE p.id = owner_id)
        AS owner_key
    FROM ingest.published_documents WHERE id = :id
    """,
)
TOMBSTONE_VERSIONS = Query(_StateChange, "SELECT * FROM ingest.tombstone(:id)")
TOMBSTONE_DROPPED_MEMBERS = Query(
    _StateChange, "SELECT * FROM ingest.tombstone_dropped_members(:id)"
)
SELECT_FAILED_RUNS = Query(
    UUID, "SELECT id FROM ledger.runs WHERE id = ANY (:ids) AND state IN ('repairable', 'terminal')"
)


async def stage_section(uow: UnitOfWork, lease: Lease, request: pb.StageSectionRequest) -> None:
    """Store one section's proposals until the whole version commits. A repeat is ignored."""
    await uow.execute(
        STAGE_SECTION,
        id=lease.run_id,
        attempt=lease.attempt,
        section=request.section,
        extraction=request.extraction.SerializeToString(),
    )


@dataclass(frozen=True, slots=True)
class VersionCommit:
    """A run's request to commit its version."""

    lease: Lease
    actor: str
    request: pb.CommitVersionRequest

    def batch_weight(self) -> float:
        """The fraction of a group commit that this fills."""
        return group_share(self.request.last_section.extraction)

    def unstaged(self, version: _Version) -> list[pb.CommitExtractionRequest]:
        """The request's own section, unless that is staged too."""
        last = self.request.last_section
        is_new = self.request.HasField("last_section") and last.section not in version.staged
        return [last.extraction] if is_new else []


class VersionCommitter:
    """Commits versions, grouping an Account's small ones into one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._groups = GroupCommit(partial(_commit, store), VersionCommit.batch_weight)

    async def commit(self, commit: VersionCommit) -> None:
        lease, request = commit.lease, commit.request
        try:
            if request.is_small:
                await self._groups.submit(lease.account_id, commit)
            else:
                await _commit(self._store, lease.account_id, [commit])
        except Exception:
            if request.HasField("last_section"):  # so that the retry does not pay for it again
                with suppress(Unavailable):
                    async with self._store.unit_of_work(lease.account_id) as uow:
                        await stage_section(uow, lease, request.last_section)
                        await uow.commit()
            raise


async def _commit(store: Store, account_id: UUID, group: Sequence[VersionCommit]) -> list[None]:
    """Complete the runs, make their versions current, and store all of their sections' proposals.

    If a version was deleted or superseded meanwhile, its sections are only dropped.
    """
    commits = {each.lease.run_id: each for each in group}
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        runs = await complete_each(uow, [each.lease for each in group])
        versions = await uow.rows(SELECT_VERSIONS, ids=list(commits))
        if len(group) > 1 and len({version.document_id for version in versions}) < len(group):
            raise BatchConflict
        changes = await _make_current(uow, versions, commits, runs)
        current = [version for version in versions if version.id in changes]
        for scope_id in sorted({version.scope_id for version in current}):
            await lock_scope(uow, scope_id, exclusive=True)
        buckets = {
            run_id: RefreshBucket(MaintenancePlan(run.plan or MaintenancePlan.CURRENT), uow.clock())
            for run_id, run in runs.items()
        }
        # Add the new support before withdrawing the old: what both versions say stays placed.
        await _store_sections(uow, current, commits, buckets)
        for each in current:
            actor = commits[each.id].actor
            await _apply_state_changes(
                uow, actor, each.scope_id, buckets[each.id], changes[each.id]
            )
            uow.emit(WebhookEvent(EventType.DOCUMENT_DONE, {"version_id": each.id}))
        if staged_ids := [version.id for version in versions if version.staged]:
            await uow.execute(DELETE_STAGED, ids=staged_ids)
        await uow.commit()
    return [None] * len(group)


async def _section_batches(
    uow: UnitOfWork, version: _Version, commit: VersionCommit
) -> AsyncIterator[list[pb.CommitExtractionRequest]]:
    after = -1
    while after < max(version.staged, default=-1) and (
        rows := await uow.rows(
            SELECT_STAGED_PAGE, id=version.id, after=after, size=SECTION_BATCH_SIZE
        )
    ):
        yield [pb.CommitExtractionRequest.FromString(row.extraction) for row in rows]
        after = rows[-1].section
    yield commit.unstaged(version)


async def _make_current(
    uow: UnitOfWork,
    versions: Sequence[_Version],
    commits: Mapping[UUID, VersionCommit],
    runs: Mapping[UUID, CompletedRun],
) -> dict[UUID, list[_StateChange]]:
    """Return the changes of state that each version has caused, if it was still pending."""
    refused: dict[UUID, Counter[str]] = {version.id: Counter() for version in versions}
    for version in versions:
        async for sections in _section_batches(uow, version, commits[version.id]):
            for section in sections:
                refused[version.id].update(dict(section.refused))
    rows = await uow.rows(
        MAKE_VERSIONS_CURRENT,
        ids=list(refused),
        attempts=[runs[version_id].attempt_count for version_id in refused],
        refused=list(map(json.dumps, refused.values())),
    )
    current = [each for each in versions if any(row.committed_id == each.id for row in rows)]
    if any(v.sections != len(v.staged) + len(commits[v.id].unstaged(v)) for v in current):
        raise InvalidArgument("The version has sections that are not staged.")
    if current:
        rows += await uow.rows(
            TOMBSTONE_MEMBERS_DROPPED_BY,
            ids=[version.id for version in current],
            document_ids=[version.document_id for version in current],
        )
    changes = defaultdict(list)
    for row in rows:
        changes[row.committed_id].append(_StateChange(row.version_id, row.new_state))
    return changes


async def _store_sections(
    uow: UnitOfWork,
    versions: Sequence[_Version],
    commits: Mapping[UUID, VersionCommit],
    buckets: Mapping[UUID, RefreshBucket],
) -> None:
    """Versions are stored together until two say the same, as files with one footer do."""
    waiting: list[ObservationProposals] = []
    for version in versions:
        commit, redactions = commits[version.id], CarriedRedactions()
        if version.has_relatives:
            redactions = await carry_redactions(uow, version.id)
        async for sections in _section_batches(uow, version, commit):
            proposals = [
                p
                for section in sections
                for p in parse_proposals(section, {version.id: version})
                if not redactions.are_restated_by(p.statement, p.citations.values())
            ]
            if waiting and (version.staged or _repeats(proposals, waiting)):
                await store_proposals(uow, waiting)
                waiting = []
            if proposals:
                waiting.append(
                    ObservationProposals(
                        version.id, commit.actor, version.scope_path, proposals, buckets[version.id]
                    )
                )
    if waiting:
        await store_proposals(uow, waiting)


def _repeats(proposals: Sequence[Proposal], others: Sequence[ObservationProposals]) -> bool:
    said = {proposal.statement for each in others for proposal in each.proposals}
    return any(proposal.statement in said for proposal in proposals)


async def withdraw_document(uow: UnitOfWork, raw_id: str, caller: Caller) -> int:
    """Mark a document's versions as deleted. Return how many statements were retracted."""
    document_id = parse_id(raw_id, "document")
    document = await uow.row(SELECT_DOCUMENT, id=document_id)
    if document is None or not await may_write(uow, caller, document.scope_path):
        raise not_found("document")
    if caller.pinned and document.owner_key not in (None, caller.peer_key):
        raise not_found("document")
    changes = await uow.rows(TOMBSTONE_VERSIONS, id=document_id)
    changes += await uow.rows(TOMBSTONE_DROPPED_MEMBERS, id=document_id)
    if not changes:
        return 0
    await lock_scope(uow, document.scope_id, exclusive=True)
    return await _apply_state_changes(
        uow,
        caller.actor,
        document.scope_id,
        RefreshBucket(MaintenancePlan.CURRENT, uow.clock()),
        changes,
    )


async def _apply_state_changes(
    uow: UnitOfWork,
    actor: str,
    scope_id: UUID,
    refresh_bucket: RefreshBucket,
    changes: Sequence[_StateChange],
) -> int:
    """Audit the changes, withdraw the tombstones' support, and queue the scope's refresh.

    Return how many statements were retracted.
    """
    for each in changes:
        detail = {"state": each.new_state}
        uow.audit(
            AuditEntry(
                actor, "version.settled", each.version_id, scope_id, detail, ChangeFeed.VERSIONS
            )
        )
    queue.enqueue_at_commit(uow, refresh_bucket.refresh(scope_id))
    if not (tombstones := [each.version_id for each in changes if each.new_state != "current"]):
        return 0
    retracted = await withdraw_support(uow, actor, tombstones)
    # A tombstone's failed run is queued once more. It then only deletes the sections it had staged.
    if failed_ids := await uow.rows(SELECT_FAILED_RUNS, ids=tombstones):
        await queue.requeue(uow, failed_ids)
    return retracted
