"""The RPCs for an Account's background work."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse.admin.v1.models_pb2 import ModelRole
from memhouse_admin.operations.dreams import list_dreams, queue_dreams, read_dream
from memhouse_admin.operations.failures import list_failed_calls, list_failed_runs
from memhouse_admin.operations.verifications import (
    list_verifications,
    queue_verification,
    read_verification,
)
from memhouse_admin.verification.name_check import check_names
from memhouse_jobs import queue
from memhouse_jobs.dream_runs import DreamTrigger
from memhouse_jobs.kinds import SWEEPS, JobKind, Lane
from memhouse_jobs.runs import Run
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import Page, enum_number, format_time, parse_id
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.sql import Query
from memhouse_workers.broker import Broker
from memhouse_workers.long_poll import long_poll

REQUEUE_BATCH_SIZE = 1000


class LaneCount(NamedTuple):
    """How many of a lane's runs are pending, running or failed."""

    lane: str
    status: str
    runs: int


class LaneAge(NamedTuple):
    """How long ago a lane's oldest unfinished job first fell due."""

    lane: str
    seconds: float


class CircuitRow(NamedTuple):
    """The circuit breaker of one model endpoint."""

    role: str
    endpoint: str
    state: str
    failures: int
    open_until: datetime | None


COUNT_RUNS_BY_LANE = Query(
    LaneCount,
    """
    SELECT lane, CASE state WHEN 'leased' THEN 'running' ELSE 'pending' END AS status,
           count(*) AS runs
    FROM ledger.outbox GROUP BY 1, 2
    UNION ALL
    SELECT lane, 'failed', count(*) FROM ledger.runs WHERE given_up GROUP BY 1
    """,
)
SELECT_LANE_AGES = Query(
    LaneAge,
    """
    SELECT lane, extract(epoch FROM now() - min(first_due_at))::float AS seconds
    FROM ledger.outbox WHERE first_due_at <= now() GROUP BY lane
    """,
)
SELECT_CIRCUITS = Query(
    CircuitRow,
    """
    SELECT *, CASE WHEN open_until IS NULL THEN 'closed'
                   WHEN open_until > now() THEN 'open' ELSE 'half_open' END AS state
    FROM ledger.circuits ORDER BY role, endpoint
    """,
)
SELECT_RUNS_TO_REQUEUE = Query(
    UUID,
    """
    SELECT id FROM ledger.runs
    WHERE given_up AND id > :after
      AND (cardinality(:ids ::uuid[]) = 0 OR id = ANY (:ids))
      AND :error_class IN ('', last_error_class)
    ORDER BY id LIMIT :fetch
    """,
)


