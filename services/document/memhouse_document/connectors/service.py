"""The RPCs that create, list, change and delete connectors."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar
from uuid import UUID

from memhouse.document.v1 import connector_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_document.connectors.registry import SOURCE_OPENERS
from memhouse_jobs import queue, runs
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from memhouse_rpc.caller import Caller
from memhouse_rpc.stored_tags import StoredTags
from memhouse_rpc.wire_values import Page, enum_number, enum_word, format_time, not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.clock import Clock
from memhouse_store.ids import new_id
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies

DEFAULT_INTERVAL_SECONDS = 300
VALID_NAME = re.compile(r"[\w-]+")

RowT = TypeVar("RowT")


class ChangedConnector(NamedTuple):
    """The connector that a statement has just changed."""

    id: UUID
    scope_id: UUID
    paused: bool


class ConnectorStatus(NamedTuple):
    """A connector's settings, and the state of its sync."""

    id: UUID
    name: str
    kind: str
    location: str
    scope_path: str
    access_key_ref: str | None
    secret_key_ref: str | None
    region: str | None
    interval_seconds: int
    paused: bool
    synced_at: datetime | None
    file_count: int
    skipped_count: int
    syncing: bool
    error_class: str | None
    tags: list[str] | None
    metadata: Metadata | None


class SkippedFile(NamedTuple):
    """A listed file that was not submitted, and the reason."""

    path: str
    error_class: str


INSERT_CONNECTOR = Query(
    ChangedConnector,
    """
    INSERT INTO document.connectors (id, name, kind, location, scope_id, scope_path,
                                     access_key_ref, secret_key_ref, region, interval_seconds,
                                     tags, metadata)
    VALUES (:id, :name, :kind, :location, :scope_id, :scope_path,
            :access_key_ref, :secret_key_ref, :region, :interval_seconds, :tags, :metadata)
    ON CONFLICT DO NOTHING RETURNING id, scope_id, paused
    """,
)
_SELECT_STATUS = """
    SELECT c.*, f.*, EXISTS (SELECT FROM ledger.outbox WHERE run_id = c.id) AS syncing,
           coalesce((SELECT r.last_error_class FROM ledger.runs r WHERE r.id = c.id),
                    c.last_error_class) AS error_class
    FROM document.connectors c, LATERAL (
        SELECT count(*) AS file_count, count(error_class) AS skipped_count
        FROM document.connector_files WHERE connector_id = c.id) f
"""
SELECT_BY_NAME = Query(ConnectorStatus, f"{_SELECT_STATUS} WHERE name = :name")
SELECT_PAGE = Query(ConnectorStatus, f"{_SELECT_STATUS} WHERE id > :after ORDER BY id LIMIT :fetch")
SELECT_SKIPPED = Query(
    SkippedFile,
    """
    SELECT path, error_class FROM document.connector_files
    WHERE connector_id = :id AND error_class IS NOT NULL ORDER BY path LIMIT 100
    """,
)
UPDATE_CONNECTOR = Query(
    ChangedConnector,
    """
    UPDATE document.connectors
    SET paused = coalesce(:paused, paused), interval_seconds = coalesce(:seconds, interval_seconds),
        due_at = least(due_at, now() + interval '1 second' * :seconds ::integer)
    WHERE name = :name RETURNING id, scope_id, paused
    """,
)
RESTART_LISTING = Query(
    ChangedConnector,
    """
    UPDATE document.connectors SET listing = listing + 1, cursor = NULL, partial = false
    WHERE name = :name RETURNING id, scope_id, paused
    """,
)
DELETE_CONNECTOR = Query(
    ChangedConnector,
    "DELETE FROM document.connectors WHERE name = :name RETURNING id, scope_id, paused",
)


def _to_message(row: ConnectorStatus) -> pb.Connector:
    return pb.Connector(
        name=row.name,
        # An imported connector may have a kind that this release does not know.
        kind=enum_number(pb.SourceKind, row.kind)
        if row.kind in SOURCE_OPENERS
        else pb.SOURCE_KIND_UNSPECIFIED,
        location=row.location,
        scope_path=row.scope_path,
        access_key_ref=row.access_key_ref,
        secret_key_ref=row.secret_key_ref,
        region=row.region,
        interval_seconds=row.interval_seconds,
        paused=row.paused,
        file_count=row.file_count,
        skipped_count=row.skipped_count,
        syncing=row.syncing,
        synced_at=format_time(row.synced_at),
        last_error_class=row.error_class,
        tags=row.tags,
        metadata=metadata_to_proto(row.metadata),
    )


def _found(row: RowT | None) -> RowT:
    if row is None:
        raise not_found("connector")
    return row


