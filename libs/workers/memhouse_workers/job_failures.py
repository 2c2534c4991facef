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
    """The cause should pass by itself, so the run is tried again for as long as it takes."""

    error_class: str
    not_before: float = 0


@dataclass
class LimitedRetry(Exception):
    """The cause may never pass, so the run is tried again only a few times."""

    error_class: str
    ends_as: FailedState
    outcome: Outcome = field(default_factory=dict)


@dataclass
class Snooze(Exception):
    """The run is not to go on yet. This spends no attempt."""

    seconds: float
    error_class: str | None = None
    whole_lane: bool = False  # the Account's other jobs would only meet the same cause


@dataclass
class GiveUp(Exception):
    """Trying again cannot help until somebody has mended the cause, if anybody can."""

    error_class: str
    ends_as: FailedState = "repairable"


JobFailure = Retry | LimitedRetry | Snooze | GiveUp


def backoff(attempt_count: int) -> timedelta:
    ceiling = min(2 ** min(attempt_count - 1, 16), MAX_BACKOFF_SECONDS)
    return timedelta(seconds=random.uniform(ceiling / 2, ceiling))


def is_last_try(claim: Claim) -> bool:
    """Whether one more strike gives the run up."""
    return claim.failures + 1 >= MAX_FAILURES


async def record(uow: UnitOfWork, claim: Claim, setback: JobFailure) -> None:
    lease, delay = claim.lease, backoff(claim.attempt_count)
    match setback:
        case Retry(error_class, not_before):
            delay = max(delay, timedelta(seconds=not_before))
            await leases.retry(uow, lease, error_class, delay)
            if not_before:  # the provider's Retry-After is for every call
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
