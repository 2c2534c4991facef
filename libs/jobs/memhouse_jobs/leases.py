"""Leases on runs: claiming, renewing, fencing writes, and recording how an attempt ended.

A function that takes a lease raises `LeaseLost` if its attempt is no longer the current one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from json import dumps
from typing import Any, Literal, NamedTuple
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.queue import JOBS_DUE, debounce_delay
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_store.webhook_events import EventType, WebhookEvent
from memhouse_telemetry import metrics

Outcome = Mapping[str, str | int]
FailedState = Literal["repairable", "terminal"]

# The event for giving up a run of each kind, and what the run's id is called in it.
FAILURE_EVENTS = {
    JobKind.EXTRACTION: (EventType.MESSAGE_FAILED, "message_id"),
    JobKind.DOCUMENT: (EventType.DOCUMENT_FAILED, "version_id"),
}


@dataclass(frozen=True, slots=True)
class Lease:
    """One attempt's hold on a run. `attempt` is the fencing token: every claim raises it."""

    account_id: UUID
    run_id: UUID
    attempt: int
    kind: JobKind


@dataclass(frozen=True, slots=True)
class Claim:
    """A lease, with what its worker needs to know about the run."""

    lease: Lease
    lane: Lane
    priority: Priority
    scope_id: UUID | None
    plan: MaintenancePlan | None
    attempt_count: int  # attempts since the run last completed, with this one and no snoozes
    failures: int  # failed attempts that count toward giving up


def ended_topic(run_id: UUID) -> str:
    """The signal that a run has completed or been given up."""
    return f"ended.{run_id}"


_CLAIM_COLUMNS = (
    "id, attempt, kind, lane, priority, scope_id, plan, failures, "
    "attempt - snoozes AS attempt_count"
)


@dataclass(slots=True)
class _RunRow:
    id: UUID
    attempt: int
    kind: str
    lane: str
    priority: str
    scope_id: UUID | None
    plan: str | None
    attempt_count: int
    failures: int


@dataclass(slots=True)
class ClaimedRun(_RunRow):
    """A row of the SQL function `ledger.claim`."""

    waited: float  # seconds since the job fell due


@dataclass(slots=True)
class _ClaimedRow(ClaimedRun):
    others_wait: bool  # the relay may now be able to release more of the Account's jobs


@dataclass(slots=True)
class _EndedRow(_RunRow):
    state: str
    concurrency_key: str | None  # the one that the run has released, if it has finished


CLAIM = Query(
    _ClaimedRow,
    "SELECT * FROM routines.claim(:service, :account, :lane, :ids, :duration, :unreleased)",
)

_IS_CURRENT = "id = :run_id AND attempt = :attempt AND state = 'running'"

RENEW = Statement(f"""
    UPDATE ledger.outbox SET due_at = now() + :duration
    WHERE run_id = (SELECT id FROM ledger.runs WHERE {_IS_CURRENT} FOR SHARE) AND state = 'leased'
    RETURNING run_id
""")

HOLDS_LEASE = Query(bool, "SELECT routines.holds_lease(:service, :account, :run_id, :attempt)")
IS_HELD = Query(bool, "SELECT ledger.holds_lease(:run_id, :attempt)")

FENCE = Statement(f"SELECT true FROM ledger.runs WHERE {_IS_CURRENT} FOR SHARE")


class LockedRun(NamedTuple):
    """What a scope's run was queued with, and the outcome of its attempts so far."""

    scope_id: UUID
    arguments: dict[str, Any]
    outcome: dict[str, Any]


LOCK_RUN = Query(
    LockedRun,
    f"SELECT scope_id, arguments, outcome FROM ledger.runs WHERE {_IS_CURRENT} FOR UPDATE",
)


class LockedAccountRun(NamedTuple):
    """The same, for a run that belongs to no scope."""

    arguments: dict[str, Any]
    outcome: dict[str, Any]


