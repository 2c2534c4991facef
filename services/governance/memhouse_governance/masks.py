"""Masks the supporting words of redacted statements. Reads apply a mask at once."""

from sqlalchemy import text

from memhouse_governance.knowledge import Knowledge
from memhouse_governance.states import State
from memhouse_store import runs
from memhouse_store.unit_of_work import UnitOfWork

MASK = text("""
    INSERT INTO governance.masks (observation_id, span_start, span_end)
    SELECT observation_id, span_start, span_end FROM governance.provenance
    WHERE knowledge_id = :id AND span_start IS NOT NULL AND basis NOT IN ('confirmed', 'derived')
    ON CONFLICT DO NOTHING
""")


async def mask_if_redacted(uow: UnitOfWork, knowledge: Knowledge) -> None:
    if knowledge.state is State.REDACTED:
        await uow.execute(MASK, id=knowledge.id)
        runs.enqueue_at_commit(uow, runs.standing(uow.account_id, runs.Kind.FOLLOW_UP))
