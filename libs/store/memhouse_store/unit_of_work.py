"""One transaction for one Account. It rolls back unless it is committed."""

import re
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from uuid import UUID

from pydantic_core import to_json

from memhouse_store.audit import AuditEntry, detail_json
from memhouse_store.bulk_insert import BulkInsert, BulkInsertReturning
from memhouse_store.clock import Clock
from memhouse_store.ids import new_id
from memhouse_store.sql import Connection, Query, RowT, Statement
from memhouse_store.webhook_events import WebhookEvent

Item = TypeVar("Item")
Writer = Callable[["UnitOfWork", list[Item]], Awaitable[None]]

# By type of event, the function that `UnitOfWork.publish` calls.
Listeners = Mapping[type, Callable[["UnitOfWork", Any], None]]

_EACH_NAME = "(hashtextextended(name, 0)) FROM unnest(:names ::text[]) name"
LOCK_EXCLUSIVE = Statement(f"SELECT pg_advisory_xact_lock{_EACH_NAME}")
LOCK_SHARED = Statement(f"SELECT pg_advisory_xact_lock_shared{_EACH_NAME}")
APPEND_AUDIT = Statement(
    "SELECT ledger.append_audit(:actors, :actions, :resource_ids, :scope_ids, :details, :feeds)"
)
QUEUE_EVENTS = Statement("SELECT admin.queue_events(:ids, :types, :details)")


def _with_literals(statement: Statement, parameters: Mapping[str, str]) -> str:
    """Its SQL with each parameter quoted in place, since a script of statements can have none."""
    sql, names = statement.compiled

    def literal(parameter: re.Match[str]) -> str:
        value = parameters[names[int(parameter[1]) - 1]]
        return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"

    return re.sub(r"\$(\d+)", literal, sql)


def _array(elements: Sequence[UUID | str | None]) -> str:
    """JSON quotes ids and the product's own words as an array does."""
    return "{" + to_json(elements).decode()[1:-1] + "}"


class UnitOfWork:
    """An open transaction, with the audit entries, writes and signals that wait for its commit.

    `Store.unit_of_work` opens one.
    """

    def __init__(
        self,
        connection: Connection,
        account_id: UUID | None,
        signal: Callable[[str], None],
        listeners: Listeners,
        clock: Clock,
    ) -> None:
        self.clock = clock
        self._connection = connection
        self._account_id = account_id
        self._signal = signal
        self._listeners = listeners
        self._audit_entries: list[AuditEntry] = []
        self._audit_details: list[str] = []
        self._events: list[WebhookEvent] = []
        self._topics: set[str] = set()
        self._collected: dict[Writer[Any], list[Any]] = {}
        self._final_statements: list[str] = []

    @property
    def account_id(self) -> UUID:
        if self._account_id is None:
            raise RuntimeError("This unit of work declared no Account.")
        return self._account_id

    async def rows(self, query: Query[RowT], /, **parameters: object) -> list[RowT]:
        return await query.fetch(self._connection, parameters)

    async def row(self, query: Query[RowT], /, **parameters: object) -> RowT | None:
        """The first row, or None."""
        return next(iter(await self.rows(query, **parameters)), None)

    async def one(self, query: Query[RowT], /, **parameters: object) -> RowT:
        """The only row. Raises ValueError unless there is exactly one."""
        (row,) = await self.rows(query, **parameters)
        return row

    async def exists(self, statement: Statement, /, **parameters: object) -> bool:
        """Whether the statement returns any row."""
        return bool(await statement.execute(self._connection, parameters))

    async def execute(self, statement: Statement, /, **parameters: object) -> None:
        await statement.execute(self._connection, parameters)

    async def insert(self, into: BulkInsert, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            await into.execute(self._connection, into.arrays(rows))

    async def insert_returning(
        self, into: BulkInsertReturning[RowT], rows: Sequence[Mapping[str, Any]]
    ) -> list[RowT]:
        return await into.fetch(self._connection, into.arrays(rows)) if rows else []

    async def copy_json(
        self, query: str, into: Callable[[bytes], Coroutine[Any, Any, None]]
    ) -> int:
        """Stream a query's rows as JSON Lines, in pieces of any length, and return their number."""
        status = await self._connection.copy_from_query(
            f"SELECT row_to_json(each) FROM ({query}) each",
            output=into,
            # JSON has no raw control characters, so with these nothing is ever quoted.
            format="csv",
            quote="\x01",
            delimiter="\x02",
        )
        return int(status.removeprefix("COPY "))

    async def lock(self, *names: UUID | str, shared: bool = False) -> None:
        """Take an advisory lock on each name, in the given order, until the transaction ends."""
        await self.execute(LOCK_SHARED if shared else LOCK_EXCLUSIVE, names=list(map(str, names)))

    def audit(self, entry: AuditEntry) -> None:
        """Append the entry at commit, so that the audit chain's head is the last lock taken."""
        self._audit_details.append(entry.detail_json())
        self._audit_entries.append(entry)

    def emit(self, event: WebhookEvent) -> None:
        """Queue the event, at commit, for each of the Account's webhooks that takes its type."""
        self._events.append(event)

    def collect(self, writer: Writer[Item], items: Iterable[Item]) -> None:
        """Defer a write until commit. The writer gets all items, so it can lock them in order."""
        self._collected.setdefault(writer, []).extend(items)

    def send_with_commit(self, statement: Statement, /, **parameters: str) -> None:
        """Run it in the commit's round trip, after the collected writes and before the audit.

        Its parameters become literals, so they must not hold users' text.
        """
        self._final_statements.append(_with_literals(statement, parameters))

    def publish(self, event: object) -> None:
        """Call the store's listener for this type of event, if any, within this transaction."""
        if listener := self._listeners.get(type(event)):
            listener(self, event)

    def signal(self, topic: str) -> None:
        """Tell other processes after the commit. A signal may be lost, so listeners also poll."""
        self._topics.add(topic)

    async def commit(self) -> None:
        for writer, items in self._collected.items():
            await writer(self, items)
        self._send_events_and_audit()
        # In one message, so that the chain's head is not held while this process does other work.
        script = "; ".join([*self._final_statements, "COMMIT"])
        if await self._connection.execute(script) != "COMMIT":
            raise RuntimeError("A statement had failed, so the commit was a rollback.")
        for topic in self._topics:
            self._signal(topic)

    def _send_events_and_audit(self) -> None:
        if events := self._events:
            self.send_with_commit(
                QUEUE_EVENTS,
                ids=_array([new_id() for _ in events]),
                types=_array([event.type for event in events]),
                details=_array([detail_json(event.data) for event in events]),
            )
        if entries := self._audit_entries:
            self.send_with_commit(
                APPEND_AUDIT,
                actors=_array([entry.actor for entry in entries]),
                actions=_array([entry.action for entry in entries]),
                resource_ids=_array([entry.resource_id for entry in entries]),
                scope_ids=_array([entry.scope_id for entry in entries]),
                details=_array(self._audit_details),
                feeds=_array([entry.feed for entry in entries]),
            )
