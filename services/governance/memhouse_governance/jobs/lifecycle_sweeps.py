"""Periodic sweeps that record expiry and revalidation. Reads apply the dates without them."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_SWEEP
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.states import State
from memhouse_governance.subjects.next_question import MAX_TIMES_ASKED
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job

STATEMENT_BATCH_SIZE = 500
BATCHES_PER_ATTEMPT = 20  # then other Accounts' sweeps go first
STALE_AFTER = timedelta(days=14)  # from the last time that it was asked

SELECT_TO_REVALIDATE = Query(
    UUID,
    """
    SELECT id FROM governance.knowledge WHERE state = 'active' AND revalidate_after <= :now
    ORDER BY revalidate_after LIMIT :size
""",
)
SELECT_EXPIRED = Query(
    UUID,
    """
    SELECT id FROM governance.knowledge
    WHERE state IN ('active', 'needs_revalidation') AND expires_at <= :now
    ORDER BY expires_at LIMIT :size
""",
)
# A statement that nobody has asked about never goes stale.
SELECT_UNANSWERED = Query(
    UUID,
    f"""
    SELECT knowledge_id AS id FROM governance.questions
    WHERE outcome IS NULL AND about_state = 'needs_revalidation'
      AND times_asked >= {MAX_TIMES_ASKED} AND asked_at <= :asked_by LIMIT :size
""",
)
CLOSE_UNANSWERED = Statement("""
    UPDATE governance.questions SET outcome = 'unanswered'
    WHERE knowledge_id = ANY (:ids) AND outcome IS NULL
""")


@dataclass(frozen=True)
class LifecycleSweeps:
    """The handlers of the `revalidate` and `expire` jobs."""

    store: Store

    async def revalidate(self, job: Job) -> Outcome:
        return {
            "aged": await self._sweep(job, SELECT_TO_REVALIDATE),
            "stale": await self._sweep(job, SELECT_UNANSWERED),
        }

    async def expire(self, job: Job) -> Outcome:
        return {"expired": await self._sweep(job, SELECT_EXPIRED)}

    async def _sweep(self, job: Job, due: Query[UUID]) -> int:
        """Each batch commits by itself and is then no longer due, so a retry does only the rest."""
        job.require(PERMISSION_SWEEP)
        swept = 0
        for _ in range(BATCHES_PER_ATTEMPT):
            async with self.store.unit_of_work(job.caller.account_id, erasure_lock=True) as uow:
                journal = Journal(uow, job.caller.actor)
                moments = {"now": journal.now, "asked_by": journal.now - STALE_AFTER}
                ids = await uow.rows(due, **moments, size=STATEMENT_BATCH_SIZE)
                statements = await journal.lock(ids)  # locking applies their dates
                if due is SELECT_UNANSWERED:
                    await uow.execute(CLOSE_UNANSWERED, ids=ids)
                    for each in statements:
                        if each.state is State.NEEDS_REVALIDATION:
                            journal.transition(each, State.STALE, "unanswered")
                await journal.flush()
                await uow.commit()
            swept += len(ids)
            if len(ids) < STATEMENT_BATCH_SIZE:
                return swept
        raise Snooze(0)
