"""Keeps a statement's masks in step with its state. Reads apply a mask at once."""

from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import WAITING, State
from memhouse_governance.masking.documents import mask_in_documents
from memhouse_governance.masking.echo import Wording, stems_of
from memhouse_governance.masking.records import add_masks, masked_among
from memhouse_governance.masking.replies import mask_stored_replies
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_store.unit_of_work import UnitOfWork

# A redaction's masks are for good. Any other's reason is its statement's, and with none it ends.
FOLLOW = text("""
    UPDATE governance.masks m
    SET reason = coalesce(mask_reason, reason), lifted = mask_reason IS NULL,
        indexed = indexed AND mask_reason IS NOT NULL
    FROM governance.knowledge k
    WHERE k.id = m.knowledge_id AND k.id = ANY (:ids) AND m.knowledge_id = ANY (:ids)
      AND reason <> 'redacted' AND NOT lifted AND reason IS DISTINCT FROM mask_reason
""")


def _is_hidden_secret(knowledge: Knowledge) -> bool:
    """Whether somebody who may read its source may not read it."""
    if knowledge.sensitivity != "restricted":
        return False
    if knowledge.replaced_by:  # as `hand_masks_on` left it
        return knowledge.mask_reason == "secret"
    if knowledge.state in (State.HELD, State.CONTESTED, State.REJECTED):
        return True
    is_one_persons = knowledge.owner_id in knowledge.said_by | knowledge.uploaded_by
    return not (is_one_persons or (knowledge.is_shared and knowledge.state not in WAITING))


def mask_reason(knowledge: Knowledge) -> str | None:
    """The words behind an aggregate or a deduction are its inputs', and follow those."""
    if knowledge.derivation:
        return None
    if knowledge.state is State.REDACTED:
        return "redacted"
    if _is_hidden_secret(knowledge):
        return "secret"
    return "disputed" if knowledge.state in (State.CONTESTED, State.REJECTED) else None


def hand_masks_on(
    uow: UnitOfWork, former: Knowledge, wording: str, heirs_wording: str
) -> Knowledge:
    """An heir with the same secret decides on its masks. If it was edited out, they stay."""
    if not Wording.of(wording, [], "secret").stems <= stems_of(heirs_wording):
        return former
    uow.collect(update_masks, [former.id])
    queue.enqueue_at_commit(uow, runs.singleton(uow.account_id, JobKind.FOLLOW_UP))
    return replace(former, mask_reason=None)


async def update_masks(uow: UnitOfWork, knowledge_ids: list[UUID]) -> None:
    await uow.execute(FOLLOW, ids=knowledge_ids)
    if not (masked := await masked_among(uow, knowledge_ids)):
        return
    own_words = [
        each.mask(support.observation_id, support.start, support.end)
        for each in masked.values()
        for support in each.supports
    ]
    await add_masks(uow, own_words)
    await mask_stored_replies(uow, masked)
    await mask_in_documents(uow, masked.values())
