"""The RPCs that manage connectors."""

import re
from dataclasses import dataclass

from sqlalchemy import text

from memhouse.document.v1 import connector_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse_document.connectors.registry import open_source
from memhouse_jobs import queue, runs
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import Page, enum_number, enum_word, format_time, not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies

DEFAULT_INTERVAL_SECONDS = 300
NAME = re.compile(r"[\w-]+")
OPTIONAL = ("access_key_ref", "secret_key_ref", "region")
AS_STORED = (
    "name",
    "location",
    "scope_path",
    "interval_seconds",
    "paused",
    "file_count",
    "skipped_count",
)

ADD = text("""
    INSERT INTO document.connectors (id, name, kind, location, scope_id, scope_path,
                                     access_key_ref, secret_key_ref, region, interval_seconds)
    VALUES (:id, :name, :kind, :location, :scope_id, :scope_path,
            :access_key_ref, :secret_key_ref, :region, :interval_seconds)
    ON CONFLICT DO NOTHING RETURNING id, scope_id, paused
""")
_DESCRIBED = """
    SELECT c.*, f.*, EXISTS (SELECT FROM ledger.outbox WHERE run_id = c.id) AS syncing,
           coalesce((SELECT r.last_error_class FROM ledger.runs r WHERE r.id = c.id),
                    c.last_error_class) AS error_class
    FROM document.connectors c, LATERAL (
        SELECT count(*) AS file_count, count(error_class) AS skipped_count
        FROM document.connector_files WHERE connector_id = c.id) f
"""
BY_NAME = text(f"{_DESCRIBED} WHERE name = :name")
PAGE = text(f"{_DESCRIBED} WHERE id > :after ORDER BY id LIMIT :fetch")
SKIPPED = text("""
    SELECT path, error_class FROM document.connector_files
    WHERE connector_id = :id AND error_class IS NOT NULL ORDER BY path LIMIT 100
""")
UPDATE = text("""
    UPDATE document.connectors
    SET paused = coalesce(:paused, paused), interval_seconds = coalesce(:seconds, interval_seconds),
        due_at = least(due_at, now() + interval '1 second' * :seconds ::integer)
    WHERE name = :name RETURNING id, scope_id, paused
""")
RESTART = text("""
    UPDATE document.connectors SET listing = listing + 1, cursor = NULL, partial = false
    WHERE name = :name RETURNING id, scope_id, paused
""")
DELETE = text("DELETE FROM document.connectors WHERE name = :name RETURNING id, scope_id")


def _connector(row: Row) -> pb.Connector:
    return pb.Connector(
        **{name: getattr(row, name) for name in (*AS_STORED, *OPTIONAL)},
        kind=enum_number(pb.SourceKind, row.kind),
        syncing=row.syncing,
        synced_at=format_time(row.synced_at),
        last_error_class=row.error_class,
    )


def _found(row: Row | None) -> Row:
    if row is None:
        raise not_found("connector")
    return row


def _check(request: pb.CreateConnectorRequest, kind: str, allowlist: Allowlist) -> None:
    if not NAME.fullmatch(request.name):
        raise InvalidArgument("name may hold only letters, digits, dashes and underscores.", "name")
    if bool(request.access_key_ref) != bool(request.secret_key_ref):
        raise InvalidArgument("access_key_ref and secret_key_ref go together.", "secret_key_ref")
    try:
        open_source(kind, request, allowlist)
    except NotAllowed as refusal:
        raise refusal.for_caller() from None
    except ValueError:
        advice = "location must be https://HOST/BUCKET/PREFIX, and region a valid one."
        raise InvalidArgument(advice, "location") from None


def _audit(uow: UnitOfWork, caller: Caller, action: str, row: Row, detail: Detail) -> None:
    uow.audit(AuditEntry(caller.actor, f"connector.{action}", row.id, row.scope_id, detail))


async def _start(uow: UnitOfWork, connector: Row) -> None:
    await queue.enqueue(uow, [runs.sync(connector.id, connector.scope_id)])
    await queue.requeue(uow, [connector.id])  # if its last run had failed


async def _commit(uow: UnitOfWork, name: str) -> pb.Connector:
    connector = _connector(await uow.one(BY_NAME, name=name))
    await uow.commit()
    return connector


@dataclass(frozen=True)
class ConnectorService:
    deps: Dependencies
    allowlist: Allowlist

    async def CreateConnector(
        self, request: pb.CreateConnectorRequest, caller: Caller
    ) -> pb.CreateConnectorResponse:
        kind, path = enum_word(pb.SourceKind, request.kind), scopes.parse(request.scope_path)
        _check(request, kind, self.allowlist)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            made = await uow.row(
                ADD,
                id=new_id(),
                name=request.name,
                kind=kind,
                location=request.location,
                scope_id=scopes.id_of(caller.account_id, path),
                scope_path=path,
                interval_seconds=request.interval_seconds or DEFAULT_INTERVAL_SECONDS,
                **{name: getattr(request, name) or None for name in OPTIONAL},
            )
            if made is None:
                raise Conflict("A connector with this name already exists.", "name")
            await _start(uow, made)
            _audit(uow, caller, "created", made, {"kind": kind})
            return pb.CreateConnectorResponse(connector=await _commit(uow, request.name))

    async def ListConnectors(
        self, request: pb.ListConnectorsRequest, caller: Caller
    ) -> pb.ListConnectorsResponse:
        page = Page(request.page_size, request.page_token)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(PAGE, after=page.after, fetch=page.fetch)
        return pb.ListConnectorsResponse(
            connectors=map(_connector, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def GetConnector(
        self, request: pb.GetConnectorRequest, caller: Caller
    ) -> pb.GetConnectorResponse:
        store = self.deps.store

        async def read() -> Row:
            async with store.unit_of_work(caller.account_id) as uow:
                return _found(await uow.row(BY_NAME, name=request.name))

        found = await long_poll(
            self.deps.broker, (await read()).id, request.wait, read, lambda row: not row.syncing
        )
        async with store.unit_of_work(caller.account_id) as uow:
            skipped = [
                pb.SkippedFile(**row._asdict()) for row in await uow.rows(SKIPPED, id=found.id)
            ]
        return pb.GetConnectorResponse(connector=_connector(found), skipped_files=skipped)

    async def UpdateConnector(
        self, request: pb.UpdateConnectorRequest, caller: Caller
    ) -> pb.UpdateConnectorResponse:
        change = {
            "paused": request.paused if request.HasField("paused") else None,
            "seconds": request.interval_seconds or None,
        }
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            found = _found(await uow.row(UPDATE, name=request.name, **change))
            _audit(uow, caller, "updated", found, change)
            return pb.UpdateConnectorResponse(connector=await _commit(uow, request.name))

    async def SyncConnector(
        self, request: pb.SyncConnectorRequest, caller: Caller
    ) -> pb.SyncConnectorResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            found = _found(await uow.row(RESTART, name=request.name))
            if found.paused:
                raise Conflict("The connector is paused. Resume it first.")
            await _start(uow, found)
            _audit(uow, caller, "sync_requested", found, {})
            return pb.SyncConnectorResponse(connector=await _commit(uow, request.name))

    async def DeleteConnector(
        self, request: pb.DeleteConnectorRequest, caller: Caller
    ) -> pb.DeleteConnectorResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            _audit(uow, caller, "deleted", _found(await uow.row(DELETE, name=request.name)), {})
            await uow.commit()
        return pb.DeleteConnectorResponse()
