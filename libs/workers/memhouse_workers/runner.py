"""Runs one attempt under its lease, and records how it ended."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from memhouse.errors import DeadlineExceeded, LeaseLost, PermissionDenied, Unavailable
from memhouse_jobs import leases
from memhouse_jobs.kinds import Lane
from memhouse_jobs.leases import Claim, Outcome
from memhouse_rpc.caller import Caller, Permission, job_caller
from memhouse_rpc.load_gauge import LoadGauge
from memhouse_rpc.tokens import TokenSigner
from memhouse_store.database import Store
from memhouse_workers import job_failures
from memhouse_workers.job_failures import JobFailure, LimitedRetry, Retry, Snooze
from memhouse_workers.telemetry import log_fields, observe_attempt

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """What a handler is given: a claimed run, and the identity under which it acts."""

    claim: Claim
    caller: Caller
    token: str  # the job's credential for calls to other services

    @property
    def run_id(self) -> UUID:
        return self.claim.lease.run_id

    def require(self, permission: Permission) -> None:
        if not self.caller.may(permission):
            raise PermissionDenied("This kind of run may not do that.")


# Returns the run's outcome, or None if its own commit has ended the attempt.
Handler = Callable[[Job], Awaitable[Outcome | None]]


@dataclass(frozen=True)
class JobRunner:
    """Claims runs, calls their handlers while it renews their leases, and records the results."""

    store: Store
    signer: TokenSigner
    lease: timedelta
    load: LoadGauge = field(default_factory=LoadGauge)

    async def claim(
        self, account_id: UUID, lane: Lane, run_ids: Sequence[UUID], *, unreleased: bool = False
    ) -> list[Job]:
        claims = await leases.claim(
            self.store, account_id, lane, run_ids, self.lease, unreleased=unreleased
        )
        return [self.job_for(claim) for claim in claims]

    def job_for(self, claim: Claim) -> Job:
        return Job(claim, job_caller(claim.lease), self.signer.for_job(claim.lease))

    async def run(self, job: Job, handler: Handler, traceparent: str | None = None) -> None:
        """Run one attempt. If its result cannot be recorded, the lease's expiry retries it."""
        self.load.recent.add(job.claim.lease.account_id)
        with (
            observe_attempt(job.claim.lease, traceparent) as report,
            suppress(LeaseLost, Unavailable),
        ):
            try:
                result = await self._call_handler(job, handler)
            except asyncio.CancelledError:
                with suppress(LeaseLost, Unavailable):
                    await self.record(job, Snooze(0))  # another process can take it at once
                raise
            if result is not None:
                await self.record(job, result)
            report(result if isinstance(result, JobFailure) else None)

    @asynccontextmanager
    async def holding(self, job: Job) -> AsyncIterator[None]:
        """Keep renewing the lease. If it is lost, interrupt the block with `LeaseLost`."""
        lost = asyncio.timeout(None)
        try:
            async with lost:
                heartbeat = asyncio.create_task(self._heartbeat(job, lost))
                try:
                    yield
                finally:
                    heartbeat.cancel()
        except Exception:
            if lost.expired():
                raise LeaseLost from None
            raise

    async def _call_handler(self, job: Job, handler: Handler) -> Outcome | JobFailure | None:
        try:
            async with self.holding(job):
                return await handler(job)
        except (Unavailable, DeadlineExceeded):
            return Retry("service_unavailable")
        except LeaseLost:
            raise
        except Exception as error:
            if isinstance(error, JobFailure):
                return error
            log.exception("A run failed", extra=log_fields(job.claim.lease))
            return LimitedRetry("internal_error", "repairable")

    async def _heartbeat(self, job: Job, lost: asyncio.Timeout) -> None:
        while True:
            await asyncio.sleep(self.lease.total_seconds() / 3)
            try:
                async with self.store.unit_of_work(job.caller.account_id) as uow:
                    await leases.renew(uow, job.claim.lease, self.lease)
                    await uow.commit()
            except Unavailable:
                continue
            except LeaseLost:
                lost.reschedule(0)
                return

    async def record(self, job: Job, result: Outcome | JobFailure) -> None:
        async with self.store.unit_of_work(job.caller.account_id) as uow:
            if isinstance(result, JobFailure):
                await job_failures.record(uow, job.claim, result)
            else:
                await leases.complete(uow, job.claim.lease, result)
            await uow.commit()
