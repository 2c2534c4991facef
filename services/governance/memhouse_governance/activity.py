"""The experimental idle scheduler: a change queues its scope's dream in its own transaction."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memhouse_store import runs
from memhouse_store.dreams import Cursor, Trigger
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(frozen=True, slots=True)
class Activity:
    """The last of the changes that one write made in a scope."""

    scope_id: UUID
    cursor: Cursor
    since_begin: timedelta  # a run's delay counts from the start of its transaction


def dream_when_idle(idle: timedelta, uow: UnitOfWork, activity: Activity) -> None:
    trigger = Trigger("idle", generation=activity.cursor)
    run = trigger.run(activity.scope_id, activity.cursor, activity.since_begin + idle)
    runs.enqueue_at_commit(uow, run)
