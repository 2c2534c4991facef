"""Reads the changes to a scope's knowledge that dream-time has not yet processed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse_extraction.dream.skip_policy import ScopeActivity
from memhouse_jobs.dream_runs import ChangeCursor, latest_change
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class WatermarkRow(NamedTuple):
    """A scope's watermark, its latest change, and the Account's use of its token budget."""

    changed_at: datetime
    knowledge_id: UUID
    is_partial: bool
    passed_at: datetime | None
    now: datetime
    latest_at: datetime | None
    latest_id: UUID | None
    budget_spent: float


class Change(NamedTuple):
    """A statement that changed after the watermark."""

    changed_at: datetime
    id: UUID
    examined: bool  # whether a model has seen it in an earlier pass


SELECT_WATERMARK = Query(
    WatermarkRow,
    f"""
    SELECT w.*, clock_timestamp() AS now, latest.changed_at AS latest_at,
           latest.knowledge_id AS latest_id,
           (SELECT coalesce(tokens_today::float8 / nullif(daily_tokens, 0),
                            (daily_tokens = 0)::int, 0)
            FROM admin.published_budget) AS budget_spent
    FROM governance.published_watermarks w LEFT JOIN ({latest_change(":id")}) latest ON true
    WHERE scope_id = :id
""",
)
SELECT_CHANGES = Query(
    Change,
    """
    SELECT changed_at, id, examined FROM governance.published_changes
    WHERE scope_id = :id AND (changed_at, id) > (:changed_at, :knowledge_id)
    ORDER BY changed_at, id LIMIT :limit
""",
)


@dataclass(frozen=True, slots=True)
class Backlog:
    """A scope's watermark, and the changes after it."""

    watermark: ChangeCursor
    changes: list[Change]  # the oldest, in order, up to the limit
    activity: ScopeActivity


async def read_backlog(
    uow: UnitOfWork, scope_id: UUID, limit: int, *, spends_tokens: bool
) -> Backlog | None:
    """Lock the scope first, so that no writer can later commit a change older than those read."""
    await uow.lock(scope_id)
    if (scope := await uow.row(SELECT_WATERMARK, id=scope_id)) is None:
        return None  # the scope has been erased
    watermark = ChangeCursor(scope.changed_at, scope.knowledge_id)
    changes = await uow.rows(SELECT_CHANGES, id=scope_id, **watermark._asdict(), limit=limit)
    latest_at, latest_id = scope.latest_at, scope.latest_id
    activity = ScopeActivity(
        changes=len(changes),
        latest=ChangeCursor(latest_at, latest_id) if latest_at and latest_id else None,
        since_first_change=scope.now - changes[0].changed_at if changes else timedelta(),
        since_last_change=scope.now - (latest_at or scope.now),
        since_last_pass=scope.now - scope.passed_at if scope.passed_at else None,
        is_partial=scope.is_partial,
        budget_spent=scope.budget_spent if spends_tokens else 0,
    )
    return Backlog(watermark, changes, activity)
