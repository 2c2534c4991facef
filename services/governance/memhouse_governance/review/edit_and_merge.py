"""The decisions that supersede a statement: edit and merge."""

from dataclasses import replace

from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.changes.reworded_dates import reworded_valid_time
from memhouse_governance.gates.successors import inherit_support, propagate_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.identity import owned_identity
from memhouse_governance.knowledge.rows import StoredKnowledge, load_texts
from memhouse_governance.knowledge.statement import SENSITIVE, Knowledge
from memhouse_governance.knowledge.states import PLACED, WAITING, State
from memhouse_governance.masking.masks import transfer_masks
from memhouse_governance.review.edited_secrets import release_edited_secrets
from memhouse_governance.review.review import DERIVED_ERROR, Review
from memhouse_governance.review.state_decisions import record_approval
from memhouse_rpc.wire_values import at_offset, enum_word, parse_id
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement

# Frees a unique identity for the successor. An edit needs that if it changes only letter case or
# sensitivity, or goes back to an earlier wording.
RELEASE_IDENTITY = Statement("""
    UPDATE governance.knowledge SET identity = sha256(identity || uuid_send(id))
    WHERE identity = :identity AND (id = :id OR state = 'superseded')
""")
INSERT_SUCCESSOR = Query(
    StoredKnowledge,
    """
    INSERT INTO governance.knowledge (
        id, identity, statement, sensitivity, support, scope_id, subject_id, kind, relevant_from,
        relevant_until, utc_offset, target, evidence, confidence, said_at, last_said_at,
        withdrawn_consents, owner_id, note_by, expires_at)
    SELECT :new_id, :identity, :statement, :sensitivity,
           CASE WHEN statement = :statement THEN support ELSE 'given' END, scope_id, subject_id,
           kind, :relevant_from, :relevant_until, utc_offset, target, evidence, confidence, said_at,
           last_said_at, withdrawn_consents, owner_id, note_by, expires_at
    FROM governance.knowledge WHERE id = :id
    ON CONFLICT DO NOTHING RETURNING *
    """,
)


async def edit(review: Review) -> Knowledge:
    """Replace the statement with a new one in the curator's wording, and return that."""
    replaced, uow, journal = review.knowledge, review.statement.uow, review.gatekeeper.journal
    row = review.row
    (old,) = await load_texts(uow, [replaced.id])
    typed = review.request.statement
    statement = (
        (typed if old.note_by else " ".join(typed.split())) if typed.strip() else row.statement
    )
    sensitivity = enum_word(
        knowledge_pb2.Sensitivity, review.request.sensitivity, replaced.sensitivity
    )
    if (statement, sensitivity) == (row.statement, replaced.sensitivity):
        raise InvalidArgument("An edit needs another statement or sensitivity.", "statement")
    if replaced.subject_id and replaced.sensitivity in SENSITIVE and sensitivity not in SENSITIVE:
        raise InvalidArgument(
            "sensitivity cannot go below personal: that would waive the subject's consent.",
            "sensitivity",
        )
    successor_id = new_id()
    said_at, now = (at_offset(each, row.utc_offset) for each in (replaced.said_at, journal.now))
    start, end = reworded_valid_time(old, statement, said_at, now)
    text = old._replace(statement=statement, relevant_from=start, relevant_until=end)
    new: dict[str, object] = {"new_id": successor_id, "sensitivity": sensitivity}
    new |= {"statement": statement, "relevant_from": start, "relevant_until": end}
    # An edit is no approval: what readers could not see before it, they cannot see after it.
    stays_hidden = replaced.state not in PLACED and not review.request.approve
    # Only a restricted statement has masks of its own while it waits.
    keeps_masks = stays_hidden and sensitivity != "restricted"
    replaced = _supersede(
        review,
        replace(replaced, replaced_by=successor_id, succession="edited"),
        None if keeps_masks else statement,
    )
    same = {"id": replaced.id, "identity": owned_identity(text.shared_identity, replaced.owner_id)}
    await uow.execute(RELEASE_IDENTITY, **same)
    if (added := await uow.row(INSERT_SUCCESSOR, **same, **new)) is None:
        raise Conflict("Another statement has that wording. Merge into it instead.", "statement")
    successor = journal.record_change(added.to_knowledge(), "proposed", {"from_id": replaced.id})
    journal.decide(successor, Decision(None, "write", "curator", successor.state))
    support = replace(replaced, sensitivity=sensitivity)
    gatekeeper = replace(review.gatekeeper, hold_reason="edited" if stays_hidden else None)
    successor = await inherit_support(gatekeeper, replaced, successor_id, support, basis=None)
    if not review.request.approve:
        return successor
    if successor.state is State.REJECTED:
        raise Conflict(
            "A gate rule rejects a statement of that sensitivity here, so nothing was changed.",
            "sensitivity",
        )
    await release_edited_secrets(review, statement)
    return record_approval(review, successor) if successor.state in WAITING else successor


async def merge(review: Review) -> Knowledge:
    """Replace the statement with an existing one, which gains its support, and return that."""
    replaced = review.knowledge
    if not review.request.into_id:
        raise InvalidArgument("into_id is required for a merge.", "into_id")
    into_id = parse_id(review.request.into_id, "statement")
    wording = (await review.statement.require_visible(into_id)).statement
    (successor,) = await review.gatekeeper.journal.lock([into_id])
    if successor.id == replaced.id or (successor.scope_id, successor.subject_id) != (
        replaced.scope_id,
        replaced.subject_id,
    ):
        raise InvalidArgument(
            "into_id must be another statement with the same scope and subject.", "into_id"
        )
    if successor.owner_id != replaced.owner_id:
        raise Conflict(
            "A merge cannot join what different conversations or readers have.", "into_id"
        )
    if successor.note_by or replaced.note_by:
        raise Conflict("A note stays its author's. Supersede or reject it instead.", "into_id")
    if successor.derivation:
        raise Conflict(DERIVED_ERROR, "into_id")
    if successor.state not in PLACED | WAITING:
        raise Conflict(f"The statement to merge into is {successor.state}.", "into_id")
    replaced = _supersede(
        review, replace(replaced, replaced_by=successor.id, succession="merged"), wording
    )
    return await propagate_support(review.gatekeeper, replaced, replaced)


def _supersede(review: Review, replaced: Knowledge, new_wording: str | None) -> Knowledge:
    """Wording that a curator corrected was never true, so no `as_of` finds it.

    Without `new_wording`, its masks stay.
    """
    if replaced.mask_reason and new_wording:
        replaced = transfer_masks(review.statement.uow, replaced, review.row.statement, new_wording)
    return review.record(
        replace(replaced, approved_target=None, outdated_by=None, outdated_at=None),
        State.SUPERSEDED,
    )
