"""The pool of asyncpg connections, with codecs for JSON and vectors.

asyncpg's own pool takes three turns of the event loop to get a connection back, which are long
under load. It also lends whichever was used last, and each connection makes its own plans.
"""

import asyncio
import json
import time
from bisect import insort
from collections.abc import Awaitable, Callable
from contextvars import Context
from functools import partial
from typing import Any, cast

import asyncpg

from memhouse_store.database_url import DatabaseUrl
from memhouse_store.sql import MAX_CACHED_STATEMENTS, Connection

IDLE_SECONDS = 60  # each connection keeps about 12 MB of plans and catalogue in PostgreSQL
SCHEMA_CHANGED = (asyncpg.InvalidCachedStatementError, asyncpg.OutdatedSchemaCacheError)

VECTORS_SCHEMA = """
    SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname = 'vector'
"""
SHOW_ISOLATION = "SHOW default_transaction_isolation"


class _PooledConnection(asyncpg.Connection):
    """A connection that knows whether the server's default isolation level is READ COMMITTED."""

    __slots__ = ("defaults_to_read_committed", "idle_since", "opened_at")
    defaults_to_read_committed: bool
    idle_since: float  # both are on the monotonic clock
    opened_at: float


def defaults_to_read_committed(connection: Connection) -> bool:
    """Whether a lone statement runs at that level. It is read on connecting."""
    return cast(_PooledConnection, connection).defaults_to_read_committed


def _raise_if_disconnected(connection: Connection, error: BaseException) -> None:
    """Raise `ConnectionError` for a lost connection, which asyncpg reports as API misuse."""
    if isinstance(error, asyncpg.InternalClientError):
        connection.terminate()  # the server has sent a fatal error, but not yet closed the socket
        raise ConnectionError from error
    if isinstance(error, asyncpg.InterfaceError) and connection.is_closed():
        raise ConnectionError from error


class Pool:
    """Connects on demand, and lends the oldest idle connection, which has the most plans.

    Nothing is reset between two loans, so a borrower must set nothing that outlasts a transaction.
    """

    def __init__(self, connect: Callable[[], Awaitable[_PooledConnection]], size: int) -> None:
        self._connect = connect
        self._size = size
        self._slots = asyncio.Semaphore(size)
        self._idle: list[_PooledConnection] = []  # the oldest is last
        self._lent: set[_PooledConnection] = set()
        self._expiry: asyncio.TimerHandle | None = None
        self._is_closing = self._is_terminated = False

    def get_size(self) -> int:
        return self.get_idle_size() + len(self._lent)

    def get_idle_size(self) -> int:
        return sum(not connection.is_closed() for connection in self._idle)

    def get_max_size(self) -> int:
        return self._size

    def is_closing(self) -> bool:
        return self._is_closing

    def acquire(self, wait_seconds: float | None = None) -> "_Loan":
        """Use it with `async with`. It raises `TimeoutError` if it has waited in vain."""
        return _Loan(self, wait_seconds)

    async def take(self, wait_seconds: float | None) -> _PooledConnection:
        if self._is_closing:  # an outage, which work that outlives its service already handles
            raise ConnectionError("The pool is closed.")
        if self._idle and not (self._slots.locked() or self._idle[-1].is_closed()):
            return await self._take()  # at once, so it needs no timer
        async with asyncio.timeout(wait_seconds):
            return await self._take()

    async def _take(self) -> _PooledConnection:
        await self._slots.acquire()
        try:
            while self._idle and self._idle[-1].is_closed():
                self._idle.pop().terminate()
            connection = self._idle.pop() if self._idle else await self._connect()
        except BaseException:
            self._slots.release()
            raise
        self._lent.add(connection)
        return connection

    def give_back(self, connection: _PooledConnection) -> None:
        self._lent.remove(connection)
        self._slots.release()
        if self._is_terminated or connection.is_closed():
            connection.terminate()
            return
        connection.idle_since = time.monotonic()
        insort(self._idle, connection, key=lambda each: -each.opened_at)
        if not self._expiry:
            self.drop_idle(IDLE_SECONDS)

    def drop_idle(self, seconds: float) -> None:
        """Close the connections that have been idle this long, and set a timer for the others."""
        before = time.monotonic() - seconds
        for connection in [each for each in self._idle if each.idle_since <= before]:
            self._idle.remove(connection)
            connection.terminate()
        if self._expiry:
            self._expiry.cancel()
        self._expiry = None
        if self._idle:
            self._expiry = asyncio.get_running_loop().call_later(
                min(each.idle_since for each in self._idle) - before,
                self.drop_idle,
                IDLE_SECONDS,
                context=Context(),
            )

    async def close(self) -> None:
        """Wait until every connection is back, and close them. If cancelled, terminate them."""
        if self._is_closing:
            return
        self._is_closing = True
        try:
            for _ in range(self._size):
                await self._slots.acquire()
            await asyncio.gather(*(connection.close() for connection in self._idle))
        finally:
            self.terminate()

    def terminate(self) -> None:
        self._is_closing = self._is_terminated = True
        self.drop_idle(0)
        for connection in self._lent:
            connection.terminate()


