"""The experimental idle scheduler: a change queues its scope's dream in its own transaction."""

from datetime import timedelta

from memhouse_governance.journal.tables import ScopeChanged
from memhouse_jobs import queue
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger
from memhouse_store.unit_of_work import UnitOfWork


def dream_when_idle(idle: timedelta, uow: UnitOfWork, change: ScopeChanged) -> None:
    """Queue a dream run that falls due `idle` after this change. A later change makes it skip."""
    cursor = ChangeCursor(change.changed_at, change.knowledge_id)
    trigger = DreamTrigger("idle", generation=cursor)
    queue.enqueue_at_commit(uow, trigger.run(change.scope_id, cursor, change.since_begin + idle))
