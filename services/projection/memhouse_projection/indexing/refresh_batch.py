"""Lets one job hold the refreshes of many scopes, so that they share its reads and writes."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memhouse.errors import DeadlineExceeded, LeaseLost, Unavailable
from memhouse_jobs import queue
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Claim, ClaimedRun, Lease, Outcome, claims_of
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers import job_failures
from memhouse_workers.job_failures import JobFailure, LimitedRetry

MAX_SCOPES = 100  # a write takes a lock for each


CLAIM_MORE = Query(
    ClaimedRun,
    "SELECT * FROM routines.claim_more_refreshes(:service, :account, :priority, :most, :duration)",
)
_HELD = """
    SELECT id FROM ledger.runs
    WHERE id = ANY (:ids) AND state = 'running'
      AND attempt = (:attempts ::integer[])[array_position(:ids, id)]
    ORDER BY id"""
# This lock keeps out a claim and an erasure, but not a transaction that queues the run again. So a
# message is accepted while its scope's indexes are being written.
FENCE = Query(UUID, f"{_HELD} FOR KEY SHARE")
RENEW = Statement(f"""
    UPDATE ledger.outbox SET due_at = now() + :duration
    WHERE run_id = ANY (ARRAY({FENCE.sql})) AND (state = 'leased') IS TRUE
""")
# A run without an outcome goes on at once, and one that was queued again meanwhile after the delay.
# The result is whether the Account has a job waiting in the lane.
END_ATTEMPTS = Query(
    bool,
    f"""
    WITH ended AS (
        UPDATE ledger.runs run
        SET (state, finished_at, outcome, snoozes, failures, last_error_class) = (
            SELECT CASE WHEN again OR new IS NULL THEN 'pending' ELSE 'completed' END,
                   CASE WHEN NOT again AND new IS NOT NULL THEN now() END,
                   coalesce(new, outcome),
                   CASE WHEN new IS NULL THEN snoozes + 1 WHEN again THEN attempt ELSE snoozes END,
                   CASE WHEN new IS NULL THEN failures ELSE 0 END,
                   CASE WHEN new IS NULL THEN last_error_class END
            FROM (SELECT (:outcomes ::jsonb[])[array_position(:ids, run.id)]) AS result (new))
        WHERE id = ANY (ARRAY({_HELD} FOR UPDATE))
        RETURNING id, state
    ), finished AS (
        DELETE FROM ledger.outbox
        WHERE run_id = ANY (ARRAY(SELECT id FROM ended WHERE state = 'completed'))
    ), postponed AS (
        UPDATE ledger.outbox SET (state, due_at, first_due_at) = (
            SELECT 'waiting', CASE WHEN goes_on THEN now() ELSE now() + :delay END,
                   CASE WHEN goes_on THEN first_due_at ELSE now() END
            FROM (SELECT (:outcomes ::jsonb[])[array_position(:ids, run_id)] IS NULL)
                AS result (goes_on))
        WHERE run_id = ANY (ARRAY(SELECT id FROM ended WHERE state = 'pending'))
    )
    SELECT EXISTS (SELECT FROM ended WHERE state = 'pending') OR (
        SELECT true FROM ledger.outbox
        WHERE state = 'waiting' AND lane = 'projection' AND priority IN ('live', 'backfill')
        ORDER BY priority LIMIT 1) IS TRUE
    """,
)


def _keys(claims: Iterable[Claim]) -> dict[str, object]:
    held = [claim.lease for claim in claims]
    return {"ids": [each.run_id for each in held], "attempts": [each.attempt for each in held]}


@dataclass(frozen=True)
class RefreshBatch:
    """The leases of a job's own refresh, and of the others that it has claimed."""

    store: Store
    lease: Lease  # the job's own
    claims: Mapping[UUID, Claim]  # by scope, with the job's own first

    async def fence(self, uow: UnitOfWork) -> None:
        """Keep all the leases until this transaction ends, or raise `LeaseLost`."""
        if len(await uow.rows(FENCE, **_keys(self.claims.values()))) < len(self.claims):
            raise LeaseLost

    async def end(self, outcomes: Mapping[UUID, Outcome | None]) -> None:
        """Complete these scopes' runs. One without an outcome is queued behind the other jobs."""
        if not outcomes:
            return
        async with self.store.unit_of_work(self.lease.account_id, generic_plans=True) as uow:
            if await uow.one(
                END_ATTEMPTS,
                **_keys(self.claims[scope_id] for scope_id in outcomes),
                outcomes=[each and json.dumps(each) for each in outcomes.values()],
                delay=queue.debounce_delay(JobKind.REFRESH, uow.clock()),
            ):
                uow.signal(queue.JOBS_DUE)
                uow.signal(f"{queue.CHANGED}.{uow.account_id}")
            await uow.commit()

    async def _fail(self, claims: Sequence[Claim], failure: JobFailure) -> None:
        for claim in claims:
            with suppress(LeaseLost):  # it has ended already
                async with self.store.unit_of_work(self.lease.account_id) as uow:
                    await job_failures.record(uow, claim, failure)
                    await uow.commit()

    async def fail(self, scope_ids: Iterable[UUID], failure: JobFailure) -> None:
        """Record the failure of these scopes' runs. If the job's own is among them, raise it."""
        claims = [self.claims[scope_id] for scope_id in scope_ids]
        await self._fail([each for each in claims if each.lease != self.lease], failure)
        if any(each.lease == self.lease for each in claims):
            raise failure

    async def _renew_forever(self, duration: timedelta) -> None:
        while True:
            await asyncio.sleep(duration.total_seconds() / 3)
            with suppress(Unavailable):
                async with self.store.unit_of_work(self.lease.account_id) as uow:
                    await uow.execute(RENEW, **_keys(self.claims.values()), duration=duration)
                    await uow.commit()

    @classmethod
    @asynccontextmanager
    async def around(
        cls, store: Store, own: Claim, duration: timedelta
    ) -> AsyncIterator["RefreshBatch"]:
        """Claim the Account's other waiting refreshes. The block must end all the attempts.

        If it is interrupted, the others are given back. After an unexpected error each has a
        failure on its record, and so runs alone next time.
        """
        if own.scope_id is None:
            raise ValueError("A refresh has a scope.")
        others = {} if own.failures else await _claim_more(store, own, duration)
        batch = cls(store, own.lease, {own.scope_id: own, **others})
        heartbeat = asyncio.create_task(batch._renew_forever(duration))
        try:
            yield batch
        except (asyncio.CancelledError, Unavailable, DeadlineExceeded):
            with suppress(Unavailable):
                await batch.end(dict.fromkeys(others))
            raise
        except LeaseLost:  # perhaps only one of them
            await batch.end(dict.fromkeys(batch.claims))
            raise
        except Exception as error:
            unexpected = LimitedRetry("internal_error", "repairable")
            failure = error if isinstance(error, JobFailure) else unexpected
            await batch._fail(list(others.values()), failure)
            raise
        finally:
            heartbeat.cancel()


async def _claim_more(store: Store, own: Claim, duration: timedelta) -> dict[UUID, Claim]:
    rows = await store.call(
        own.lease.account_id,
        CLAIM_MORE,
        priority=own.priority,
        most=MAX_SCOPES - 1,
        duration=duration,
    )
    claims = claims_of(own.lease.account_id, rows)
    return {claim.scope_id: claim for claim in claims if claim.scope_id}
