"""The decisions that supersede a statement: edit and merge."""

from dataclasses import replace

from sqlalchemy import text

from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.successors import inherit_support, propagate_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.identity import owned_identity, shared_identity
from memhouse_governance.knowledge.rows import StoredKnowledge
from memhouse_governance.knowledge.statement import SENSITIVE, Knowledge
from memhouse_governance.knowledge.states import PLACED, WAITING, State
from memhouse_governance.masking.masks import transfer_masks
from memhouse_governance.review.case import FOLLOWS_INPUTS, Case
from memhouse_governance.review.state_decisions import approved
from memhouse_rpc.wire_values import enum_word, parse_id
from memhouse_store.ids import new_id
from memhouse_store.sql import Query

# An edit may change only the case or the sensitivity, or go back to an earlier wording.
FREE_IDENTITY = text("""
    UPDATE governance.knowledge SET identity = sha256(identity || uuid_send(id))
    WHERE identity = :identity AND (id = :id OR state = 'superseded')
""")
INSERT_SUCCESSOR = Query(
    StoredKnowledge,
    """
    INSERT INTO governance.knowledge (
        id, identity, statement, sensitivity, scope_id, subject_id, kind, relevant_from,
        relevant_until, utc_offset, target, evidence, confidence, said_at, last_said_at,
        withdrawn_consents, owner_id)
    SELECT :new_id, :identity, :statement, :sensitivity, scope_id, subject_id, kind, relevant_from,
           relevant_until, utc_offset, target, evidence, confidence, said_at, last_said_at,
           withdrawn_consents, owner_id
    FROM governance.knowledge WHERE id = :id
    ON CONFLICT DO NOTHING RETURNING *
    """,
)


async def edit(case: Case) -> Knowledge:
    former, uow, journal = case.knowledge, case.located.uow, case.gatekeeper.journal
    row = case.row
    statement = " ".join(case.request.statement.split()) or row.statement
    sensitivity = enum_word(knowledge_pb2.Sensitivity, case.request.sensitivity, former.sensitivity)
    if (statement, sensitivity) == (row.statement, former.sensitivity):
        raise InvalidArgument("An edit needs another statement or sensitivity.", "statement")
    if former.subject_id and former.sensitivity in SENSITIVE and sensitivity not in SENSITIVE:
        raise InvalidArgument(
            "sensitivity cannot go below personal: that would waive the subject's consent.",
            "sensitivity",
        )
    heir_id = new_id()
    new = {"new_id": heir_id, "statement": statement, "sensitivity": sensitivity}
    former = _superseded(case, replace(former, replaced_by=heir_id, succession="edited"), statement)
    valid_time = row.relevant_from, row.relevant_until
    same = {
        "id": former.id,
        "identity": owned_identity(
            shared_identity(former.scope_id, former.subject_id, statement, valid_time),
            former.owner_id,
        ),
    }
    await uow.execute(FREE_IDENTITY, **same)
    if (added := await uow.row(INSERT_SUCCESSOR, **same, **new)) is None:
        raise Conflict("Another statement has that wording. Merge into it instead.", "statement")
    heir = journal.record_change(added.to_knowledge(), "proposed", {"from_id": former.id})
    journal.decide(heir, Decision(None, "write", "curator", heir.state))
    support = replace(former, sensitivity=sensitivity)
    heir = await inherit_support(case.gatekeeper, former, heir_id, support, basis=None)
    return approved(case, heir) if case.request.approve and heir.state in WAITING else heir


async def merge(case: Case) -> Knowledge:
    former = case.knowledge
    if not case.request.into_id:
        raise InvalidArgument("into_id is required for a merge.", "into_id")
    into_id = parse_id(case.request.into_id, "statement")
    wording = (await case.located.seen(into_id)).statement
    (heir,) = await case.gatekeeper.journal.lock([into_id])
    if heir.id == former.id or (heir.scope_id, heir.subject_id) != (
        former.scope_id,
        former.subject_id,
    ):
        raise InvalidArgument(
            "into_id must be another statement with the same scope and subject.", "into_id"
        )
    if heir.owner_id != former.owner_id:
        raise Conflict(
            "A merge cannot join what different conversations or readers have.", "into_id"
        )
    if heir.derivation:
        raise Conflict(FOLLOWS_INPUTS, "into_id")
    if heir.state not in PLACED | WAITING:
        raise Conflict(f"The statement to merge into is {heir.state}.", "into_id")
    former = _superseded(case, replace(former, replaced_by=heir.id, succession="merged"), wording)
    return await propagate_support(case.gatekeeper, former, former)


def _superseded(case: Case, former: Knowledge, heirs_wording: str) -> Knowledge:
    """Wording that a curator corrected was never true, so no `as_of` finds it."""
    if former.mask_reason:
        former = transfer_masks(case.located.uow, former, case.row.statement, heirs_wording)
    return case.record(
        replace(former, approved_target=None, outdated_by=None, outdated_at=None), State.SUPERSEDED
    )
