"""Whose a new statement is. Where it was said decides, and its label can only narrow that."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.commit.read_proposals import Proposal
from memhouse_governance.knowledge.statement import GUARDED, Knowledge, owned
from memhouse_store.unit_of_work import UnitOfWork

KEPT_PRIVATE = text("""
    SELECT identity FROM governance.knowledge WHERE identity = ANY (:identities)
       AND (sensitivity IN ('personal', 'restricted')
            OR state IN ('redacted', 'rejected', 'contested'))
""")


def _as_owners(proposal: Proposal, owner_id: UUID, target: str = "peer") -> Proposal:
    knowledge = replace(proposal.knowledge, owner_id=owner_id, target=target)
    return replace(proposal, identity=owned(proposal.identity, owner_id), knowledge=knowledge)


def _may_ask_for_more(knowledge: Knowledge) -> bool:
    """What is personal and about somebody absent could never get the consent that it would need."""
    return knowledge.subject_id is not None or knowledge.sensitivity == "restricted"


def _placed(proposal: Proposal) -> Proposal:
    knowledge = proposal.knowledge
    if proposal.source_owner_id is None:  # a shared document
        return proposal
    if not proposal.in_shared_scope:
        return _as_owners(proposal, proposal.source_owner_id)
    if knowledge.sensitivity not in GUARDED:
        return proposal
    # Only a curator, or its subject's consent, can then take it to the wider level.
    target = knowledge.target if _may_ask_for_more(knowledge) else "peer"
    return _as_owners(proposal, proposal.source_owner_id, target)


def _private_forms(proposal: Proposal) -> list[Proposal]:
    """For one that is to be shared: the same as its speakers' own, or its conversation's."""
    if proposal.knowledge.owner_id or proposal.source_owner_id is None:
        return []
    owners = {*proposal.knowledge.said_by, proposal.source_owner_id}
    return [_as_owners(proposal, owner_id) for owner_id in sorted(owners)]


async def kept_private(uow: UnitOfWork, identities: Sequence[bytes]) -> set[bytes]:
    """Those of these owned statements whose words their owner must not be made to share."""
    rows = await uow.rows(KEPT_PRIVATE, identities=identities) if identities else []
    return {row.identity for row in rows}


async def with_owners(
    uow: UnitOfWork, observed: Sequence[Sequence[Proposal]]
) -> list[list[Proposal]]:
    """Saying again what one has taken back, or what was ended, does not share it."""
    placed = [list(map(_placed, proposals)) for proposals in observed]
    forms = [form for proposals in placed for each in proposals for form in _private_forms(each)]
    kept = await kept_private(uow, [form.identity for form in forms])
    private = {form.knowledge.id: form for form in forms if form.identity in kept}
    return [[private.get(each.knowledge.id, each) for each in proposals] for proposals in placed]
