"""Sets whether a scope is shared, and on request applies that to its existing statements."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1 import sharing_pb2 as pb
from memhouse_governance.changes.said_again import IS_ENDED_BY_SPEAKER
from memhouse_governance.commit.ownership import must_stay_private
from memhouse_governance.dream.consolidation import merge_duplicate
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.identity import owned_identity
from memhouse_governance.knowledge.rows import load_texts
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED
from memhouse_governance.sharing.unsharing import unshare
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

STATEMENT_BATCH_SIZE = 1000


class _Candidate(NamedTuple):
    id: UUID
    is_placed: bool
    moves: bool  # else it stays as it is


class _SharedCopy(NamedTuple):
    identity: bytes
    id: UUID
    is_shown: bool
    is_ended: bool  # retracted, forgotten or corrected: it does not keep the same words private


SET_SHARING = Query(list[UUID], "SELECT ingest.set_sharing(:id, :path, :shared)")
SET_PENDING_SHARING = Statement("SELECT ingest.set_pending_sharing(:scope_ids, :shared)")
_IS_PLACED = "state IN ('active', 'needs_revalidation') AND coalesce(expires_at > now(), true)"
_FROM_MESSAGES = (
    "scope_id = ANY (:scope_ids) AND derivation IS NULL AND said_by || echoed_by <> '{}'"
)
# Rejected, contested and redacted statements move too, and first, so a repeat cannot revive them.
SELECT_PRIVATE = Query(
    _Candidate,
    f"""
    SELECT id, {_IS_PLACED} AS is_placed,
           sensitivity IN ('public', 'internal') AND document_ids = '{{}}'
               AND withdrawn_consents = '{{}}' AS moves
    FROM governance.knowledge
    WHERE {_FROM_MESSAGES} AND owner_id IS NOT NULL AND target = 'peer' AND forgotten_at IS NULL
      AND ({_IS_PLACED} OR state IN ('rejected', 'contested', 'redacted'))
    ORDER BY is_placed, id
""",
)
SELECT_SHARED = Query(
    _Candidate,
    f"""
    SELECT id, {_IS_PLACED} AS is_placed, NOT governance.is_promoted(k) AS moves
    FROM governance.knowledge k WHERE {_FROM_MESSAGES} AND owner_id IS NULL
""",
)
SELECT_SHARED_COPIES = Query(
    _SharedCopy,
    f"""
    SELECT identity, id, {_IS_PLACED} AND sensitivity IN ('public', 'internal') AS is_shown,
           state = 'retracted' OR {IS_ENDED_BY_SPEAKER} AS is_ended
    FROM governance.knowledge k WHERE identity = ANY (:identities)
""",
)
RELEASE_IDENTITIES = Statement(
    "UPDATE governance.knowledge SET identity = sha256(uuid_send(id)) WHERE id = ANY (:ids)"
)
SET_IDENTITIES = Statement("""
    UPDATE governance.knowledge k SET identity = u.identity
    FROM unnest(:ids ::uuid[], :identities ::bytea[]) AS u (id, identity)
    WHERE k.id = u.id AND k.id = ANY (:ids)
""")


async def set_sharing(
    uow: UnitOfWork, request: pb.SetScopeSharingRequest, path: str, actor: str
) -> pb.SharingCounts:
    """For a preview, the caller rolls back. To move statements, it locks the Account first."""
    scope_id, shared = scopes.id_of(uow.account_id, path), request.shared
    scope_ids = await uow.one(SET_SHARING, id=scope_id, path=path, shared=shared)
    past: list[_Candidate] = []
    if request.include_past:
        past = await uow.rows(SELECT_PRIVATE if shared else SELECT_SHARED, scope_ids=scope_ids)
    counts = {
        "scopes": len(scope_ids),
        "knowledge": sum(row.is_placed and row.moves for row in past),
        "knowledge_kept": sum(row.is_placed and not row.moves for row in past),
    }
    if request.include_past and not request.preview:
        await uow.execute(SET_PENDING_SHARING, scope_ids=scope_ids, shared=shared)
        moving = [row.id for row in past if row.moves]
        if shared:
            for at in range(0, len(moving), STATEMENT_BATCH_SIZE):
                kept = await _share(Journal(uow, actor), moving[at : at + STATEMENT_BATCH_SIZE])
                counts["knowledge"] -= kept
                counts["knowledge_kept"] += kept
        else:
            await unshare(uow, moving, actor)
    detail = {"shared": shared, "include_past": request.include_past, **counts}
    uow.audit(AuditEntry(actor, "scope.sharing_set", scope_id, scope_id, detail))
    return pb.SharingCounts(**counts)


def _as_shared(knowledge: Knowledge) -> Knowledge:
    return replace(
        knowledge,
        owner_id=None,
        target=knowledge.target if knowledge.subject_id else "scope",
        examined=False,
        follow_up=knowledge.follow_up or knowledge.has_rivals or knowledge.set_key is not None,
    )


async def _share(journal: Journal, ids: Sequence[UUID]) -> int:
    """Share these, merging duplicates. Return how many placed ones have to stay private."""
    uow = journal.uow
    rows = await load_texts(uow, ids)
    identities = {row.id: row.shared_identity for row in rows}
    owned_identities = {
        row.id: {owned_identity(identities[row.id], s) for s in row.said_by} for row in rows
    }
    kept_private = await must_stay_private(uow, list(chain(*owned_identities.values())))
    copies = await uow.rows(SELECT_SHARED_COPIES, identities=list(identities.values()))
    survivors = {copy.identity: copy.id for copy in copies if copy.is_shown}
    withheld = {copy.identity for copy in copies if not (copy.is_shown or copy.is_ended)}
    first, duplicates, kept = [], [], 0
    for each in sorted(await journal.lock(ids), key=lambda k: (k.state in PLACED, k.id)):
        identity, is_placed = identities[each.id], each.state in PLACED
        stays = owned_identities[each.id] & kept_private if is_placed else identity in survivors
        if stays or identity in withheld:
            kept += is_placed
            continue
        shared = journal.record_change(_as_shared(each), "shared_with_scope", {})
        if identity in survivors:
            duplicates.append(shared)
            continue
        first.append(each.id)
        if is_placed:
            survivors[identity] = each.id
        else:
            withheld.add(identity)
    ended = [copy.id for copy in copies if copy.is_ended]
    await uow.execute(RELEASE_IDENTITIES, ids=ended + [each.id for each in duplicates])
    await uow.execute(SET_IDENTITIES, ids=first, identities=[identities[each] for each in first])
    for each in duplicates:
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        await merge_duplicate(gatekeeper, each, survivors[identities[each.id]])
    await journal.flush()
    return kept
