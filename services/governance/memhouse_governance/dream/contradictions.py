"""What follows from a contradiction: a review and a question, or one side's supersession."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

GRACE_PERIOD = timedelta(days=14)  # until a contradicted statement needs revalidation


class Contradiction(NamedTuple):
    """A statement, and another (its rival) that contradicts it."""

    knowledge_id: UUID
    rival_id: UUID
    is_later: bool  # the rival was last said after the statement
    is_placed: bool  # the rival has passed the gates, and is shown
    takes_over_at: datetime  # from when the rival holds, or else when it was said
    is_own_update: bool  # the subject said both, and the rival last, about the present


def _subject_last_said(knowledge: str) -> str:
    """SQL for when a statement's subject last said it."""
    return f"""(
        SELECT max((SELECT occurred_at FROM ingest.published_messages
                    WHERE id = observation_id AND speaker_id = {knowledge}.subject_id))
        FROM governance.published_support WHERE knowledge_id = {knowledge}.id)"""


SELECT_CONTRADICTIONS = Query(
    Contradiction,
    f"""
    SELECT e.*, CASE WHEN coalesce(r.relevant_from, r.said_at) > k.last_said_at
                     THEN coalesce(r.relevant_from, r.said_at)
                     ELSE r.last_said_at END AS takes_over_at,
           (r.subject_id = k.subject_id AND {_subject_last_said("r")} > {_subject_last_said("k")}
            AND r.outdated_by IS DISTINCT FROM k.id AND coalesce(r.relevant_from <= now(), true)
            AND coalesce(r.relevant_until >= r.last_said_at, true)) IS TRUE AS is_own_update
    FROM governance.rivals e, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = e.knowledge_id LIMIT 1) k, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = e.rival_id LIMIT 1) r
    WHERE e.knowledge_id = ANY (:ids) AND (e.is_placed OR r.outdated_at IS NOT NULL)
    ORDER BY takes_over_at, rival_id
""",
)
DISMISS_EDGES = Statement("""
    UPDATE governance.edges SET dismissed_at = now()
    WHERE relation = 'contradicts' AND (from_id = :id AND to_id = ANY (:rivals)
                                        OR to_id = :id AND from_id = ANY (:rivals))
""")
# A rival that was redacted or has lapsed was still true, so the earlier statement stays outdated.
SELECT_WRONGLY_OUTDATED = Query(
    UUID,
    """
    SELECT id FROM governance.knowledge k WHERE outdated_by = ANY (:ids) AND NOT EXISTS (
        SELECT FROM governance.knowledge
        WHERE id = k.outdated_by AND state NOT IN ('rejected', 'retracted')
          AND greatest(last_said_at, relevant_from) >= k.outdated_at)
""",
)


SELECT_NO_LONGER_CONTRADICTED = Query(
    UUID,
    """
    SELECT id FROM governance.knowledge k
    WHERE in_doubt AND id = ANY (:ids ::uuid[] || ARRAY(
              SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:ids)))
      AND NOT EXISTS (SELECT FROM governance.rivals
                      WHERE knowledge_id = k.id AND is_later AND is_placed)
""",
)


async def later_contradictions(uow: UnitOfWork, knowledge: Knowledge) -> list[Contradiction]:
    """The later statements that contradict this one, in the order in which they take over."""
    rivals = (
        await uow.rows(SELECT_CONTRADICTIONS, ids=[knowledge.id]) if knowledge.has_rivals else []
    )
    return [rival for rival in rivals if rival.is_later]


def with_outdated_by(knowledge: Knowledge, rival: Contradiction) -> Knowledge:
    """Note which rival ended it, and when. The caller then decides it superseded."""
    return replace(knowledge, outdated_by=rival.rival_id, outdated_at=rival.takes_over_at)


async def dismiss_contradictions(uow: UnitOfWork, knowledge: Knowledge) -> Knowledge:
    """Record that it is still true despite later contradictions. The caller resets its dates."""
    if not (rivals := await later_contradictions(uow, knowledge)):
        return knowledge
    await uow.execute(DISMISS_EDGES, id=knowledge.id, rivals=[rival.rival_id for rival in rivals])
    return replace(clear_doubt(knowledge), follow_up=True)


async def resolve_contradictions(gatekeeper: Gatekeeper, knowledge_ids: Collection[UUID]) -> int:
    """Supersede or question the earlier side of each. Return how many were superseded."""
    journal, uow = gatekeeper.journal, gatekeeper.journal.uow
    pairs = await uow.rows(SELECT_CONTRADICTIONS, ids=list(knowledge_ids))
    ids = {side for pair in pairs for side in (pair.knowledge_id, pair.rival_id)}
    rivals = defaultdict(list)
    for pair in await uow.rows(SELECT_CONTRADICTIONS, ids=list(ids)):
        rivals[pair.knowledge_id].append(pair)
    superseded = 0
    for each in await journal.lock(ids):
        rule = gatekeeper.rules.rule_for(each)
        update = next((r for r in rivals[each.id] if rule.auto_supersede and r.is_own_update), None)
        if update and each.state in PLACED:
            decision = Decision(None, "supersede", "rule", State.SUPERSEDED)
            journal.decide(with_outdated_by(each, update), decision, rule)
            superseded += 1
        elif update and each.outdated_at and update.takes_over_at < each.outdated_at:
            journal.record_change(
                with_outdated_by(each, update), "outdated_sooner", {"by_id": update.rival_id}
            )
        elif each.state in PLACED and any(r.is_later and r.is_placed for r in rivals[each.id]):
            journal.stage(_schedule_revalidation(each, journal.now))
    await journal.flush()
    return superseded


def _schedule_revalidation(knowledge: Knowledge, now: datetime) -> Knowledge:
    """Bring its revalidation forward, unless it is an event, and have its subject asked."""
    usual = knowledge.revalidate_after
    if knowledge.kind != "event" and (usual is None or usual > now + GRACE_PERIOD):
        knowledge = replace(knowledge, revalidate_after=now + GRACE_PERIOD, in_doubt=True)
    return replace(knowledge, follow_up=True)


def clear_doubt(knowledge: Knowledge) -> Knowledge:
    """Undo `_schedule_revalidation`. The caller then sets its dates anew."""
    return replace(knowledge, revalidate_after=None, in_doubt=False)


async def lock_no_longer_contradicted(
    journal: Journal, knowledge_ids: Collection[UUID]
) -> Sequence[Knowledge]:
    """Lock and return those of these statements and their rivals that are now uncontradicted."""
    ids = await journal.uow.rows(SELECT_NO_LONGER_CONTRADICTED, ids=list(knowledge_ids))
    return [each for each in await journal.lock(ids) if each.state in PLACED]


async def lock_wrongly_outdated(
    journal: Journal, knowledge_ids: Collection[UUID]
) -> Sequence[Knowledge]:
    """The statements that these had superseded, where that reason is now untrue or erased."""
    ids = await journal.uow.rows(SELECT_WRONGLY_OUTDATED, ids=list(knowledge_ids))
    return await journal.lock(ids)