LOCK_ACCOUNT_RUN = Query(LockedAccountRun, LOCK_RUN.sql)
SAVE_OUTCOME = Statement(
    f"UPDATE ledger.runs SET outcome = :outcome ::jsonb WHERE {_IS_CURRENT} RETURNING id"
)

# Without a new outcome, the previous one is kept. A run that was queued again during the attempt
# goes back to pending. If the attempt completed, its attempts and failures are then counted anew.
END_ATTEMPT = Query(
    _EndedRow,
    f"""
    WITH run AS (
        UPDATE ledger.runs
        SET state = CASE WHEN again THEN 'pending' ELSE :state END,
            finished_at = CASE WHEN NOT again AND :state <> 'pending' THEN now() END,
            snoozes = CASE WHEN again AND :state = 'completed' THEN attempt
                           ELSE snoozes + :snoozes END,
            failures = CASE WHEN again AND :state = 'completed' THEN 0
                            ELSE greatest(failures + :failures, 0) END,
            outcome = coalesce(:outcome ::jsonb, outcome),
            last_error_class = CASE WHEN :state <> 'completed'
                                    THEN coalesce(:error_class, last_error_class) END
        WHERE {_IS_CURRENT}
        RETURNING {_CLAIM_COLUMNS}, state
    ), finished AS (
        DELETE FROM ledger.outbox WHERE run_id = (SELECT id FROM run WHERE state <> 'pending')
        RETURNING concurrency_key
    ), postponed AS (
        UPDATE ledger.outbox SET state = 'waiting', due_at = now() + :delay,
            first_due_at = CASE WHEN :state = 'pending' THEN first_due_at ELSE now() END
        WHERE run_id = (SELECT id FROM run WHERE state = 'pending')
    )
    SELECT *, (SELECT concurrency_key FROM finished) FROM run
""",
)


def _claim_of(account_id: UUID, row: _RunRow) -> Claim:
    lease = Lease(account_id, row.id, row.attempt, JobKind(row.kind))
    plan = MaintenancePlan(row.plan) if row.plan else None
    return Claim(
        lease,
        Lane(row.lane),
        Priority(row.priority),
        row.scope_id,
        plan,
        row.attempt_count,
        row.failures,
    )


def claims_of(account_id: UUID, rows: Iterable[ClaimedRun]) -> list[Claim]:
    """The claims that a committed call of `ledger.claim` has made, in the order of their ids."""
    claims = []
    for row in sorted(rows, key=lambda row: row.id):
        metrics.JOB_WAIT_SECONDS.labels(row.lane, row.priority).observe(max(row.waited, 0))
        claims.append(_claim_of(account_id, row))
    return claims


async def claim(
    store: Store,
    account_id: UUID,
    lane: Lane,
    run_ids: Sequence[UUID],
    duration: timedelta,
    *,
    unreleased: bool = False,
) -> list[Claim]:
    """Lease the runs that the relay has released. With `unreleased`, also those still waiting.

    A run that has moved to another lane is left alone: a stream may deliver a job twice.
    """
    rows = await store.call(
        account_id, CLAIM, lane=lane, ids=run_ids, duration=duration, unreleased=unreleased
    )
    if any(row.others_wait for row in rows):
        store.signal(JOBS_DUE)
    return claims_of(account_id, rows)


async def renew(uow: UnitOfWork, lease: Lease, duration: timedelta) -> None:
    if not await uow.exists(RENEW, run_id=lease.run_id, attempt=lease.attempt, duration=duration):
        raise LeaseLost


async def require_held(uow: UnitOfWork, lease: Lease) -> None:
    if not await uow.one(IS_HELD, run_id=lease.run_id, attempt=lease.attempt):
        raise LeaseLost


async def check_held(store: Store, lease: Lease) -> None:
    """Like `require_held`, in a transaction of its own."""
    run = {"run_id": lease.run_id, "attempt": lease.attempt}
    if not all(await store.call(lease.account_id, HOLDS_LEASE, **run)):
        raise LeaseLost


