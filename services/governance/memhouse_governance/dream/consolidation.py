"""Merges placed duplicates that have one subject and one audience."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.dream.dedup_key import digest, plain_form
from memhouse_governance.dream.membership import membership_in
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.successors import propagate_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

NEVER = datetime.max.replace(tzinfo=UTC)

LABEL = text("""
    UPDATE governance.knowledge k SET dedup_key = u.dedup_key, set_key = u.set_key
    FROM unnest(:ids ::uuid[], :gists ::bytea[], :set_keys ::bytea[]) AS u (id, dedup_key, set_key)
    WHERE k.id = u.id AND k.id = ANY (:ids) AND k.dedup_key IS NULL
""")
TWINS = text("""
    SELECT id, dedup_key FROM (
        SELECT id, dedup_key, count(*) OVER (PARTITION BY dedup_key) AS twins
        FROM governance.knowledge
        WHERE dedup_key = ANY (ARRAY(SELECT dedup_key
                                     FROM governance.knowledge WHERE id = ANY (:ids)))
          AND state IN ('active', 'needs_revalidation')) k
    WHERE twins > 1
""")
COPY_EDGES = text("""
    INSERT INTO governance.edges (from_id, to_id, relation, provider, model, model_version,
                                  prompt_version, pipeline_version, created_at, dismissed_at)
    SELECT CASE WHEN outward THEN :heir ELSE other_id END,
           CASE WHEN outward THEN other_id ELSE :heir END,
           relation, provider, model, model_version, prompt_version, pipeline_version, created_at,
           dismissed_at
    FROM (SELECT *, CASE relation WHEN 'supports' THEN from_id = :id
                                  ELSE :heir ::uuid < other_id END AS outward
          FROM governance.edge_ends WHERE knowledge_id = :id AND other_id <> :heir) e
    ON CONFLICT DO NOTHING
""")


def _gist(row: Row) -> bytes:
    valid_time = (
        moment and moment.timestamp() for moment in (row.relevant_from, row.relevant_until)
    )
    return digest(row.scope_id, row.subject_id, *valid_time, plain_form(row.statement))


def _set_key(row: Row) -> bytes | None:
    member = None if row.relevant_until else membership_in(row.statement)
    return digest(row.scope_id, row.subject_id, member.owner, member.noun) if member else None


async def label(uow: UnitOfWork, delta: Sequence[Row]) -> set[bytes]:
    """Let later passes find these by their gists and their sets. Return the sets."""
    set_keys = list(map(_set_key, delta))
    ids = [row.id for row in delta]
    await uow.execute(LABEL, ids=ids, gists=list(map(_gist, delta)), set_keys=set_keys)
    return set(filter(None, set_keys))


async def consolidate(gatekeeper: Gatekeeper, delta_ids: Sequence[UUID]) -> dict[UUID, UUID]:
    """Return the heir of each statement that was merged."""
    journal = gatekeeper.journal
    gists = {row.id: row.dedup_key for row in await journal.uow.rows(TWINS, ids=delta_ids)}
    groups = defaultdict(list)
    for each in await journal.lock(gists):
        if each.state in PLACED:
            groups[gists[each.id], each.wanted_target, each.visibility_key].append(each)
    heirs = {}
    for twins in groups.values():
        # The one that lasts longest stays, and of those the oldest.
        heir, *rest = sorted(twins, key=lambda k: (NEVER - (k.expires_at or NEVER), k.id))
        for former in rest:
            await merge_duplicate(gatekeeper, former, heir.id)
            heirs[former.id] = heir.id
    await journal.flush()
    return heirs


async def merge_duplicate(gatekeeper: Gatekeeper, former: Knowledge, heir_id: UUID) -> None:
    journal = gatekeeper.journal
    former = journal.decide(
        replace(former, replaced_by=heir_id, succession="consolidated"),
        Decision(None, "merge", "duplicate", State.SUPERSEDED),
    )
    heir = await propagate_support(gatekeeper, former, former)
    await journal.uow.execute(COPY_EDGES, id=former.id, heir=heir_id)
    journal.stage(replace(heir, has_rivals=heir.has_rivals or former.has_rivals))
