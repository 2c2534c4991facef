"""Decides who owns a new statement.

That depends on its source's conversation and scope. Sensitivity can only make it more private.
"""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse_governance.commit.proposals import Proposal
from memhouse_governance.knowledge.identity import owned_identity
from memhouse_governance.knowledge.statement import SENSITIVE, Knowledge
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

SELECT_MUST_STAY_PRIVATE = Query(
    bytes,
    """
    SELECT identity FROM governance.knowledge WHERE identity = ANY (:identities)
       AND (sensitivity IN ('personal', 'restricted')
            OR state IN ('redacted', 'rejected', 'contested'))
    """,
)


def _owned_by(proposal: Proposal, owner_id: UUID, target: str = "peer") -> Proposal:
    knowledge = replace(proposal.knowledge, owner_id=owner_id, target=target)
    return replace(
        proposal, identity=owned_identity(proposal.identity, owner_id), knowledge=knowledge
    )


def _can_be_widened(knowledge: Knowledge) -> bool:
    """A personal statement about somebody absent could never get the consent to be widened."""
    return knowledge.subject_id is not None or knowledge.sensitivity == "restricted"


def _private_instruction(proposal: Proposal) -> Proposal:
    """Only its speaker reads an instruction, so that nobody can instruct another's assistant."""
    knowledge = proposal.knowledge
    owner_id = proposal.source_owner_id
    if knowledge.said_by != {knowledge.subject_id} or owner_id is None:
        raise InvalidArgument("An instruction's subject must be its only speaker.", "proposals")
    if knowledge.sensitivity not in SENSITIVE:
        proposal = replace(proposal, knowledge=replace(knowledge, sensitivity="personal"))
    return _owned_by(proposal, owner_id)


def _with_owner(proposal: Proposal) -> Proposal:
    knowledge = proposal.knowledge
    if knowledge.kind == "instruction":
        return _private_instruction(proposal)
    if proposal.source_owner_id is None:  # a shared document
        return proposal
    if not proposal.in_shared_scope:
        return _owned_by(proposal, proposal.source_owner_id)
    if knowledge.sensitivity not in SENSITIVE:
        return proposal
    # Only a curator, or its subject's consent, can then take it to the wider level.
    target = knowledge.target if _can_be_widened(knowledge) else "peer"
    return _owned_by(proposal, proposal.source_owner_id, target)


def _private_forms(proposal: Proposal) -> list[Proposal]:
    """For a proposal that would be shared: its forms as owned by each speaker, or its session."""
    if proposal.knowledge.owner_id or proposal.source_owner_id is None:
        return []
    owners = {*proposal.knowledge.said_by, proposal.source_owner_id}
    return [_owned_by(proposal, owner_id) for owner_id in sorted(owners)]


async def must_stay_private(uow: UnitOfWork, identities: Sequence[bytes]) -> set[bytes]:
    """Those of these owned statements that are sensitive, or that a person has taken down."""
    if not identities:
        return set()
    return set(await uow.rows(SELECT_MUST_STAY_PRIVATE, identities=identities))


async def assign_owners(
    uow: UnitOfWork, proposals_by_observation: Sequence[Sequence[Proposal]]
) -> list[list[Proposal]]:
    """Give each proposal its owner.

    If its speaker has made the same statement private, or it has been rejected, contested or
    redacted, then saying it again in a shared scope does not share it.
    """
    assigned = [list(map(_with_owner, proposals)) for proposals in proposals_by_observation]
    forms = [form for proposals in assigned for each in proposals for form in _private_forms(each)]
    private_identities = await must_stay_private(uow, [form.identity for form in forms])
    private = {form.knowledge.id: form for form in forms if form.identity in private_identities}
    return [[private.get(each.knowledge.id, each) for each in proposals] for proposals in assigned]
