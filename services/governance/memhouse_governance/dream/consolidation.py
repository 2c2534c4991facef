"""Merges placed duplicates that have one subject and one audience."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.dream.dedup_key import canonical_form, digest
from memhouse_governance.dream.list_statements import parse_membership
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.successors import propagate_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.rows import StatementText
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

NEVER = datetime.max.replace(tzinfo=UTC)


class _Duplicate(NamedTuple):
    id: UUID
    dedup_key: bytes


SET_KEYS = Statement("""
    UPDATE governance.knowledge k SET dedup_key = u.dedup_key, set_key = u.set_key
    FROM unnest(:ids ::uuid[], :dedup_keys ::bytea[], :set_keys ::bytea[])
        AS u (id, dedup_key, set_key)
    WHERE k.id = u.id AND k.id = ANY (:ids) AND k.dedup_key IS NULL
""")
SELECT_DUPLICATES = Query(
    _Duplicate,
    """
    SELECT id, dedup_key FROM (
        SELECT id, dedup_key, count(*) OVER (PARTITION BY dedup_key) AS duplicates
        FROM governance.knowledge
        WHERE dedup_key = ANY (ARRAY(SELECT dedup_key
                                     FROM governance.knowledge WHERE id = ANY (:ids)))
          AND state IN ('active', 'needs_revalidation')) k
    WHERE duplicates > 1
""",
)
COPY_EDGES = Statement("""
    INSERT INTO governance.edges (from_id, to_id, relation, provider, model, model_version,
                                  prompt_version, pipeline_version, created_at, dismissed_at)
    SELECT CASE WHEN outward THEN :survivor ELSE other_id END,
           CASE WHEN outward THEN other_id ELSE :survivor END,
           relation, provider, model, model_version, prompt_version, pipeline_version, created_at,
           dismissed_at
    FROM (SELECT *, CASE relation WHEN 'supports' THEN from_id = :id
                                  ELSE :survivor ::uuid < other_id END AS outward
          FROM governance.edge_ends WHERE knowledge_id = :id AND other_id <> :survivor) e
    ON CONFLICT DO NOTHING
""")


def _dedup_key(row: StatementText) -> bytes:
    valid_time = (moment and moment.timestamp() for moment in row.valid_time)
    return digest(row.scope_id, row.subject_id, *valid_time, canonical_form(row.statement))


def _set_key(row: StatementText) -> bytes | None:
    member = None if row.relevant_until else parse_membership(row.statement)
    return digest(row.scope_id, row.subject_id, member.owner, member.noun) if member else None


async def store_keys(uow: UnitOfWork, changed: Sequence[StatementText]) -> set[bytes]:
    """Store the keys by which passes find duplicates and sets. Return the set keys."""
    set_keys = list(map(_set_key, changed))
    ids = [row.id for row in changed]
    await uow.execute(
        SET_KEYS, ids=ids, dedup_keys=list(map(_dedup_key, changed)), set_keys=set_keys
    )
    return set(filter(None, set_keys))


async def consolidate(gatekeeper: Gatekeeper, changed_ids: Sequence[UUID]) -> dict[UUID, UUID]:
    """Merge the duplicates of these statements. Return the survivor of each merged one."""
    journal = gatekeeper.journal
    dedup_keys = {
        row.id: row.dedup_key for row in await journal.uow.rows(SELECT_DUPLICATES, ids=changed_ids)
    }
    groups = defaultdict(list)
    for each in await journal.lock(dedup_keys):
        if each.state in PLACED:
            groups[dedup_keys[each.id], each.wanted_target, each.visibility_key].append(each)
    survivors = {}
    for duplicates in groups.values():
        # The one that lasts longest stays, and of those the oldest.
        survivor, *rest = sorted(duplicates, key=lambda k: (NEVER - (k.expires_at or NEVER), k.id))
        for duplicate in rest:
            await merge_duplicate(gatekeeper, duplicate, survivor.id)
            survivors[duplicate.id] = survivor.id
    await journal.flush()
    return survivors


async def merge_duplicate(gatekeeper: Gatekeeper, duplicate: Knowledge, survivor_id: UUID) -> None:
    journal = gatekeeper.journal
    duplicate = journal.decide(
        replace(duplicate, replaced_by=survivor_id, succession="consolidated"),
        Decision(None, "merge", "duplicate", State.SUPERSEDED),
    )
    survivor = await propagate_support(gatekeeper, duplicate, duplicate)
    await journal.uow.execute(COPY_EDGES, id=duplicate.id, survivor=survivor_id)
    journal.stage(replace(survivor, has_rivals=survivor.has_rivals or duplicate.has_rivals))
