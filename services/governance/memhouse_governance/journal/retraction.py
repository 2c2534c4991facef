"""Recounts the support of statements that lost a source, and retracts those that have none left."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, WAITING, State
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

STATEMENT_BATCH_SIZE = 2000
# What a person has rejected or contested stays so, or a later upload would undo their decision.
RETRACTABLE = PLACED | WAITING | LAPSED


class _RemainingSupport(NamedTuple):
    id: UUID
    document_ids: list[UUID | None] | None
    uploaded_by: list[UUID | None] | None
    said_by: list[UUID | None] | None
    echoed_by: list[UUID | None] | None
    last_said_at: datetime | None


WITHDRAW_PROVENANCE = Query(
    UUID,
    """
    UPDATE governance.provenance SET withdrawn_at = now() WHERE observation_id = ANY (:ids)
    RETURNING knowledge_id
    """,
)
SELECT_REMAINING_SUPPORT = Query(
    _RemainingSupport,
    """
    SELECT k.id, remaining.* FROM unnest(:ids ::uuid[]) AS k (id), LATERAL (
        SELECT array_agg(document_id) AS document_ids,
               array_agg(uploader_id) FILTER (WHERE own) AS uploaded_by,
               array_agg(speaker_id) FILTER (WHERE own) AS said_by,
               array_agg(speaker_id) FILTER (WHERE NOT own) AS echoed_by,
               max(coalesce(v.occurred_at, m.occurred_at)) AS last_said_at
        FROM (SELECT observation_id, document_id, basis IN ('extracted', 'confirmed') AS own
              FROM governance.provenance
              WHERE knowledge_id = k.id AND span_start IS NOT NULL AND withdrawn_at IS NULL) p
        LEFT JOIN LATERAL (SELECT uploader_id, occurred_at FROM ingest.published_versions
                           WHERE id = observation_id LIMIT 1) v ON true
        LEFT JOIN LATERAL (SELECT speaker_id, occurred_at FROM ingest.published_messages
                           WHERE id = observation_id LIMIT 1) m ON true) remaining
    """,
)


async def withdraw_support(uow: UnitOfWork, actor: str, version_ids: Sequence[UUID]) -> int:
    """Stop these document versions from supporting anything. Return how many were retracted.

    The caller holds the scope's lock exclusively.
    """
    knowledge_ids = await uow.rows(WITHDRAW_PROVENANCE, ids=version_ids)
    return await recount_support(uow, actor, set(knowledge_ids))


async def recount_support(
    uow: UnitOfWork, actor: str, knowledge_ids: Collection[UUID], *, after_erasure: bool = False
) -> int:
    """Rebuild each statement's support from its provenance. Return how many were retracted.

    After an erasure every one is recorded as changed, since it may no longer belong to a session.
    """
    ids, retracted = sorted(knowledge_ids), 0
    for at in range(0, len(ids), STATEMENT_BATCH_SIZE):
        journal, batch = Journal(uow, actor), ids[at : at + STATEMENT_BATCH_SIZE]
        locked = await journal.lock(batch)
        remaining = {row.id: row for row in await uow.rows(SELECT_REMAINING_SUPPORT, ids=batch)}
        for before in locked:
            if before.derivation:  # the flush updates it from its inputs
                continue
            after = _with_support(before, remaining[before.id])
            if not after.corroboration and after.effective_state in RETRACTABLE:
                journal.transition(after, State.RETRACTED, "support_withdrawn")
                retracted += 1
            elif after_erasure or after != before:
                detail = {"corroboration": after.corroboration}
                journal.record_change(after, "support_withdrawn", detail)
        await journal.flush()
    return retracted


def _without_nulls(ids: list[UUID | None] | None) -> frozenset[UUID]:
    return frozenset(each for each in ids or () if each)


def _with_support(knowledge: Knowledge, support: _RemainingSupport) -> Knowledge:
    echoed_by = _without_nulls(support.echoed_by)
    said_by = _without_nulls(support.said_by) | (echoed_by & {knowledge.subject_id})
    lost_subject = knowledge.subject_id in knowledge.said_by - said_by
    last_said_at = support.last_said_at or knowledge.last_said_at
    # With an earlier date it may have become the earlier side of a contradiction.
    may_be_earlier_side = knowledge.has_rivals and last_said_at != knowledge.last_said_at
    return replace(
        knowledge,
        last_said_at=last_said_at,
        follow_up=knowledge.follow_up or may_be_earlier_side,
        document_ids=_without_nulls(support.document_ids),
        uploaded_by=_without_nulls(support.uploaded_by),
        said_by=said_by,
        echoed_by=echoed_by - {knowledge.subject_id},
        evidence="indirect" if lost_subject else knowledge.evidence,
    )
