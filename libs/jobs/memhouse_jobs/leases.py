"""A worker's hold on a run: claiming it, renewing it, and ending an attempt if it is still ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from json import dumps
from typing import Any, Literal, NamedTuple
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import LeaseLost
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.queue import JOBS_DUE, delay_of
from memhouse_jobs.runs import MaintenancePlan
from memhouse_store.legacy import Row
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import metrics

Outcome = Mapping[str, str | int]
FailedState = Literal["repairable", "terminal"]


@dataclass(frozen=True, slots=True)
class Lease:
    account_id: UUID
    run_id: UUID
    attempt: int
    kind: JobKind


@dataclass(frozen=True, slots=True)
class Claim:
    lease: Lease
    lane: Lane
    scope_id: UUID | None
    plan: MaintenancePlan | None
    attempt_count: int  # this one included, and snoozes not
    failures: int


def ended_topic(run_id: UUID) -> str:
    """The signal that a run has completed or been given up."""
    return f"ended.{run_id}"


_CLAIM_COLUMNS = (
    "id, attempt, kind, lane, scope_id, plan, attempt - snoozes AS attempt_count, failures"
)

CLAIM = text(f"""
    WITH locked AS MATERIALIZED (
        SELECT id FROM ledger.runs WHERE id = ANY (:ids) ORDER BY id FOR UPDATE
    ), leased AS (
        UPDATE ledger.outbox SET state = 'leased', due_at = now() + :duration
        WHERE run_id = ANY (ARRAY(SELECT id FROM locked)) AND lane = :lane
          AND (state = 'released' OR (:unreleased AND state = 'waiting'))
        RETURNING run_id
    )
    UPDATE ledger.runs SET state = 'running', attempt = attempt + 1, again = false
    WHERE id = ANY (ARRAY(SELECT run_id FROM leased))
    -- The subquery still sees the job as it was before this statement.
    RETURNING {_CLAIM_COLUMNS}, priority,
        (SELECT extract(epoch FROM now() - due_at)::float FROM ledger.outbox WHERE run_id = id)
        AS waited
""")

_STILL_OURS = "id = :run_id AND attempt = :attempt AND state = 'running'"

RENEW = text(f"""
    UPDATE ledger.outbox SET due_at = now() + :duration
    WHERE run_id = (SELECT id FROM ledger.runs WHERE {_STILL_OURS} FOR SHARE) AND state = 'leased'
    RETURNING run_id
""")

IS_HELD = text(f"""
    SELECT run_id FROM ledger.outbox
    WHERE run_id = (SELECT id FROM ledger.runs WHERE {_STILL_OURS})
      AND state = 'leased' AND due_at > now()
""")

HOLD = text(f"SELECT true FROM ledger.runs WHERE {_STILL_OURS} FOR SHARE")


class LockedRun(NamedTuple):
    """What a scope's run was queued with, and the outcome of its attempts so far."""

    scope_id: UUID
    arguments: dict[str, Any]
    outcome: dict[str, Any]


RECORD = Query(
    LockedRun,
    f"SELECT scope_id, arguments, outcome FROM ledger.runs WHERE {_STILL_OURS} FOR UPDATE",
)

# An attempt that has no outcome leaves that of the last.
END_ATTEMPT = text(f"""
    WITH run AS (
        UPDATE ledger.runs
        SET state = CASE WHEN again THEN 'pending' ELSE :state END,
            finished_at = CASE WHEN NOT again AND :state <> 'pending' THEN now() END,
            snoozes = snoozes + :snoozes, failures = greatest(failures + :failures, 0),
            outcome = coalesce(:outcome ::jsonb, outcome),
            last_error_class = CASE WHEN :state <> 'completed'
                                    THEN coalesce(:error_class, last_error_class) END
        WHERE {_STILL_OURS}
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
""")

MOVE_TO_LANE = Statement("""
    WITH job AS (UPDATE ledger.outbox SET lane = :lane, first_due_at = now() WHERE run_id = :run_id)
    UPDATE ledger.runs SET lane = :lane, failures = 0, last_error_class = NULL WHERE id = :run_id
""")

COMPLETE_EACH = text(f"""
    WITH locked AS MATERIALIZED (
        SELECT id, attempt FROM ledger.runs
        WHERE id = ANY (:ids) AND state = 'running' ORDER BY id FOR UPDATE
    ), finished AS (
        DELETE FROM ledger.outbox WHERE state = 'leased' AND due_at > now() AND run_id = ANY (ARRAY(
            SELECT id FROM locked
            NATURAL JOIN unnest(:ids ::uuid[], :attempts ::integer[]) AS ours (id, attempt)))
        RETURNING run_id
    )
    UPDATE ledger.runs
    SET state = 'completed', finished_at = now(), outcome = '{{}}', last_error_class = NULL
    WHERE id = ANY (ARRAY(TABLE finished))
    RETURNING {_CLAIM_COLUMNS}
""")


