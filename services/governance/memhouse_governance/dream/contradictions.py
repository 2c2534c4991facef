"""What follows from a contradiction: a review and a question, or one side's supersession."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

GRACE = timedelta(days=14)  # until the earlier side of an unsettled one needs revalidation


def _own_words(knowledge: str) -> str:
    """SQL for when a statement's subject last said it."""
    return f"""(
        SELECT max((SELECT occurred_at FROM ingest.published_messages
                    WHERE id = observation_id AND speaker_id = {knowledge}.subject_id))
        FROM governance.published_support WHERE knowledge_id = {knowledge}.id)"""


# `takes_over_at` is from when the rival holds, if its source says so, and else when it was said.
RIVALS = text(f"""
    SELECT e.*, CASE WHEN coalesce(r.relevant_from, r.said_at) > k.last_said_at
                     THEN coalesce(r.relevant_from, r.said_at)
                     ELSE r.last_said_at END AS takes_over_at,
           (r.subject_id = k.subject_id AND {_own_words("r")} > {_own_words("k")}
            AND r.outdated_by IS DISTINCT FROM k.id AND coalesce(r.relevant_from <= now(), true)
            AND coalesce(r.relevant_until >= r.last_said_at, true)) IS TRUE AS is_own_update
    FROM governance.rivals e, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = e.knowledge_id LIMIT 1) k, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = e.rival_id LIMIT 1) r
    WHERE e.knowledge_id = ANY (:ids) AND (e.is_placed OR r.outdated_at IS NOT NULL)
    ORDER BY takes_over_at, rival_id
""")
DISMISS = text("""
    UPDATE governance.edges SET dismissed_at = now()
    WHERE relation = 'contradicts' AND (from_id = :id AND to_id = ANY (:rivals)
                                        OR to_id = :id AND from_id = ANY (:rivals))
""")
# A rival that was redacted, or has itself lapsed, still says that the earlier one ended.
BEREFT = text("""
    SELECT id FROM governance.knowledge k WHERE outdated_by = ANY (:ids) AND NOT EXISTS (
        SELECT FROM governance.knowledge
        WHERE id = k.outdated_by AND state NOT IN ('rejected', 'retracted')
          AND greatest(last_said_at, relevant_from) >= k.outdated_at)
""")


NO_LONGER_IN_DOUBT = text("""
    SELECT id FROM governance.knowledge k
    WHERE in_doubt AND id = ANY (:ids ::uuid[] || ARRAY(
              SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:ids)))
      AND NOT EXISTS (SELECT FROM governance.rivals
                      WHERE knowledge_id = k.id AND is_later AND is_placed)
""")


async def later_rivals(uow: UnitOfWork, knowledge: Knowledge) -> list[Row]:
    """The first to take over comes first."""
    rivals = await uow.rows(RIVALS, ids=[knowledge.id]) if knowledge.has_rivals else []
    return [rival for rival in rivals if rival.is_later]


def outdated(knowledge: Knowledge, rival: Row) -> Knowledge:
    """For a decision that leaves it superseded."""
    return replace(knowledge, outdated_by=rival.rival_id, outdated_at=rival.takes_over_at)


async def dismiss(uow: UnitOfWork, knowledge: Knowledge) -> Knowledge:
    """It holds beside those that were said later, so it gets its dates afresh."""
    if not (rivals := await later_rivals(uow, knowledge)):
        return knowledge
    await uow.execute(DISMISS, id=knowledge.id, rivals=[rival.rival_id for rival in rivals])
    return replace(out_of_doubt(knowledge), follow_up=True)


async def settle(gatekeeper: Gatekeeper, knowledge_ids: Collection[UUID]) -> int:
    """Look at these and at their rivals. Return how many were superseded."""
    journal, uow = gatekeeper.journal, gatekeeper.journal.uow
    pairs = await uow.rows(RIVALS, ids=list(knowledge_ids))
    ids = {side for pair in pairs for side in (pair.knowledge_id, pair.rival_id)}
    rivals = defaultdict(list)
    for pair in await uow.rows(RIVALS, ids=list(ids)):
        rivals[pair.knowledge_id].append(pair)
    superseded = 0
    for each in await journal.lock(ids):
        rule = gatekeeper.rules.rule_for(each)
        update = next((r for r in rivals[each.id] if rule.auto_supersede and r.is_own_update), None)
        if update and each.state in PLACED:
            decision = Decision(None, "supersede", "rule", State.SUPERSEDED)
            journal.decide(outdated(each, update), decision, rule)
            superseded += 1
        elif update and each.outdated_at and update.takes_over_at < each.outdated_at:
            journal.record_change(
                outdated(each, update), "outdated_sooner", {"by_id": update.rival_id}
            )
        elif each.state in PLACED and any(r.is_later and r.is_placed for r in rivals[each.id]):
            journal.stage(_in_doubt(each, journal.now))
    await journal.flush()
    return superseded


def _in_doubt(knowledge: Knowledge, now: datetime) -> Knowledge:
    """The follow-up opens its question. An event does not age."""
    usual = knowledge.revalidate_after
    if knowledge.kind != "event" and (usual is None or usual > now + GRACE):
        knowledge = replace(knowledge, revalidate_after=now + GRACE, in_doubt=True)
    return replace(knowledge, follow_up=True)


def out_of_doubt(knowledge: Knowledge) -> Knowledge:
    """For a step that then renews it."""
    return replace(knowledge, revalidate_after=None, in_doubt=False)


async def no_longer_in_doubt(
    journal: Journal, knowledge_ids: Collection[UUID]
) -> Sequence[Knowledge]:
    """Those of these and of their rivals that no later statement contradicts any more."""
    rows = await journal.uow.rows(NO_LONGER_IN_DOUBT, ids=list(knowledge_ids))
    return [each for each in await journal.lock([row.id for row in rows]) if each.state in PLACED]


async def bereft_by(journal: Journal, knowledge_ids: Collection[UUID]) -> Sequence[Knowledge]:
    """What these had superseded, if they are untrue or gone, or the saying that did it is."""
    rows = await journal.uow.rows(BEREFT, ids=list(knowledge_ids))
    return await journal.lock([row.id for row in rows])
