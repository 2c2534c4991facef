"""Takes support away from statements. One goes only with its last support."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.knowledge.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, WAITING, State
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

STATEMENTS_AT_ONCE = 2000
# What a person has rejected or contested stays so, or a later upload would undo their decision.
RETRACTABLE = PLACED | WAITING | LAPSED

WITHDRAW = text("""
    UPDATE governance.provenance SET withdrawn_at = now() WHERE observation_id = ANY (:ids)
    RETURNING knowledge_id
""")
SUPPORT_LEFT = text("""
    SELECT k.id, rest.* FROM unnest(:ids ::uuid[]) AS k (id), LATERAL (
        SELECT array_agg(document_id) AS documents,
               array_agg(uploader_id) FILTER (WHERE own) AS uploaders,
               array_agg(speaker_id) FILTER (WHERE own) AS speakers,
               array_agg(speaker_id) FILTER (WHERE NOT own) AS echoes,
               max(coalesce(v.occurred_at, m.occurred_at)) AS last_said_at
        FROM (SELECT observation_id, document_id, basis IN ('extracted', 'confirmed') AS own
              FROM governance.provenance
              WHERE knowledge_id = k.id AND span_start IS NOT NULL AND withdrawn_at IS NULL) p
        LEFT JOIN LATERAL (SELECT uploader_id, occurred_at FROM ingest.published_versions
                           WHERE id = observation_id LIMIT 1) v ON true
        LEFT JOIN LATERAL (SELECT speaker_id, occurred_at FROM ingest.published_messages
                           WHERE id = observation_id LIMIT 1) m ON true) rest
""")


async def withdraw_support(uow: UnitOfWork, actor: str, version_ids: Sequence[UUID]) -> int:
    """The caller holds the scope alone. Return how many statements were retracted."""
    withdrawn = await uow.rows(WITHDRAW, ids=version_ids)
    return await recount_support(uow, actor, {row.knowledge_id for row in withdrawn})


async def recount_support(
    uow: UnitOfWork, actor: str, knowledge_ids: Collection[UUID], *, erased: bool = False
) -> int:
    """After an erasure each is recorded as changed, since it may have left a session."""
    ids, retracted = sorted(knowledge_ids), 0
    for at in range(0, len(ids), STATEMENTS_AT_ONCE):
        journal, page = Journal(uow, actor), ids[at : at + STATEMENTS_AT_ONCE]
        locked = await journal.lock(page)
        left = {row.id: row for row in await uow.rows(SUPPORT_LEFT, ids=page)}
        for before in (each for each in locked if not each.derivation):  # that follows its inputs
            after = _resting_on(before, left[before.id])
            if not after.corroboration and after.standing in RETRACTABLE:
                journal.shift(after, State.RETRACTED, "support_withdrawn")
                retracted += 1
            elif erased or after != before:
                journal.change(after, "support_withdrawn", {"corroboration": after.corroboration})
        await journal.write()
    return retracted


def _known(ids: list[UUID | None] | None) -> frozenset[UUID]:
    return frozenset(each for each in ids or () if each)


def _resting_on(knowledge: Knowledge, support: Row) -> Knowledge:
    documents, uploaders, speakers, echoes = map(_known, support[1:5])
    speakers |= echoes & {knowledge.subject_id}
    lost_subject = knowledge.subject_id in knowledge.said_by - speakers
    last_said_at = support.last_said_at or knowledge.last_said_at
    may_be_earlier_side = knowledge.has_rivals and last_said_at != knowledge.last_said_at
    return replace(
        knowledge,
        last_said_at=last_said_at,
        follow_up=knowledge.follow_up or may_be_earlier_side,
        document_ids=documents,
        uploaded_by=uploaders,
        said_by=speakers,
        echoed_by=echoes - {knowledge.subject_id},
        evidence="indirect" if lost_subject else knowledge.evidence,
    )
