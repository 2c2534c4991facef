"""Reads a scope's changes past its watermark."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse_extraction.dream.skip_policy import ScopeActivity
from memhouse_jobs.dream_runs import ChangeCursor, latest_change
from memhouse_store.legacy import Rows
from memhouse_store.unit_of_work import UnitOfWork

WATERMARK = text(f"""
    SELECT w.*, clock_timestamp() AS now, latest.changed_at AS latest_at,
           latest.knowledge_id AS latest_id,
           (SELECT coalesce(tokens_today::float8 / nullif(daily_tokens, 0),
                            (daily_tokens = 0)::int, 0)
            FROM admin.published_budget) AS budget_spent
    FROM governance.published_watermarks w LEFT JOIN ({latest_change(":id")}) latest ON true
    WHERE scope_id = :id
""")
CHANGES = text("""
    SELECT changed_at, id, examined FROM governance.published_changes
    WHERE scope_id = :id AND (changed_at, id) > (:changed_at, :knowledge_id)
    ORDER BY changed_at, id LIMIT :most
""")


@dataclass(frozen=True, slots=True)
class Backlog:
    watermark: ChangeCursor
    changes: Rows  # the first few, in order
    unrest: ScopeActivity


async def read_backlog(
    uow: UnitOfWork, scope_id: UUID, most: int, *, costs: bool
) -> Backlog | None:
    """It waits for the scope's writers, so none of them can commit a change behind these."""
    await uow.lock(scope_id)
    if (scope := await uow.row(WATERMARK, id=scope_id)) is None:
        return None  # it has been erased
    watermark = ChangeCursor(scope.changed_at, scope.knowledge_id)
    changes = await uow.rows(CHANGES, id=scope_id, **watermark._asdict(), most=most)
    unrest = ScopeActivity(
        changes=len(changes),
        latest=ChangeCursor(scope.latest_at, scope.latest_id) if scope.latest_id else None,
        since_first_change=scope.now - changes[0].changed_at if changes else timedelta(),
        since_last_change=scope.now - (scope.latest_at or scope.now),
        since_last_pass=scope.passed_at and scope.now - scope.passed_at,
        is_partial=scope.is_partial,
        budget_spent=scope.budget_spent if costs else 0,
    )
    return Backlog(watermark, changes, unrest)
