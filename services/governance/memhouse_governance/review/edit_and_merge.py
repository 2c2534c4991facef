"""The decisions that supersede a statement: edit and merge."""

from dataclasses import replace

from sqlalchemy import text

from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.policy import Decision
from memhouse_governance.knowledge.statement import GUARDED, Knowledge, identity, owned
from memhouse_governance.knowledge.states import PLACED, WAITING, State
from memhouse_governance.knowledge.successors import hand_on, inherit
from memhouse_governance.masking.masks import hand_masks_on
from memhouse_governance.review.case import FOLLOWS_INPUTS, Case
from memhouse_governance.review.state_decisions import approved
from memhouse_rpc.wire_values import enum_word, parse_id
from memhouse_store.ids import new_id

# An edit may change only the case or the sensitivity, or go back to an earlier wording.
FREE_IDENTITY = text("""
    UPDATE governance.knowledge SET identity = sha256(identity || uuid_send(id))
    WHERE identity = :identity AND (id = :id OR state = 'superseded')
""")
ADD_REPLACEMENT = text("""
    INSERT INTO governance.knowledge (
        id, identity, statement, sensitivity, scope_id, subject_id, kind, relevant_from,
        relevant_until, utc_offset, target, evidence, confidence, said_at, last_said_at,
        withdrawn_consents, owner_id)
    SELECT :new_id, :identity, :statement, :sensitivity, scope_id, subject_id, kind, relevant_from,
           relevant_until, utc_offset, target, evidence, confidence, said_at, last_said_at,
           withdrawn_consents, owner_id
    FROM governance.knowledge WHERE id = :id
    ON CONFLICT DO NOTHING RETURNING *
""")


async def edit(case: Case) -> Knowledge:
    former, uow, journal = case.knowledge, case.located.uow, case.gatekeeper.journal
    row = case.row
    statement = " ".join(case.request.statement.split()) or row.statement
    sensitivity = enum_word(knowledge_pb2.Sensitivity, case.request.sensitivity, former.sensitivity)
    if (statement, sensitivity) == (row.statement, former.sensitivity):
        raise InvalidArgument("An edit needs another statement or sensitivity.", "statement")
    if former.subject_id and former.sensitivity in GUARDED and sensitivity not in GUARDED:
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
        "identity": owned(
            identity(former.scope_id, former.subject_id, statement, valid_time), former.owner_id
        ),
    }
    await uow.execute(FREE_IDENTITY, **same)
    if (added := await uow.row(ADD_REPLACEMENT, **same, **new)) is None:
        raise Conflict("Another statement has that wording. Merge into it instead.", "statement")
    heir = journal.change(Knowledge.of(added), "proposed", {"from_id": former.id})
    journal.decide(heir, Decision(None, "write", "curator", heir.state))
    support = replace(former, sensitivity=sensitivity)
    heir = await inherit(case.gatekeeper, former, heir_id, support, basis=None)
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
    return await hand_on(case.gatekeeper, former, former)


def _superseded(case: Case, former: Knowledge, heirs_wording: str) -> Knowledge:
    """Wording that a curator corrected was never true, so no `as_of` finds it."""
    if former.mask_reason:
        former = hand_masks_on(case.located.uow, former, case.row.statement, heirs_wording)
    return case.record(
        replace(former, approved_target=None, outdated_by=None, outdated_at=None), State.SUPERSEDED
    )
