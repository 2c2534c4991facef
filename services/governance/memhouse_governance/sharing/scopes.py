"""Declares a scope shared or not, and on request brings what was said before into line."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import sharing_pb2 as pb
from memhouse_governance.commit.ownership import must_stay_private
from memhouse_governance.dream.consolidation import merge_duplicate
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.identity import owned_identity, shared_identity
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED
from memhouse_governance.sharing.unsharing import unshare
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.legacy import Row, Rows
from memhouse_store.unit_of_work import UnitOfWork

STATEMENTS_AT_ONCE = 1000

DECLARE = text("SELECT ingest.set_sharing(:id, :path, :shared) AS scope_ids")
INCLUDE_PENDING = text("SELECT ingest.set_pending_sharing(:scope_ids, :shared)")
_IS_PLACED = "state IN ('active', 'needs_revalidation') AND coalesce(expires_at > now(), true)"
_SAID_THERE = "scope_id = ANY (:scope_ids) AND derivation IS NULL AND said_by || echoed_by <> '{}'"
# What somebody has ended moves too, and first, so that saying it again does not bring it back.
PRIVATE = text(f"""
    SELECT id, {_IS_PLACED} AS is_placed,
           sensitivity IN ('public', 'internal') AND document_ids = '{{}}'
               AND withdrawn_consents = '{{}}' AS moves
    FROM governance.knowledge
    WHERE {_SAID_THERE} AND owner_id IS NOT NULL AND target = 'peer'
      AND ({_IS_PLACED} OR state IN ('rejected', 'contested', 'redacted'))
    ORDER BY is_placed, id
""")
SHARED = text(f"""
    SELECT id, {_IS_PLACED} AS is_placed, NOT governance.is_promoted(k) AS moves
    FROM governance.knowledge k WHERE {_SAID_THERE} AND owner_id IS NULL
""")
WORDING = text("""
    SELECT id, scope_id, subject_id, statement, relevant_from, relevant_until, said_by
    FROM governance.knowledge WHERE id = ANY (:ids) ORDER BY id
""")
TWINS = text(f"""
    SELECT identity, id, {_IS_PLACED} AND sensitivity IN ('public', 'internal') AS is_shown,
           state = 'retracted' AS is_gone
    FROM governance.knowledge WHERE identity = ANY (:identities)
""")
FREE_IDENTITIES = text(
    "UPDATE governance.knowledge SET identity = sha256(uuid_send(id)) WHERE id = ANY (:ids)"
)
SET_IDENTITIES = text("""
    UPDATE governance.knowledge k SET identity = u.identity
    FROM unnest(:ids ::uuid[], :identities ::bytea[]) AS u (id, identity)
    WHERE k.id = u.id AND k.id = ANY (:ids)
""")


async def set_sharing(
    uow: UnitOfWork, request: pb.SetScopeSharingRequest, path: str, actor: str
) -> pb.SharingCounts:
    """A preview's unit of work is rolled back. Any other has the Account to itself."""
    scope_id, shared = scopes.id_of(uow.account_id, path), request.shared
    scope_ids = (await uow.one(DECLARE, id=scope_id, path=path, shared=shared)).scope_ids
    past: Rows = []
    if request.include_past:
        past = await uow.rows(PRIVATE if shared else SHARED, scope_ids=scope_ids)
    counts = {
        "scopes": len(scope_ids),
        "knowledge": sum(row.is_placed and row.moves for row in past),
        "knowledge_kept": sum(row.is_placed and not row.moves for row in past),
    }
    if request.include_past and not request.preview:
        await uow.execute(INCLUDE_PENDING, scope_ids=scope_ids, shared=shared)
        moving = [row.id for row in past if row.moves]
        if shared:
            for at in range(0, len(moving), STATEMENTS_AT_ONCE):
                left = await _share(Journal(uow, actor), moving[at : at + STATEMENTS_AT_ONCE])
                counts["knowledge"] -= left
                counts["knowledge_kept"] += left
        else:
            await unshare(uow, moving, actor)
    detail = {"shared": shared, "include_past": request.include_past, **counts}
    uow.audit(AuditEntry(actor, "scope.sharing_set", scope_id, scope_id, detail))
    return pb.SharingCounts(**counts)


def _shared_identity(row: Row) -> bytes:
    valid_time = row.relevant_from, row.relevant_until
    return shared_identity(row.scope_id, row.subject_id, row.statement, valid_time)


def _as_shared(knowledge: Knowledge) -> Knowledge:
    return replace(
        knowledge,
        owner_id=None,
        target=knowledge.target if knowledge.subject_id else "scope",
        examined=False,
        follow_up=knowledge.follow_up or knowledge.has_rivals or knowledge.set_key is not None,
    )


async def _share(journal: Journal, ids: Sequence[UUID]) -> int:
    """The same words become one statement. Return how many active ones have to stay private."""
    uow = journal.uow
    rows = await uow.rows(WORDING, ids=ids)
    identities = {row.id: _shared_identity(row) for row in rows}
    own_forms = {
        row.id: {owned_identity(identities[row.id], s) for s in row.said_by} for row in rows
    }
    taken_back = await must_stay_private(uow, list(chain(*own_forms.values())))
    twins = await uow.rows(TWINS, identities=list(identities.values()))
    heirs = {twin.identity: twin.id for twin in twins if twin.is_shown}
    withheld = {twin.identity for twin in twins if not (twin.is_shown or twin.is_gone)}
    first, duplicates, left = [], [], 0
    for each in sorted(await journal.lock(ids), key=lambda k: (k.state in PLACED, k.id)):
        words, is_placed = identities[each.id], each.state in PLACED
        stays = own_forms[each.id] & taken_back if is_placed else words in heirs
        if stays or words in withheld:
            left += is_placed
            continue
        shared = journal.record_change(_as_shared(each), "shared_with_scope", {})
        if words in heirs:
            duplicates.append(shared)
            continue
        first.append(each.id)
        if is_placed:
            heirs[words] = each.id
        else:
            withheld.add(words)
    gone = [twin.id for twin in twins if twin.is_gone]
    await uow.execute(FREE_IDENTITIES, ids=gone + [each.id for each in duplicates])
    await uow.execute(SET_IDENTITIES, ids=first, identities=[identities[each] for each in first])
    for each in duplicates:
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        await merge_duplicate(gatekeeper, each, heirs[identities[each.id]])
    await journal.flush()
    return left
