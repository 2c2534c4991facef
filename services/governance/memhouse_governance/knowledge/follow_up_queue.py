"""Queues the Account's follow-up job, which does the slower work that a decision leaves behind."""

from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_store.unit_of_work import UnitOfWork


def queue_follow_up(uow: UnitOfWork) -> None:
    queue.enqueue_at_commit(uow, runs.singleton(uow.account_id, JobKind.FOLLOW_UP))
