"""Runs one attempt under its lease, and records how it ended."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from memhouse.errors import DeadlineExceeded, LeaseLost, PermissionDenied, Unavailable
from memhouse_lanes import outcomes
from memhouse_lanes.observing import fields_of, observed
from memhouse_lanes.outcomes import Retry, Setback, Snooze, Strike
from memhouse_rpc.caller import Caller, Permission, job_caller
from memhouse_rpc.limiting import Crowd
from memhouse_rpc.tokens import Signer
from memhouse_store import leases
from memhouse_store.database import Store
from memhouse_store.leases import Claim, Outcome

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    claim: Claim
    caller: Caller
    token: str  # the job's credential for calls to other services

    @property
    def run_id(self) -> UUID:
        return self.claim.lease.run_id

    def require(self, permission: Permission) -> None:
        if not self.caller.may(permission):
            raise PermissionDenied("This kind of run may not do that.")


# Returns the run's outcome, or None if its own commit has completed the run.
Handler = Callable[[Job], Awaitable[Outcome | None]]


@dataclass(frozen=True)
class Attempts:
    store: Store
    signer: Signer
    lease: timedelta
    crowd: Crowd = field(default_factory=Crowd)

    async def claim(
        self, account_id: UUID, run_ids: Sequence[UUID], *, unreleased: bool = False
    ) -> list[Job]:
        async with self.store.unit_of_work(account_id, erasure_lock=True) as uow:
            claims = await leases.claim(uow, run_ids, self.lease, unreleased=unreleased)
            await uow.commit()
        return [Job(c, job_caller(c.lease), self.signer.for_job(c.lease)) for c in claims]

    async def run(self, job: Job, handler: Handler, traceparent: str | None = None) -> None:
        """Whatever cannot be recorded here is settled by the end of the lease."""
        with observed(job.claim.lease, traceparent) as report, suppress(LeaseLost, Unavailable):
            try:
                ending = await self._work(job, handler)
            except asyncio.CancelledError:
                with suppress(LeaseLost, Unavailable):
                    await self.record(job, Snooze(0))  # another process can take it at once
                raise
            if ending is not None:
                await self.record(job, ending)
            report(ending if isinstance(ending, Setback) else None)

    @asynccontextmanager
    async def holding(self, job: Job) -> AsyncIterator[None]:
        """Renew the lease, and break the work off with LeaseLost if it is lost."""
        lost = asyncio.timeout(None)
        try:
            async with lost:
                keeper = asyncio.create_task(self._keep_lease(job, lost))
                try:
                    yield
                finally:
                    keeper.cancel()
        except Exception:
            if lost.expired():
                raise LeaseLost from None
            raise

    async def _work(self, job: Job, handler: Handler) -> Outcome | Setback | None:
        try:
            async with self.holding(job):
                return await handler(job)
        except (Unavailable, DeadlineExceeded):
            return Retry("service_unavailable")
        except LeaseLost:
            raise
        except Exception as error:
            if isinstance(error, Setback):
                return error
            log.exception("A run failed", extra=fields_of(job.claim.lease))
            return Strike("internal_error", "repairable")

    async def _keep_lease(self, job: Job, lost: asyncio.Timeout) -> None:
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

    async def record(self, job: Job, ending: Outcome | Setback) -> None:
        async with self.store.unit_of_work(job.caller.account_id) as uow:
            if isinstance(ending, Setback):
                await outcomes.record(uow, job.claim, ending)
            else:
                await leases.complete(uow, job.claim.lease, ending)
            await uow.commit()