@dataclass(frozen=True)
class OperationsService:
    """Implements the RPCs that inspect lanes, circuits and runs, and queue or requeue runs."""

    store: Store
    broker: Broker

    async def ListLanes(self, request: pb.ListLanesRequest, caller: Caller) -> pb.ListLanesResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(COUNT_RUNS_BY_LANE)
            ages = {row.lane: row.seconds for row in await uow.rows(SELECT_LANE_AGES)}
        return pb.ListLanesResponse(
            lanes=[
                pb.Lane(
                    name=lane,
                    oldest_seconds=ages.get(lane),
                    **{row.status: row.runs for row in rows if row.lane == lane},
                )
                for lane in Lane
            ]
        )

    async def ListCircuits(
        self, request: pb.ListCircuitsRequest, caller: Caller
    ) -> pb.ListCircuitsResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(SELECT_CIRCUITS)
            failed_calls = await list_failed_calls(uow)
        return pb.ListCircuitsResponse(
            failed_calls=failed_calls,
            circuits=[
                pb.Circuit(
                    role=enum_number(ModelRole, row.role),
                    endpoint=row.endpoint,
                    state=enum_number(pb.CircuitState, row.state),
                    failures=row.failures,
                    open_until=format_time(row.open_until),
                )
                for row in rows
            ],
        )

    async def ListFailedRuns(
        self, request: pb.ListFailedRunsRequest, caller: Caller
    ) -> pb.ListFailedRunsResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await list_failed_runs(uow, request, caller)

    async def Requeue(self, request: pb.RequeueRequest, caller: Caller) -> pb.RequeueResponse:
        ids = [parse_id(run_id, "run") for run_id in request.run_ids]
        after, requeued = UUID(int=0), 0
        while True:
            async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
                failed = await uow.rows(
                    SELECT_RUNS_TO_REQUEUE,
                    after=after,
                    fetch=REQUEUE_BATCH_SIZE,
                    ids=ids,
                    error_class=request.error_class,
                )
                if not failed:
                    return pb.RequeueResponse(requeued_count=requeued)
                for run_id in await queue.requeue(uow, failed):
                    uow.audit(AuditEntry(caller.actor, "run.requeued", run_id))
                    requeued += 1
                await uow.commit()
            after = failed[-1]

    async def Sweep(self, request: pb.SweepRequest, caller: Caller) -> pb.SweepResponse:
        return pb.SweepResponse(run_ids=await self._queue_runs(caller, *SWEEPS))

    async def Reconcile(self, request: pb.ReconcileRequest, caller: Caller) -> pb.ReconcileResponse:
        (run_id,) = await self._queue_runs(caller, JobKind.RECONCILE)
        return pb.ReconcileResponse(run_id=run_id)

    async def Dream(self, request: pb.DreamRequest, caller: Caller) -> pb.DreamResponse:
        path = scopes.parse(request.scope_path or scopes.ROOT)
        async with self.store.unit_of_work(caller.account_id) as uow:
            queued = await queue_dreams(uow, DreamTrigger("admin", request.force), path)
            for run in queued:
                detail = {"force": request.force}
                uow.audit(AuditEntry(caller.actor, "dream.requested", run.id, run.scope_id, detail))
            await uow.commit()
        return pb.DreamResponse(run_ids=[str(run.id) for run in queued])

    async def ListDreams(
        self, request: pb.ListDreamsRequest, caller: Caller
    ) -> pb.ListDreamsResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await list_dreams(uow, Page(request.page_size, request.page_token))

    async def GetDream(self, request: pb.GetDreamRequest, caller: Caller) -> pb.GetDreamResponse:
        run_id = parse_id(request.run_id, "dream")

        async def read() -> pb.DreamRun:
            async with self.store.unit_of_work(caller.account_id) as uow:
                return await read_dream(uow, run_id)

        run = await long_poll(
            self.broker, run_id, request.wait, read, lambda run: run.status != "pending"
        )
        return pb.GetDreamResponse(run=run)

    async def VerifyStatements(
        self, request: pb.VerifyStatementsRequest, caller: Caller
    ) -> pb.VerifyStatementsResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            run_id = await queue_verification(uow, caller.actor, preview=request.preview)
            await uow.commit()
        run = await self._await_verification(caller, run_id, request.wait)
        return pb.VerifyStatementsResponse(run=run)

    async def ListVerifications(
        self, request: pb.ListVerificationsRequest, caller: Caller
    ) -> pb.ListVerificationsResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return pb.ListVerificationsResponse(runs=await list_verifications(uow))

    async def GetVerification(
        self, request: pb.GetVerificationRequest, caller: Caller
    ) -> pb.GetVerificationResponse:
        run_id = parse_id(request.verification_id, "verification")
        run = await self._await_verification(caller, run_id, request.wait)
        return pb.GetVerificationResponse(run=run)

    async def CheckNames(
        self, request: pb.CheckNamesRequest, caller: Caller
    ) -> pb.CheckNamesResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await check_names(uow)

    async def _await_verification(
        self, caller: Caller, run_id: UUID, wait: float
    ) -> pb.Verification:
        async def read() -> pb.Verification:
            async with self.store.unit_of_work(caller.account_id) as uow:
                return await read_verification(uow, run_id)

        return await long_poll(self.broker, run_id, wait, read, lambda run: run.status != "pending")

    async def _queue_runs(self, caller: Caller, *kinds: JobKind) -> list[str]:
        new_runs = [Run(new_id(), kind) for kind in kinds]
        async with self.store.unit_of_work(caller.account_id) as uow:
            await queue.enqueue(uow, new_runs)
            for run in new_runs:
                uow.audit(AuditEntry(caller.actor, f"{run.kind}.requested", run.id))
            await uow.commit()
        return [str(run.id) for run in new_runs]
