"""The lifecycle lane's sweeps. They record what the dates have done. Reads need no sweep."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_SWEEP
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.states import State
from memhouse_governance.subjects.next_question import MOST_ASKINGS
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job

STATEMENTS_AT_ONCE = 500
PAGES_IN_A_PASS = 20  # then other Accounts' sweeps go first
STALE_AFTER = timedelta(days=14)  # from the last time that it was asked

AGED = text("""
    SELECT id FROM governance.knowledge WHERE state = 'active' AND revalidate_after <= :now
    ORDER BY revalidate_after LIMIT :size
""")
EXPIRED = text("""
    SELECT id FROM governance.knowledge
    WHERE state IN ('active', 'needs_revalidation') AND expires_at <= :now
    ORDER BY expires_at LIMIT :size
""")
# A statement that nobody has asked about never goes stale.
IGNORED = text(f"""
    SELECT knowledge_id AS id FROM governance.questions
    WHERE outcome IS NULL AND about_state = 'needs_revalidation'
      AND times_asked >= {MOST_ASKINGS} AND asked_at <= :asked_by LIMIT :size
""")
GIVE_UP = text("""
    UPDATE governance.questions SET outcome = 'unanswered'
    WHERE knowledge_id = ANY (:ids) AND outcome IS NULL
""")


@dataclass(frozen=True)
class Sweeps:
    store: Store

    async def revalidate(self, job: Job) -> Outcome:
        return {"aged": await self._sweep(job, AGED), "stale": await self._sweep(job, IGNORED)}

    async def expire(self, job: Job) -> Outcome:
        return {"expired": await self._sweep(job, EXPIRED)}

    async def _sweep(self, job: Job, due: TextClause) -> int:
        """What a page has moved is no longer due, so a replay only does the rest."""
        job.require(PERMISSION_SWEEP)
        swept = 0
        for _ in range(PAGES_IN_A_PASS):
            async with self.store.unit_of_work(job.caller.account_id, erasure_lock=True) as uow:
                journal = Journal(uow, job.caller.actor)
                moments = {"now": journal.now, "asked_by": journal.now - STALE_AFTER}
                ids = [row.id for row in await uow.rows(due, **moments, size=STATEMENTS_AT_ONCE)]
                statements = await journal.lock(ids)  # which brings each up to date
                if due is IGNORED:
                    await uow.execute(GIVE_UP, ids=ids)
                    for each in statements:
                        if each.state is State.NEEDS_REVALIDATION:
                            journal.transition(each, State.STALE, "unanswered")
                await journal.flush()
                await uow.commit()
            swept += len(ids)
            if len(ids) < STATEMENTS_AT_ONCE:
                return swept
        raise Snooze(0)
