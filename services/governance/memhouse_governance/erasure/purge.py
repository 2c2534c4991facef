"""The background half of an erasure. Every step is safe to repeat."""

from dataclasses import dataclass

from memhouse.admin.v1 import people_pb2
from memhouse.api.v1.options_pb2 import PERMISSION_PURGE
from memhouse.document.v1 import document_pb2
from memhouse.projection.v1 import projection_pb2
from memhouse_jobs import leases
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Statement
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

MARK_COMPLETED = Statement("UPDATE governance.erasures SET completed_at = now() WHERE id = :id")


@dataclass(frozen=True)
class PurgeJob:
    """Has each service delete its indexes, blobs and credentials, then completes the erasure."""

    deps: Dependencies

    async def run(self, job: Job) -> None:
        job.require(PERMISSION_PURGE)
        call, token = self.deps.channels.call, job.token
        await call(people_pb2.PurgeCredentialsRequest(), people_pb2.PurgeCredentialsResponse, token)
        page = projection_pb2.PurgeIndexesRequest()
        while True:
            purged = await call(page, projection_pb2.PurgeIndexesResponse, token)
            if not purged.next_page_token:
                break
            page.page_token = purged.next_page_token
        await call(document_pb2.PurgeDocumentsRequest(), document_pb2.PurgeDocumentsResponse, token)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await leases.complete(uow, job.claim.lease, {})
            await uow.execute(MARK_COMPLETED, id=job.run_id)
            uow.audit(AuditEntry(job.caller.actor, "erasure.completed", job.run_id))
            await uow.commit()
