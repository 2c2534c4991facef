"""An Account's choice to grant consent automatically, because it cannot reach its subjects."""

from memhouse_governance.knowledge.follow_up_queue import queue_follow_up
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

SELECT_AUTOMATIC_CONSENT = Statement("SELECT true FROM governance.automatic_consent")
ENABLE_AUTOMATIC_CONSENT = Statement(
    "INSERT INTO governance.automatic_consent DEFAULT VALUES ON CONFLICT DO NOTHING"
)
DISABLE_AUTOMATIC_CONSENT = Statement("DELETE FROM governance.automatic_consent")
MARK_AWAITING_CONSENT_FOR_FOLLOW_UP = Statement("""
    UPDATE governance.knowledge SET follow_up = true
    WHERE sensitivity IN ('personal', 'restricted')
      AND (state = 'held' OR approved_target <> target)
""")


async def is_consent_automatic(uow: UnitOfWork) -> bool:
    return await uow.exists(SELECT_AUTOMATIC_CONSENT)


async def set_consent_policy(uow: UnitOfWork, actor: str, *, automatic: bool) -> None:
    """Once consent is automatic, the follow-up job places what was waiting for it."""
    await uow.execute(ENABLE_AUTOMATIC_CONSENT if automatic else DISABLE_AUTOMATIC_CONSENT)
    if automatic:
        await uow.execute(MARK_AWAITING_CONSENT_FOR_FOLLOW_UP)
        queue_follow_up(uow)
    detail = {"automatic": automatic}
    uow.audit(AuditEntry(actor, "consent_policy.set", uow.account_id, detail=detail))
