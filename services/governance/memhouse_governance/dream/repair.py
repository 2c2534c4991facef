"""Mends what hung on a statement that has changed its standing, or has been erased."""

from collections.abc import Collection, Iterable
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.dream.aggregates import form_sets
from memhouse_governance.dream.contradictions import bereft_by, no_longer_in_doubt, out_of_doubt
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State

SETS_AT_STAKE = text("""
    SELECT DISTINCT set_key FROM governance.knowledge
    WHERE has_rivals AND set_key IS NOT NULL AND id = ANY (:ids ::uuid[] || ARRAY(
        SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:ids)))
""")


async def reinstate(journal: Journal, statements: Iterable[Knowledge]) -> None:
    """The gates decide again, unless it has ended by its date or by its subject's word."""
    for each in statements:
        if each.outdated_at and each.expires_at and each.expires_at <= journal.now:
            journal.transition(each, State.EXPIRED, "successor_gone")
            continue
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        gatekeeper.reevaluate(each, "successor_gone")
    await journal.flush()


async def mend(
    journal: Journal, knowledge_ids: Collection[UUID], set_keys: Collection[bytes]
) -> None:
    """The caller has their scopes to itself."""
    await reinstate(journal, await bereft_by(journal, knowledge_ids))
    for each in await no_longer_in_doubt(journal, knowledge_ids):
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        renewed = gatekeeper.set_dates(out_of_doubt(each))
        if renewed.state is State.NEEDS_REVALIDATION:
            journal.transition(renewed, State.ACTIVE, "rival_gone")
    await journal.flush()
    of_rivals = await journal.uow.rows(SETS_AT_STAKE, ids=list(knowledge_ids))
    await form_sets(journal, {*set_keys, *(row.set_key for row in of_rivals)})
