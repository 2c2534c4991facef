"""A run that is queued again after it has completed starts its counts anew."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest

from memhouse_jobs import leases, queue
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.runs import MaintenancePlan, Run
from memhouse_projection.indexing.refresh_batch import RefreshBatch


@pytest.mark.parametrize("queued", ["during the attempt", "afterwards"])
@pytest.mark.parametrize("kind", [JobKind.REFRESH, JobKind.REEMBED])
async def test_completed_work_leaves_no_backoff_and_no_failures(site, idle_account, kind, queued):
    store, account_id = site.store("projection"), UUID(idle_account.id)
    run = Run(uuid4(), kind, uuid4(), MaintenancePlan.CURRENT)

    async def commit(action, *arguments):
        async with store.unit_of_work(account_id) as uow:
            await action(uow, *arguments)
            await uow.commit()

    async def claim():
        (claimed,) = await leases.claim(
            store, account_id, Lane.PROJECTION, [run.id], timedelta(minutes=5), unreleased=True
        )
        return claimed

    await commit(queue.enqueue, [run])
    failed = await claim()
    await commit(leases.retry_counting_failure, failed.lease, "internal_error", timedelta(1), {})
    second = await claim()
    if queued == "during the attempt":
        await commit(queue.enqueue, [run])
    if kind is JobKind.REFRESH:
        batch = RefreshBatch(store, second.lease, {run.scope_id: second})
        await batch.end({run.scope_id: {"index_sources": "completed"}})
    else:
        await commit(leases.complete, second.lease, {})
    await commit(queue.enqueue, [run])

    counts = [(each.attempt_count, each.failures) for each in (second, await claim())]
    assert counts == [(2, 1), (1, 0)]