def _validate(
    request: pb.CreateConnectorRequest, kind: str, allowlist: Allowlist, clock: Clock
) -> None:
    if not VALID_NAME.fullmatch(request.name):
        raise InvalidArgument("name may hold only letters, digits, dashes and underscores.", "name")
    if kind not in SOURCE_OPENERS:
        raise InvalidArgument(f"kind must be one of: {', '.join(SOURCE_OPENERS)}.", "kind")
    if bool(request.access_key_ref) != bool(request.secret_key_ref):
        raise InvalidArgument("access_key_ref and secret_key_ref go together.", "secret_key_ref")
    try:
        # Whatever the kind, a reference is stored, so it must not be the key itself.
        allowlist.secret(request.access_key_ref, "access_key_ref")
        allowlist.secret(request.secret_key_ref, "secret_key_ref")
        SOURCE_OPENERS[kind](request, allowlist, clock)
    except NotAllowed as refusal:
        raise refusal.for_caller() from None


def _audit(
    uow: UnitOfWork, caller: Caller, action: str, row: ChangedConnector, detail: Detail
) -> None:
    uow.audit(AuditEntry(caller.actor, f"connector.{action}", row.id, row.scope_id, detail))


async def _start_sync(uow: UnitOfWork, connector: ChangedConnector) -> None:
    await queue.enqueue(uow, [runs.sync(connector.id, connector.scope_id)])
    await queue.requeue(uow, [connector.id])  # if its last run had failed


async def _commit_and_describe(uow: UnitOfWork, name: str) -> pb.Connector:
    connector = _to_message(await uow.one(SELECT_BY_NAME, name=name))
    await uow.commit()
    return connector


@dataclass(frozen=True)
class ConnectorService:
    """The gRPC handlers. connector.proto describes each RPC."""

    deps: Dependencies
    allowlist: Allowlist

    async def CreateConnector(
        self, request: pb.CreateConnectorRequest, caller: Caller
    ) -> pb.CreateConnectorResponse:
        kind, path = enum_word(pb.SourceKind, request.kind), scopes.parse(request.scope_path)
        _validate(request, kind, self.allowlist, self.deps.store.clock)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            created = await uow.row(
                INSERT_CONNECTOR,
                id=new_id(),
                name=request.name,
                kind=kind,
                location=request.location,
                scope_id=scopes.id_of(caller.account_id, path),
                scope_path=path,
                interval_seconds=request.interval_seconds or DEFAULT_INTERVAL_SECONDS,
                access_key_ref=request.access_key_ref or None,
                secret_key_ref=request.secret_key_ref or None,
                region=request.region or None,
                **StoredTags.of(request)._asdict(),
            )
            if created is None:
                raise Conflict("A connector with this name already exists.", "name")
            await _start_sync(uow, created)
            _audit(uow, caller, "created", created, {"kind": kind})
            return pb.CreateConnectorResponse(
                connector=await _commit_and_describe(uow, request.name)
            )

    async def ListConnectors(
        self, request: pb.ListConnectorsRequest, caller: Caller
    ) -> pb.ListConnectorsResponse:
        page = Page(request.page_size, request.page_token)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(SELECT_PAGE, after=page.after, fetch=page.fetch)
        return pb.ListConnectorsResponse(
            connectors=map(_to_message, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def GetConnector(
        self, request: pb.GetConnectorRequest, caller: Caller
    ) -> pb.GetConnectorResponse:
        store = self.deps.store

        async def read() -> ConnectorStatus:
            async with store.unit_of_work(caller.account_id) as uow:
                return _found(await uow.row(SELECT_BY_NAME, name=request.name))

        found = await long_poll(
            self.deps.broker, (await read()).id, request.wait, read, lambda row: not row.syncing
        )
        async with store.unit_of_work(caller.account_id) as uow:
            skipped = [
                pb.SkippedFile(**row._asdict())
                for row in await uow.rows(SELECT_SKIPPED, id=found.id)
            ]
        return pb.GetConnectorResponse(connector=_to_message(found), skipped_files=skipped)

    async def UpdateConnector(
        self, request: pb.UpdateConnectorRequest, caller: Caller
    ) -> pb.UpdateConnectorResponse:
        change = {
            "paused": request.paused if request.HasField("paused") else None,
            "seconds": request.interval_seconds or None,
        }
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            found = _found(await uow.row(UPDATE_CONNECTOR, name=request.name, **change))
            _audit(uow, caller, "updated", found, change)
            return pb.UpdateConnectorResponse(
                connector=await _commit_and_describe(uow, request.name)
            )

    async def SyncConnector(
        self, request: pb.SyncConnectorRequest, caller: Caller
    ) -> pb.SyncConnectorResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            found = _found(await uow.row(RESTART_LISTING, name=request.name))
            if found.paused:
                raise Conflict("The connector is paused. Resume it first.")
            await _start_sync(uow, found)
            _audit(uow, caller, "sync_requested", found, {})
            return pb.SyncConnectorResponse(connector=await _commit_and_describe(uow, request.name))

    async def DeleteConnector(
        self, request: pb.DeleteConnectorRequest, caller: Caller
    ) -> pb.DeleteConnectorResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            _audit(
                uow,
                caller,
                "deleted",
                _found(await uow.row(DELETE_CONNECTOR, name=request.name)),
                {},
            )
            await uow.commit()
        return pb.DeleteConnectorResponse()
