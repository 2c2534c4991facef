"""The run that follows an import. It holds the lane while the Account is being rebuilt."""

import asyncio
from dataclasses import dataclass

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_REBUILD
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_workers.runner import Job

POLL_SECONDS = 0.5

IS_QUEUED = text("SELECT true FROM ledger.runs WHERE id = :id")
# Live refreshes go on for as long as messages come, so they do not count. Nor does work that waits
# for an embedder or a budget, which must not keep other Accounts waiting too.
IS_REBUILDING = text("""
    SELECT true FROM ledger.outbox
    WHERE lane = 'projection' AND (run_id = :id OR priority = 'backfill')
      AND (state <> 'waiting' OR due_at <= clock_timestamp()) LIMIT 1
""")


@dataclass(frozen=True)
class Restoring:
    store: Store

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_REBUILD)
        account_id = job.caller.account_id
        rebuild = runs.singleton(account_id, JobKind.REBUILD)
        async with self.store.unit_of_work(account_id) as uow:
            await leases.fence(uow, job.claim.lease)
            if not await uow.row(IS_QUEUED, id=rebuild.id):  # or a retry would pay for it all again
                await queue.enqueue(uow, [rebuild])
                await uow.commit()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            async with self.store.unit_of_work(account_id) as uow:
                if not await uow.row(IS_REBUILDING, id=rebuild.id):
                    # Statements whose documents had no chunks yet have been waiting for it.
                    await queue.enqueue(uow, [runs.singleton(account_id, JobKind.FOLLOW_UP)])
                    await uow.commit()
                    return {}
