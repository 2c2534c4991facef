"""The ways an attempt can end other than by completing, and what each does to its run."""

import random
from dataclasses import dataclass, field
from datetime import timedelta

from memhouse_jobs import leases, queue
from memhouse_jobs.leases import Claim, FailedState, Outcome
from memhouse_store.unit_of_work import UnitOfWork

MAX_BACKOFF_SECONDS = 30
MAX_FAILURES = 3


@dataclass
class Retry(Exception):
    """A transient failure. The run is retried with backoff, without limit."""

    error_class: str
    not_before: float = 0  # the least delay, in seconds


@dataclass
class LimitedRetry(Exception):
    """A failure that may be permanent. After `MAX_FAILURES`, the run's state is `ends_as`."""

    error_class: str
    ends_as: FailedState
    outcome: Outcome = field(default_factory=dict)


@dataclass
class Snooze(Exception):
    """Postpones the run, without counting an attempt."""

    seconds: float
    error_class: str | None = None
    whole_lane: bool = False  # also pause the Account's other jobs in the lane


@dataclass
class GiveUp(Exception):
    """A failure that retrying cannot cure. An admin can requeue a "repairable" run after a fix."""

    error_class: str
    ends_as: FailedState = "repairable"


JobFailure = Retry | LimitedRetry | Snooze | GiveUp


def backoff(attempt_count: int) -> timedelta:
    """Exponential backoff with jitter."""
    ceiling = min(2 ** min(attempt_count - 1, 16), MAX_BACKOFF_SECONDS)
    return timedelta(seconds=random.uniform(ceiling / 2, ceiling))


def is_last_try(claim: Claim) -> bool:
    """Whether one more `LimitedRetry` gives the run up."""
    return claim.failures + 1 >= MAX_FAILURES


async def record(uow: UnitOfWork, claim: Claim, failure: JobFailure) -> None:
    """End the attempt, and reschedule the run or give it up."""
    lease, delay = claim.lease, backoff(claim.attempt_count)
    match failure:
        case Retry(error_class, not_before):
            delay = max(delay, timedelta(seconds=not_before))
            await leases.retry(uow, lease, error_class, delay)
            if not_before:  # a provider's Retry-After applies to the lane's other jobs too
                await queue.pause(uow, claim.lane, timedelta(seconds=not_before))
        case LimitedRetry(error_class, _, outcome) if not is_last_try(claim):
            await leases.retry_counting_failure(uow, lease, error_class, delay, outcome)
        case LimitedRetry(error_class, state, outcome):
            await leases.give_up(uow, lease, state, error_class, outcome)
        case Snooze(seconds, reason, whole_lane):
            await leases.snooze(uow, lease, reason, timedelta(seconds=seconds))
            if whole_lane:
                await queue.pause(uow, claim.lane, timedelta(seconds=seconds))
        case GiveUp(error_class, state):
            await leases.give_up(uow, lease, state, error_class, {})