async def fence(uow: UnitOfWork, lease: Lease) -> None:
    """Keep the lease from being lost until this transaction ends, without ending the attempt."""
    if not await uow.exists(FENCE, run_id=lease.run_id, attempt=lease.attempt):
        raise LeaseLost


async def locked_run(uow: UnitOfWork, lease: Lease) -> LockedRun:
    """Lock the run and read it. Like `fence`, it keeps the lease until the transaction ends."""
    if (row := await uow.row(LOCK_RUN, run_id=lease.run_id, attempt=lease.attempt)) is None:
        raise LeaseLost
    return row


async def locked_account_run(uow: UnitOfWork, lease: Lease) -> LockedAccountRun:
    if (row := await uow.row(LOCK_ACCOUNT_RUN, run_id=lease.run_id, attempt=lease.attempt)) is None:
        raise LeaseLost
    return row


async def save_outcome(uow: UnitOfWork, lease: Lease, outcome: Outcome) -> None:
    """Record progress in the transaction that makes it, without ending the attempt."""
    run = {"run_id": lease.run_id, "attempt": lease.attempt}
    if not await uow.exists(SAVE_OUTCOME, **run, outcome=dumps(outcome)):
        raise LeaseLost


async def complete(uow: UnitOfWork, lease: Lease, outcome: Outcome) -> Claim:
    """Complete the run. Call this first in the transaction of its results, to fence them."""
    return await _end_attempt(uow, lease, "completed", outcome=outcome)


async def checkpoint(uow: UnitOfWork, lease: Lease, outcome: Outcome) -> None:
    """Save progress, and queue the run behind the others. This cancels one failed attempt."""
    await _end_attempt(uow, lease, "pending", snoozes=1, failures=-1, outcome=outcome)


async def retry(uow: UnitOfWork, lease: Lease, error_class: str, delay: timedelta) -> None:
    """Try again after the delay. The failure does not count toward giving up."""
    await _end_attempt(uow, lease, "pending", error_class, delay)


async def retry_counting_failure(
    uow: UnitOfWork, lease: Lease, error_class: str, delay: timedelta, outcome: Outcome
) -> None:
    await _end_attempt(uow, lease, "pending", error_class, delay, failures=1, outcome=outcome)


async def snooze(uow: UnitOfWork, lease: Lease, error_class: str | None, delay: timedelta) -> None:
    """Continue after the delay, without counting an attempt."""
    await _end_attempt(uow, lease, "pending", error_class, delay, snoozes=1)


async def give_up(
    uow: UnitOfWork, lease: Lease, state: FailedState, error_class: str, outcome: Outcome
) -> None:
    await _end_attempt(uow, lease, state, error_class, outcome=outcome)
    if lease.kind in FAILURE_EVENTS:
        event_type, id_name = FAILURE_EVENTS[lease.kind]
        failure = {"status": state, "error_class": error_class}
        uow.emit(WebhookEvent(event_type, {id_name: lease.run_id, **failure}))


async def _end_attempt(
    uow: UnitOfWork,
    lease: Lease,
    state: str,
    error_class: str | None = None,
    delay: timedelta | None = None,
    *,
    snoozes: int = 0,
    failures: int = 0,
    outcome: Outcome | None = None,
) -> Claim:
    if delay is None:  # it matters only if the run goes back to pending
        delay = debounce_delay(lease.kind, uow.clock())
    row = await uow.row(
        END_ATTEMPT,
        run_id=lease.run_id,
        attempt=lease.attempt,
        state=state,
        error_class=error_class,
        delay=delay,
        snoozes=snoozes,
        failures=failures,
        outcome=dumps(outcome or {}) if outcome or state == "completed" else None,
    )
    if row is None:
        raise LeaseLost
    if row.state != "pending":
        uow.signal(ended_topic(lease.run_id))
    if row.concurrency_key or (row.state == "pending" and not delay):
        uow.signal(JOBS_DUE)
    return _claim_of(uow.account_id, row)
