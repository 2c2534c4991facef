"""Repairs the contradictions and aggregates that depended on a changed or erased statement."""

from collections.abc import Collection, Iterable
from uuid import UUID

from memhouse_governance.dream.aggregates import update_aggregates
from memhouse_governance.dream.contradictions import (
    clear_doubt,
    lock_no_longer_contradicted,
    lock_wrongly_outdated,
)
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State
from memhouse_store.sql import Query

SELECT_AFFECTED_SETS = Query(
    bytes,
    """
    SELECT DISTINCT set_key FROM governance.knowledge
    WHERE has_rivals AND set_key IS NOT NULL AND id = ANY (:ids ::uuid[] || ARRAY(
        SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:ids)))
""",
)


async def reinstate(journal: Journal, statements: Iterable[Knowledge]) -> None:
    """Run the gates again on statements whose successor is gone, unless they have expired."""
    for each in statements:
        if each.outdated_at and each.expires_at and each.expires_at <= journal.now:
            journal.transition(each, State.EXPIRED, "successor_gone")
            continue
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        gatekeeper.reevaluate(each, "successor_gone")
    await journal.flush()


async def repair_dependents(
    journal: Journal, knowledge_ids: Collection[UUID], set_keys: Collection[bytes]
) -> None:
    """The caller holds the lock of these statements' scopes exclusively."""
    await reinstate(journal, await lock_wrongly_outdated(journal, knowledge_ids))
    for each in await lock_no_longer_contradicted(journal, knowledge_ids):
        gatekeeper = await Gatekeeper.for_scope(journal, each.scope_id)
        renewed = gatekeeper.set_dates(clear_doubt(each))
        if renewed.state is State.NEEDS_REVALIDATION:
            journal.transition(renewed, State.ACTIVE, "rival_gone")
    await journal.flush()
    of_rivals = await journal.uow.rows(SELECT_AFFECTED_SETS, ids=list(knowledge_ids))
    await update_aggregates(journal, {*set_keys, *of_rivals})
