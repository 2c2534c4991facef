"""Messages' commits: knowledge, provenance, decisions, audit, the stamps and the runs.

Those that arrive together share a transaction. If it fails, each is tried apart from the others.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.commit.read_proposals import read_proposals
from memhouse_governance.commit.store_proposals import Observed, govern
from memhouse_governance.masking.replies import mask_new_replies
from memhouse_jobs import leases
from memhouse_jobs.leases import Lease
from memhouse_jobs.runs import RefreshBucket
from memhouse_rpc.wire_values import parse_id
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.unit_of_work import UnitOfWork

GROUP_PROPOSALS = 200

STAMP = text("""
    SELECT id, stamp.*
    FROM unnest(:ids ::uuid[], :attempts ::integer[], :refused ::jsonb[], :gave ::boolean[])
        AS message (id, attempts, refused, gave),
        ingest.stamp_message(id, attempts, refused, gave) stamp
""")
SOURCES = text("""
    SELECT id, scope_id, session_id, speaker_id, role, occurred_at, utc_offset, shared,
           NULL::uuid AS document_id, NULL::uuid AS uploader_id,
           coalesce((SELECT owner_id FROM ingest.published_sessions c WHERE c.id = session_id),
                    speaker_id) AS owner_id,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path
    FROM ingest.published_messages WHERE id = ANY (:ids)
""")


@dataclass(frozen=True, slots=True)
class Extracted:
    lease: Lease
    actor: str
    request: pb.CommitExtractionRequest

    def share_of_group(self) -> float:
        return (1 + len(self.request.proposals)) / GROUP_PROPOSALS

    @property
    def cited(self) -> list[UUID]:
        citations = (c for proposal in self.request.proposals for c in proposal.citations)
        return [self.lease.run_id, *(parse_id(c.observation_id, "source") for c in citations)]


class _ScopeTaken(Exception):
    """A document's commit or a pass has the scope to itself."""


class Commits:
    def __init__(self, store: Store) -> None:
        self._commit = partial(_commit, store)
        self._groups = GroupCommit(self._commit, Extracted.share_of_group)

    async def commit(self, extracted: Extracted) -> None:
        """One that must wait for its scope does so alone, and holds up no group."""
        try:
            await self._groups.submit(extracted.lease.account_id, extracted)
        except _ScopeTaken:
            await self._commit(extracted.lease.account_id, [extracted], waits=True)


async def _commit(
    store: Store, account_id: UUID, group: Sequence[Extracted], *, waits: bool = False
) -> list[None]:
    async with store.unit_of_work(account_id, lookups=True) as uow:
        claims = await leases.complete_each(uow, [each.lease for each in group])
        stamps = await uow.rows(
            STAMP,
            ids=[each.lease.run_id for each in group],
            attempts=[claim.attempt_count for claim in claims],
            refused=[json.dumps(dict(each.request.refused)) for each in group],
            gave=[bool(each.request.proposals) for each in group],
        )
        proposing = [
            (each, RefreshBucket(claim.plan, stamp.accepted_at))
            for each, claim, stamp in zip(group, claims, stamps, strict=True)
            if each.request.proposals and claim.plan
        ]
        if proposing:
            await _govern(uow, proposing, waits=waits)
        if replies := [stamp.id for stamp in stamps if not stamp.is_users]:
            await mask_new_replies(uow, replies)
        for each, claim in zip(group, claims, strict=True):
            sent, run_id = each.request, each.lease.run_id
            counts = {"proposals": len(sent.proposals), "refused": sum(sent.refused.values())}
            uow.audit(AuditEntry(each.actor, "message.extracted", run_id, claim.scope_id, counts))
        await uow.commit()
    return [None] * len(group)


async def _govern(
    uow: UnitOfWork, proposing: Sequence[tuple[Extracted, RefreshBucket]], *, waits: bool
) -> None:
    rows = await uow.rows(SOURCES, ids=[source for each, _ in proposing for source in each.cited])
    observations = []
    for each, burst in proposing:
        (anchor,) = (row for row in rows if row.id == each.lease.run_id)
        in_session = {row.id: row for row in rows if row.session_id == anchor.session_id}
        proposals = read_proposals(each.request, in_session)
        observations.append(Observed(anchor.id, each.actor, anchor.scope_path, proposals, burst))
    scope_ids = {row.scope_id for row in rows}
    if waits:
        await uow.lock(*sorted(scope_ids), shared=True)
    elif not await uow.try_sharing(*scope_ids):
        raise _ScopeTaken
    await govern(uow, observations)
