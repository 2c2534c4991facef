"""The jobs that rebuild or re-embed a whole Account. Both queue a refresh for each scope."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX, PERMISSION_REBUILD
from memhouse.document.v1.document_pb2 import RestoreChunksRequest, RestoreChunksResponse
from memhouse_jobs import leases, queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure, RepairableFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.refresh import refresh_failure
from memhouse_projection.indexing.vectors import IS_VECTOR_INDEX
from memhouse_rpc.caller import Caller
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.failure_protos import raise_if_set
from memhouse_workers.job_failures import GiveUp, LimitedRetry
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

# What is shared with the whole Account is indexed at the root, which may have no row.
ALL_SCOPES = "(SELECT id FROM ingest.published_scopes UNION SELECT :root)"


class _DueScope(NamedTuple):
    id: UUID
    plan: str


MARK_ALL_FOR_REBUILD = Query(
    _DueScope,
    f"""
    WITH marked AS (INSERT INTO projection.due_rebuilds (scope_id)
                    SELECT id FROM {ALL_SCOPES} s ON CONFLICT DO NOTHING)
    SELECT id, '{MaintenancePlan.CURRENT}' AS plan FROM {ALL_SCOPES} s
""",
)
HAS_VECTORS = Statement(f"SELECT true FROM projection.cursors WHERE {IS_VECTOR_INDEX} LIMIT 1")
SELECT_BLOCKED_REFRESHES = Query(
    UUID,
    """
    SELECT id FROM ledger.runs
    WHERE given_up AND kind = 'refresh' AND state = 'repairable'
      AND last_error_class <> 'internal_error'
""",
)
SELECT_SCOPES_TO_REEMBED = Query(
    _DueScope,
    f"""
    SELECT id, {runs.latest_plan("s.id")} AS plan
    FROM (SELECT DISTINCT scope_id AS id FROM projection.cursors
          WHERE {IS_VECTOR_INDEX} AND index <> :embedder) s
    WHERE NOT EXISTS (SELECT FROM ledger.runs
                      WHERE kind = 'refresh' AND scope_id = s.id AND state IN ('pending', 'running')
                        AND priority = 'backfill')
""",
)


async def request_rebuild(store: Store, caller: Caller) -> UUID:
    run = runs.singleton(caller.account_id, JobKind.REBUILD)
    async with store.unit_of_work(caller.account_id) as uow:
        await queue.enqueue(uow, [run])
        await queue.requeue(uow, [run.id])  # if its last attempt failed
        uow.audit(AuditEntry(caller.actor, "rebuild.requested", run.id))
        await uow.commit()
    return run.id


async def _queue_refreshes(uow: UnitOfWork, due: Sequence[_DueScope]) -> None:
    """Each is a separate backfill run, so the refreshes for live messages go first."""
    await queue.enqueue(
        uow,
        [
            Run(new_id(), JobKind.REFRESH, s.id, MaintenancePlan(s.plan), Priority.BACKFILL)
            for s in due
        ],
    )


@dataclass(frozen=True)
class IndexMaintenance:
    """The handlers of the `rebuild` and `reembed` jobs."""

    deps: Dependencies
    embedding: EmbeddingClient

    async def rebuild(self, job: Job) -> Outcome:
        """Have the chunks restored, and then every scope indexed from scratch.

        A document that cannot be parsed fails the run, but only after the refreshes are queued. The
        run is not retried automatically, because each attempt would pay for every vector again.
        """
        job.require(PERMISSION_REBUILD)
        request, failure = RestoreChunksRequest(), None
        while True:
            step = await self.deps.channels.call(request, RestoreChunksResponse, job.token)
            try:
                raise_if_set(step.setback)
            except (LimitedRetry, GiveUp) as error:
                failure = GiveUp(error.error_class, error.ends_as)
            if not step.next_page_token:
                break
            request.page_token = step.next_page_token
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await leases.fence(uow, job.claim.lease)
            due = await uow.rows(
                MARK_ALL_FOR_REBUILD, root=scopes.id_of(uow.account_id, scopes.ROOT)
            )
            await _queue_refreshes(uow, due)
            await uow.commit()
        if failure:
            raise failure
        return {"scopes": len(due)}

    async def reembed(self, job: Job) -> Outcome:
        """Refresh the scopes that have another embedder's vectors.

        Also retry the refreshes that failed because the embedder was misconfigured.
        """
        job.require(PERMISSION_INDEX)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            blocked = await uow.rows(SELECT_BLOCKED_REFRESHES)
            if not (blocked or await uow.exists(HAS_VECTORS)):
                return {"scopes": 0}
        try:
            space = await self.embedding.space(CallOrigin.of(job.claim.lease))
        except RepairableFailure as failure:
            # Complete the run: a failed one would not start again when the setting is corrected.
            return {"scopes": 0, "error_class": failure.error_class}
        except ModelFailure as failure:
            raise refresh_failure(failure) from None
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await queue.requeue(uow, blocked)
            due = await uow.rows(SELECT_SCOPES_TO_REEMBED, embedder=space.identity)
            await _queue_refreshes(uow, due)
            await uow.commit()
        return {"scopes": len(due)}
