"""The experimental idle scheduler: a change queues its scope's dream in its own transaction."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memhouse_jobs import queue
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(frozen=True, slots=True)
class Activity:
    """The last of the changes that one write made in a scope."""

    scope_id: UUID
    cursor: ChangeCursor
    since_begin: timedelta  # a run's delay counts from the start of its transaction


def dream_when_idle(idle: timedelta, uow: UnitOfWork, activity: Activity) -> None:
    trigger = DreamTrigger("idle", generation=activity.cursor)
    run = trigger.run(activity.scope_id, activity.cursor, activity.since_begin + idle)
    queue.enqueue_at_commit(uow, run)
