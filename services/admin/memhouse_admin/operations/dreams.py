"""Queues dream-time runs, and reports what they did."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse_jobs import queue
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger, latest_change
from memhouse_jobs.runs import Run
from memhouse_rpc.wire_values import Page, format_time, not_found
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class ChangedScope(NamedTuple):
    """A scope, and the cursor of its latest change to knowledge."""

    scope_id: UUID
    changed_at: datetime
    knowledge_id: UUID


class DreamRunRow(NamedTuple):
    """A dream-time run, with the path of its scope."""

    id: UUID
    scope_id: UUID
    path: str | None  # None if the scope has no row, as after an erasure
    arguments: dict[str, Any]
    state: str
    outcome: dict[str, Any]
    last_error_class: str | None
    created_at: datetime
    finished_at: datetime | None


SELECT_CHANGED_SCOPES = Query(
    ChangedScope,
    f"""
    SELECT w.scope_id, latest.*
    FROM governance.published_watermarks w, LATERAL ({latest_change("w.scope_id")}) latest
    WHERE (latest.changed_at, latest.knowledge_id) > (w.changed_at, w.knowledge_id)
      AND (path = :path OR starts_with(path, :prefix))
    ORDER BY path
    """,
)
_DREAM_RUNS = """
    SELECT *, (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id)
    FROM ledger.runs WHERE kind = 'dream'"""
SELECT_DREAM_RUN = Query(DreamRunRow, f"{_DREAM_RUNS} AND id = :id")
SELECT_DREAM_RUN_PAGE = Query(
    DreamRunRow, f"{_DREAM_RUNS} AND id > :after ORDER BY id LIMIT :fetch"
)


async def queue_dreams(
    uow: UnitOfWork, trigger: DreamTrigger, path: str = scopes.ROOT
) -> list[Run]:
    """Queue a run for each scope at or below `path` that has changed since its watermark."""
    rows = await uow.rows(SELECT_CHANGED_SCOPES, path=path, prefix=scopes.descendant_prefix(path))
    new_runs = [
        trigger.run(row.scope_id, ChangeCursor(row.changed_at, row.knowledge_id)) for row in rows
    ]
    await queue.enqueue(uow, new_runs)
    return new_runs


async def read_dream(uow: UnitOfWork, run_id: UUID) -> pb.DreamRun:
    if (row := await uow.row(SELECT_DREAM_RUN, id=run_id)) is None:
        raise not_found("dream")
    return _dream_message(row)


async def list_dreams(uow: UnitOfWork, page: Page) -> pb.ListDreamsResponse:
    rows = await uow.rows(SELECT_DREAM_RUN_PAGE, after=page.after, fetch=page.fetch)
    return pb.ListDreamsResponse(
        runs=map(_dream_message, rows[: page.size]), next_page_token=page.next_token(rows)
    )


def _dream_message(row: DreamRunRow) -> pb.DreamRun:
    counts = dict(row.outcome)
    return pb.DreamRun(
        id=str(row.id),
        scope_id=str(row.scope_id),
        scope_path=row.path,
        trigger=DreamTrigger.of(row.arguments).name,
        status="pending" if row.state == "running" else row.state,
        decision=counts.pop("decision", None),
        reason=counts.pop("reason", None),
        counts=pb.DreamCounts(**counts),
        last_error_class=row.last_error_class,
        created_at=row.created_at.isoformat(),
        finished_at=format_time(row.finished_at),
    )