class _Loan:
    """Lends a connection for a block. None goes back in a transaction, or with a statement."""

    __slots__ = ("_connection", "_pool", "_wait_seconds")

    def __init__(self, pool: Pool, wait_seconds: float | None) -> None:
        self._pool, self._wait_seconds = pool, wait_seconds

    async def __aenter__(self) -> Connection:
        self._connection = await self._pool.take(self._wait_seconds)
        return self._connection

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        connection = self._connection
        try:
            if isinstance(error, Exception):
                if isinstance(error, SCHEMA_CHANGED):  # or each connection would fail once
                    self._pool.drop_idle(0)
                _raise_if_disconnected(connection, error)
            elif error:
                connection.terminate()  # it was cancelled, and a statement may still be running
        finally:
            try:
                if not connection.is_closed() and connection.is_in_transaction():
                    await _roll_back(connection)
            finally:
                self._pool.give_back(connection)


async def _roll_back(connection: Connection) -> None:
    try:
        await connection.execute("ROLLBACK")
    except BaseException as error:
        connection.terminate()  # which rolls back as well
        if not isinstance(error, Exception):
            raise


async def _connect(url: DatabaseUrl, **options: Any) -> _PooledConnection:
    opened = await url.connect(connection_class=_PooledConnection, **options)
    connection = cast(_PooledConnection, opened)
    try:
        # It pins a pooler to one backend. A standby refuses a default level of SERIALIZABLE.
        async with connection.transaction(isolation="read_committed"):
            isolation = await connection.fetchval(SHOW_ISOLATION)
            await _set_codecs(connection)
    except BaseException as error:
        try:
            _raise_if_disconnected(connection, error)
        finally:
            connection.terminate()
        raise
    connection.defaults_to_read_committed = isolation == "read committed"
    connection.opened_at = time.monotonic()
    return connection


async def _set_codecs(connection: Connection) -> None:
    """JSON is sent as text and read as objects. A vector is sent in pgvector's binary form."""
    if schema := await connection.fetchval(VECTORS_SCHEMA):  # none before the first migration
        await connection.set_type_codec(
            "halfvec", schema=schema, encoder=bytes, decoder=bytes, format="binary"
        )
    for name in ("json", "jsonb"):
        await connection.set_type_codec(name, schema="pg_catalog", encoder=str, decoder=json.loads)


async def open_pool(url: str, size: int, *, prepared_statements: bool = True) -> Pool:
    """Return a pool that connects on demand. The URL may have libpq parameters, such as sslmode."""
    connect = partial(
        _connect,
        DatabaseUrl.parse(url),
        statement_cache_size=MAX_CACHED_STATEMENTS * prepared_statements,
        max_cached_statement_lifetime=0,
    )
    return Pool(connect, size)
