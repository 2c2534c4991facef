"""The job that follows an import: queues the rebuild of the Account's indexes, and waits for it."""

import asyncio
from dataclasses import dataclass

from memhouse.api.v1.options_pb2 import PERMISSION_REBUILD
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_store.database import Store
from memhouse_store.sql import Statement
from memhouse_workers.runner import Job

POLL_SECONDS = 0.5

RUN_EXISTS = Statement("SELECT true FROM ledger.runs WHERE id = :id")
# Live refreshes go on for as long as messages come, so they do not count. Nor does work that waits
# for an embedder or a budget, which must not keep other Accounts waiting too.
IS_REBUILDING = Statement("""
    SELECT true FROM ledger.outbox
    WHERE lane = 'projection' AND (run_id = :id OR priority = 'backfill')
      AND (state <> 'waiting' OR due_at <= clock_timestamp()) LIMIT 1
""")


@dataclass(frozen=True)
class RestoreHandler:
    """Handles a `restore` job.

    It occupies the `portability` lane until the rebuild ends, so imported Accounts are rebuilt
    one at a time.
    """

    store: Store

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_REBUILD)
        account_id = job.caller.account_id
        rebuild = runs.singleton(account_id, JobKind.REBUILD)
        async with self.store.unit_of_work(account_id) as uow:
            await leases.fence(uow, job.claim.lease)
            # A retry must not queue the rebuild again, which would embed everything twice.
            if not await uow.exists(RUN_EXISTS, id=rebuild.id):
                await queue.enqueue(uow, [rebuild])
                await uow.commit()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            async with self.store.unit_of_work(account_id) as uow:
                if not await uow.exists(IS_REBUILDING, id=rebuild.id):
                    # Statements from documents could not be followed up until their chunks existed.
                    await queue.enqueue(uow, [runs.singleton(account_id, JobKind.FOLLOW_UP)])
                    await uow.commit()
                    return {}
