"""A person takes one of their statements back to private."""

from dataclasses import replace
from uuid import UUID

from memhouse.errors import Conflict, PermissionDenied
from memhouse_governance.gates.successors import lock_replacement_chain
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.identity import owned_identity
from memhouse_governance.knowledge.statement import SENSITIVE, Knowledge
from memhouse_governance.reads.visibility import StatementAccess
from memhouse_governance.sharing.unsharing import unshare
from memhouse_store.sql import Query

SELECT_ID_BY_IDENTITY = Query(
    UUID, "SELECT id FROM governance.knowledge WHERE identity = :identity"
)
SELECT_IDENTITY = Query(bytes, "SELECT identity FROM governance.knowledge WHERE id = :id")


async def make_private(found: StatementAccess, actor: str) -> UUID:
    """Return the id of the statement that is now theirs."""
    uow, person_id = found.uow, found.viewer.access.reader_id
    await found.require_visible()
    gatekeeper, knowledge = await found.lock(actor, exclusive=True)
    if knowledge.derivation:
        raise Conflict("An aggregate or a deduction follows its inputs. Take those back.")
    if person_id is None or person_id not in knowledge.said_by | knowledge.echoed_by:
        raise PermissionDenied(
            "Only somebody who said it can take it back. Its subject can contest or redact it.",
            "knowledge_id",
        )
    journal = gatekeeper.journal
    own = [knowledge.id]
    if knowledge.owner_id is None:
        chain = await lock_replacement_chain(journal, knowledge)
        await journal.flush()
        identity = await uow.one(SELECT_IDENTITY, id=knowledge.id)
        changed = await unshare(uow, [each.id for each in chain], actor, person_id)
        own = [row.id for row in changed if row.owner_id == person_id and not row.derivation]
        if not own:
            raise Conflict("You only confirmed it. Contest or redact it instead.", "knowledge_id")
        # They may also have said it in private before. A repeat would find that copy.
        copies = await uow.rows(SELECT_ID_BY_IDENTITY, identity=owned_identity(identity, person_id))
        own += [each for each in copies if each not in own]
    narrowed = {each.id: _narrow(journal, each) for each in await journal.lock(own)}
    await journal.flush()
    return (
        knowledge.id
        if knowledge.id in own
        else min(own, key=lambda each: narrowed[each].replaced_by is not None)
    )


def _narrow(journal: Journal, knowledge: Knowledge) -> Knowledge:
    """Mark it personal, so that only its speakers and subject see it, even if it is repeated."""
    is_sensitive = knowledge.sensitivity in SENSITIVE
    if is_sensitive and knowledge.wanted_target == knowledge.target == "peer":
        return knowledge
    narrowed = replace(
        knowledge,
        sensitivity=knowledge.sensitivity if is_sensitive else "personal",
        approved_target=knowledge.approved_target and "peer",
        consents=frozenset(),
        withdrawn_consents=knowledge.withdrawn_consents | knowledge.consents,
        follow_up=True,
    )
    return journal.decide(
        narrowed, Decision(None, "make_private", "speaker", narrowed.state, "peer")
    )
