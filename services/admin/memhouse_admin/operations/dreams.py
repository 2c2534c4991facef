"""Queues dream-time runs, and reports what they did."""

from uuid import UUID

from sqlalchemy import text

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse_jobs import queue
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger, latest_change
from memhouse_jobs.runs import Run
from memhouse_rpc.wire_values import Page, format_time, not_found
from memhouse_store import scopes
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

CHANGED_SCOPES = text(f"""
    SELECT w.scope_id, latest.*
    FROM governance.published_watermarks w, LATERAL ({latest_change("w.scope_id")}) latest
    WHERE (latest.changed_at, latest.knowledge_id) > (w.changed_at, w.knowledge_id)
      AND (path = :path OR starts_with(path, :prefix))
    ORDER BY path
""")
_DREAMS = """
    SELECT *, (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id)
    FROM ledger.runs WHERE kind = 'dream'"""
ONE = text(f"{_DREAMS} AND id = :id")
PAGE = text(f"{_DREAMS} AND id > :after ORDER BY id LIMIT :fetch")


async def queue_dreams(
    uow: UnitOfWork, trigger: DreamTrigger, path: str = scopes.ROOT
) -> list[Run]:
    """One for each scope, there or below, that has changes past its watermark."""
    rows = await uow.rows(CHANGED_SCOPES, path=path, prefix=scopes.descendant_prefix(path))
    wanted = [
        trigger.run(row.scope_id, ChangeCursor(row.changed_at, row.knowledge_id)) for row in rows
    ]
    await queue.enqueue(uow, wanted)
    return wanted


async def read_dream(uow: UnitOfWork, run_id: UUID) -> pb.DreamRun:
    if (row := await uow.row(ONE, id=run_id)) is None:
        raise not_found("dream")
    return _dream(row)


async def list_dreams(uow: UnitOfWork, page: Page) -> pb.ListDreamsResponse:
    rows = await uow.rows(PAGE, after=page.after, fetch=page.fetch)
    return pb.ListDreamsResponse(
        runs=map(_dream, rows[: page.size]), next_page_token=page.next_token(rows)
    )


def _dream(row: Row) -> pb.DreamRun:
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
