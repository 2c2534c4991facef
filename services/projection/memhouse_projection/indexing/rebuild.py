"""An Account's rebuild and its re-embedding. Each hands the work to its scopes' refreshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX, PERMISSION_REBUILD
from memhouse.document.v1.document_pb2 import RestoreChunksRequest, RestoreChunksResponse
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure, RepairableFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.refresh import setback_of
from memhouse_projection.indexing.vectors import IS_VECTOR_INDEX
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.failure_messages import raise_if_set
from memhouse_workers.job_failures import GiveUp, LimitedRetry
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

# What is shared with the whole Account is indexed at the root, which may have no row.
EVERY_SCOPE = "(SELECT id FROM ingest.published_scopes UNION SELECT :root)"

MARK_ALL = text(f"""
    WITH marked AS (INSERT INTO projection.due_rebuilds (scope_id)
                    SELECT id FROM {EVERY_SCOPE} s ON CONFLICT DO NOTHING)
    SELECT id, '{MaintenancePlan.CURRENT}' AS plan FROM {EVERY_SCOPE} s
""")
EMBEDDED = text(f"SELECT true FROM projection.cursors WHERE {IS_VECTOR_INDEX} LIMIT 1")
HELD_UP = text("""
    SELECT id FROM ledger.runs
    WHERE kind = 'refresh' AND state = 'repairable' AND last_error_class <> 'internal_error'
""")
OUTDATED = text(f"""
    SELECT id, {runs.latest_plan("s.id")} AS plan
    FROM (SELECT DISTINCT scope_id AS id FROM projection.cursors
          WHERE {IS_VECTOR_INDEX} AND index <> :embedder) s
    WHERE NOT EXISTS (SELECT FROM ledger.runs
                      WHERE kind = 'refresh' AND scope_id = s.id AND state IN ('pending', 'running')
                        AND priority = 'backfill')
""")


async def request_rebuild(store: Store, caller: Caller) -> UUID:
    run = runs.singleton(caller.account_id, JobKind.REBUILD)
    async with store.unit_of_work(caller.account_id) as uow:
        await queue.enqueue(uow, [run])
        await queue.requeue(uow, [run.id])  # if its last attempt failed
        uow.audit(AuditEntry(caller.actor, "rebuild.requested", run.id))
        await uow.commit()
    return run.id


async def _refresh(uow: UnitOfWork, due: Sequence[Row]) -> None:
    """They are runs of their own, behind those that live messages wait for."""
    await queue.enqueue(
        uow,
        [
            Run(new_id(), JobKind.REFRESH, s.id, MaintenancePlan(s.plan), Priority.BACKFILL)
            for s in due
        ],
    )


@dataclass(frozen=True)
class Maintenance:
    deps: Dependencies
    embedding: EmbeddingClient

    async def rebuild(self, job: Job) -> Outcome:
        """A document that cannot be parsed fails the run, but only once all else is under way.

        It is not tried again by itself, as each attempt would pay for every vector.
        """
        job.require(PERMISSION_REBUILD)
        request, failure = RestoreChunksRequest(), None
        while True:
            step = await self.deps.channels.call(request, RestoreChunksResponse, job.token)
            try:
                raise_if_set(step.setback)
            except (LimitedRetry, GiveUp) as setback:
                failure = GiveUp(setback.error_class, setback.ends_as)
            if not step.next_page_token:
                break
            request.page_token = step.next_page_token
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await leases.fence(uow, job.claim.lease)
            due = await uow.rows(MARK_ALL, root=scopes.id_of(uow.account_id, scopes.ROOT))
            await _refresh(uow, due)
            await uow.commit()
        if failure:
            raise failure
        return {"scopes": len(due)}

    async def reembed(self, job: Job) -> Outcome:
        """It also takes up the refreshes that a wrong setting of the embedder has stopped."""
        job.require(PERMISSION_INDEX)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            held_up = [run.id for run in await uow.rows(HELD_UP)]
            if not (held_up or await uow.row(EMBEDDED)):
                return {"scopes": 0}
        try:
            space = await self.embedding.space(CallOrigin.of(job.claim.lease))
        except (
            RepairableFailure
        ) as failure:  # a failed run would not start again with the next setting
            return {"scopes": 0, "error_class": failure.error_class}
        except ModelFailure as failure:
            raise setback_of(failure) from None
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await queue.requeue(uow, held_up)
            due = await uow.rows(OUTDATED, embedder=space.identity)
            await _refresh(uow, due)
            await uow.commit()
        return {"scopes": len(due)}
