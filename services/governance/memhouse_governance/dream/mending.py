"""Mends what hung on a statement that has changed its standing, or has been erased."""

from collections.abc import Collection, Iterable
from uuid import UUID

from memhouse_governance.dream.contradictions import bereft_by, no_longer_in_doubt, out_of_doubt
from memhouse_governance.dream.sets import form_sets
from memhouse_governance.gatekeeper import Gatekeeper
from memhouse_governance.journal import Journal
from memhouse_governance.knowledge import Knowledge
from memhouse_governance.rules import rules_in
from memhouse_governance.states import State


async def reinstate(journal: Journal, statements: Iterable[Knowledge]) -> None:
    """No person put them aside, so the gates decide again."""
    for each in statements:
        gatekeeper = Gatekeeper(journal, await rules_in(journal.uow, each.scope_id))
        gatekeeper.judge_afresh(each, "successor_gone")
    await journal.write()


async def mend(
    journal: Journal, knowledge_ids: Collection[UUID], set_keys: Collection[bytes]
) -> None:
    """The caller has their scopes to itself."""
    await reinstate(journal, await bereft_by(journal, knowledge_ids))
    for each in await no_longer_in_doubt(journal, knowledge_ids):
        gatekeeper = Gatekeeper(journal, await rules_in(journal.uow, each.scope_id))
        renewed = gatekeeper.renew(out_of_doubt(each))
        if renewed.state is State.NEEDS_REVALIDATION:
            journal.shift(renewed, State.ACTIVE, "rival_gone")
    await journal.write()
    await form_sets(journal, set_keys)
