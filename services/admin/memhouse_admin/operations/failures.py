"""Lists the failed runs and model calls, each with its remedy."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import models_pb2
from memhouse.admin.v1 import operations_pb2 as pb
from memhouse_admin.operations.remedies import run_remedy
from memhouse_models.endpoints import ModelRole
from memhouse_models.remedies import remedy_for
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_number, format_id, format_time
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class _RunRow(NamedTuple):
    id: UUID
    kind: str
    lane: str
    state: str
    attempt_count: int
    error_class: str
    finished_at: datetime
    failed_role: str | None


class _SourceRow(NamedTuple):
    id: UUID  # the run's, which is also its message's, its version's or its connector's
    scope_id: UUID
    document_id: UUID | None
    document_key: str | None
    speaker_key: str | None
    occurred_at: datetime | None
    utc_offset: int | None
    session_key: str | None
    is_group: bool | None
    connector_name: str | None


class _CallRow(NamedTuple):
    role: str
    model: str
    error_class: str
    at: datetime


SELECT_RUNS = Query(
    _RunRow,
    """
    SELECT id, kind, lane, state, attempt - snoozes AS attempt_count, finished_at,
           coalesce(last_error_class, '') AS error_class,
           (SELECT role FROM ledger.failed_calls
            WHERE at BETWEEN r.finished_at - interval '1 minute' AND r.finished_at
              AND run_id = r.id AND error_class = r.last_error_class
            ORDER BY at DESC LIMIT 1) AS failed_role
    FROM ledger.runs r WHERE given_up AND id > :after
    ORDER BY id LIMIT :fetch
    """,
)
# The names of a private document and of a session are their owners' words, which no admin may read.
SELECT_SOURCES = Query(
    _SourceRow,
    """
    SELECT r.id, r.scope_id, v.document_id, m.speaker_key, m.occurred_at, m.utc_offset, own.*,
           (SELECT key FROM ingest.documents_for(:reader, :scopes)
            WHERE id = v.document_id) AS document_key,
           (SELECT name FROM document.connector_names WHERE id = r.id) AS connector_name
    FROM ledger.runs r
    LEFT JOIN LATERAL (SELECT * FROM ingest.version_origins WHERE id = r.id LIMIT 1) v ON true
    LEFT JOIN LATERAL (SELECT * FROM ingest.message_origins WHERE id = r.id LIMIT 1) m ON true
    LEFT JOIN LATERAL (SELECT m.session_key, m.is_group FROM ingest.published_participants
                       WHERE session_id = m.session_id AND peer_id = :reader LIMIT 1) own ON true
    WHERE r.id = ANY (:ids) AND r.scope_id = ANY (:scopes)
    """,
)
SELECT_FAILED_CALLS = Query(
    _CallRow,
    """
    SELECT latest.* FROM unnest(:roles ::text[]) AS wanted (role), LATERAL (
        SELECT role, model, error_class, last_at AS at FROM ledger.daily_usage
        WHERE role = wanted.role ORDER BY day DESC, last_at DESC, error_class LIMIT 1) latest
    WHERE error_class IS NOT NULL
    """,
)


async def list_failed_runs(
    uow: UnitOfWork, request: pb.ListFailedRunsRequest, caller: Caller
) -> pb.ListFailedRunsResponse:
    page = Page(request.page_size, request.page_token)
    rows = await uow.rows(SELECT_RUNS, after=page.after, fetch=page.fetch)
    ids = [row.id for row in rows]
    sources = await _sources(uow, ids, caller) if ids and request.include_sources else {}
    runs = [
        pb.FailedRun(
            id=str(row.id),
            kind=row.kind,
            lane=row.lane,
            status=row.state,
            attempt_count=row.attempt_count,
            last_error_class=row.error_class,
            finished_at=row.finished_at.isoformat(),
            remedy=run_remedy(row.kind, row.lane, row.error_class, row.failed_role),
            source=sources.get(row.id),
        )
        for row in rows[: page.size]
    ]
    return pb.ListFailedRunsResponse(runs=runs, next_page_token=page.next_token(rows))


async def _sources(uow: UnitOfWork, ids: list[UUID], caller: Caller) -> dict[UUID, pb.RunSource]:
    access = await read_access_at(uow, caller, scopes.ROOT, descendants=True)
    rows = await uow.rows(SELECT_SOURCES, ids=ids, reader=access.reader_id, scopes=access.scope_ids)
    return {
        row.id: pb.RunSource(
            scope_path=access.path_of(row.scope_id),
            document_id=format_id(row.document_id),
            document_key=row.document_key,
            peer_key=row.speaker_key,
            occurred_at=format_time(row.occurred_at, row.utc_offset or 0),
            session_id=row.session_key,
            group=row.is_group,
            connector_name=row.connector_name,
        )
        for row in rows
    }


async def list_failed_calls(uow: UnitOfWork) -> list[pb.FailedCall]:
    """The latest call of each model role, if it failed."""
    return [
        pb.FailedCall(
            role=enum_number(models_pb2.ModelRole, row.role),
            model=row.model,
            error_class=row.error_class,
            remedy=remedy_for(ModelRole(row.role), row.error_class),
            called_at=row.at.isoformat(),
        )
        for row in await uow.rows(SELECT_FAILED_CALLS, roles=list(ModelRole))
    ]