def _claim_of(account_id: UUID, row: Row) -> Claim:
    lease = Lease(account_id, row.id, row.attempt, JobKind(row.kind))
    plan = row.plan and MaintenancePlan(row.plan)
    return Claim(lease, Lane(row.lane), row.scope_id, plan, row.attempt_count, row.failures)


async def claim(
    uow: UnitOfWork,
    lane: Lane,
    run_ids: Sequence[UUID],
    duration: timedelta,
    *,
    unreleased: bool = False,
) -> list[Claim]:
    """Lease those runs whose jobs are released, or with `unreleased` those that nobody holds.

    A run that has moved to another lane is left alone: a stream may deliver a job twice.
    """
    rows = await uow.rows(CLAIM, lane=lane, ids=run_ids, duration=duration, unreleased=unreleased)
    for row in rows:
        metrics.JOB_WAIT_SECONDS.labels(row.lane, row.priority).observe(max(row.waited, 0))
    uow.signal(JOBS_DUE)  # their places in the stream are free
    return sorted((_claim_of(uow.account_id, row) for row in rows), key=lambda c: c.lease.run_id)


async def renew(uow: UnitOfWork, lease: Lease, duration: timedelta) -> None:
    if not await uow.row(RENEW, run_id=lease.run_id, attempt=lease.attempt, duration=duration):
        raise LeaseLost


async def require_held(uow: UnitOfWork, lease: Lease) -> None:
    if not await uow.row(IS_HELD, run_id=lease.run_id, attempt=lease.attempt):
        raise LeaseLost


async def fence(uow: UnitOfWork, lease: Lease) -> None:
    """Fence a write that is only a step of its run. The attempt cannot end before it commits."""
    if not await uow.row(HOLD, run_id=lease.run_id, attempt=lease.attempt):
        raise LeaseLost


async def locked_run(uow: UnitOfWork, lease: Lease) -> LockedRun:
    """The run's scope and arguments, and the outcome of its attempts so far. It is a fence too."""
    if (row := await uow.row(RECORD, run_id=lease.run_id, attempt=lease.attempt)) is None:
        raise LeaseLost
    return row


async def complete(uow: UnitOfWork, lease: Lease, outcome: Outcome) -> Claim:
    """Call this first in the transaction that holds the run's effects: it is their fence."""
    return await _end_attempt(uow, lease, "completed", outcome=outcome)


async def complete_each(uow: UnitOfWork, leases: Sequence[Lease]) -> list[Claim]:
    """As `complete`, for runs that no work can join. It fails unless every lease is still held."""
    ids = [lease.run_id for lease in leases]
    rows = await uow.rows(COMPLETE_EACH, ids=ids, attempts=[lease.attempt for lease in leases])
    if len(rows) < len(leases):
        raise LeaseLost
    for run_id in ids:
        uow.signal(ended_topic(run_id))
    claims = {row.id: _claim_of(uow.account_id, row) for row in rows}
    return [claims[run_id] for run_id in ids]


async def checkpoint(uow: UnitOfWork, lease: Lease, outcome: Outcome) -> None:
    """Commit one step, and queue the next behind other runs. Progress forgives a strike."""
    await _end_attempt(uow, lease, "pending", snoozes=1, failures=-1, outcome=outcome)


async def hand_over(uow: UnitOfWork, lease: Lease, lane: Lane) -> None:
    """End the attempt, and queue the run on another lane, with its failed attempts forgotten."""
    await _end_attempt(uow, lease, "pending", snoozes=1)
    await uow.execute(MOVE_TO_LANE, run_id=lease.run_id, lane=lane)


async def retry(uow: UnitOfWork, lease: Lease, error_class: str, delay: timedelta) -> None:
    await _end_attempt(uow, lease, "pending", error_class, delay)


async def retry_counting_failure(
    uow: UnitOfWork, lease: Lease, error_class: str, delay: timedelta, outcome: Outcome
) -> None:
    await _end_attempt(uow, lease, "pending", error_class, delay, failures=1, outcome=outcome)


async def snooze(uow: UnitOfWork, lease: Lease, error_class: str | None, delay: timedelta) -> None:
    await _end_attempt(uow, lease, "pending", error_class, delay, snoozes=1)


async def give_up(
    uow: UnitOfWork, lease: Lease, state: FailedState, error_class: str, outcome: Outcome
) -> None:
    await _end_attempt(uow, lease, state, error_class, outcome=outcome)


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
    if delay is None:  # the run goes on only if work has joined it
        delay = delay_of(lease.kind, uow.clock())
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
