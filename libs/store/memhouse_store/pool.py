"""The asyncpg connection pool, with codecs for JSON and vectors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, cast

import asyncpg

from memhouse_store.database_url import DatabaseUrl
from memhouse_store.sql import MAX_CACHED_STATEMENTS, Connection

Pool: TypeAlias = "asyncpg.Pool[asyncpg.Record]"

IDLE_SECONDS = 60  # each connection keeps about 12 MB of plans and catalogue in PostgreSQL

VECTORS_SCHEMA = """
    SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname = 'vector'
"""
SHOW_ISOLATION = "SHOW default_transaction_isolation"


class _PooledConnection(asyncpg.Connection):
    """A connection that knows whether the server's default isolation level is READ COMMITTED."""

    __slots__ = ("defaults_to_read_committed",)
    defaults_to_read_committed: bool


def defaults_to_read_committed(connection: Connection) -> bool:
    """Whether a lone statement runs at that level. It is read on connecting."""
    return cast(_PooledConnection, connection).defaults_to_read_committed


def is_lost(connection: Connection) -> bool:
    try:
        return connection.is_closed()
    except asyncpg.InterfaceError:  # the pool's proxy refuses every call once it has been lost
        return True


def terminate(connection: Connection) -> None:
    if not is_lost(connection):
        connection.terminate()


@contextmanager
def detect_disconnect(connection: Connection) -> Iterator[None]:
    """Raise `ConnectionError` for a lost connection, which asyncpg reports as API misuse."""
    try:
        yield
    except asyncpg.InternalClientError as error:
        # The server has sent a fatal error, but has not yet closed the socket.
        terminate(connection)
        raise ConnectionError from error
    except asyncpg.InterfaceError as error:
        if is_lost(connection):
            raise ConnectionError from error
        raise


async def _initialise(connection: Connection) -> None:
    with detect_disconnect(connection):
        # It pins a pooler to one backend. A standby refuses a default level of SERIALIZABLE.
        async with connection.transaction(isolation="read_committed"):
            is_default = await connection.fetchval(SHOW_ISOLATION) == "read committed"
            cast(_PooledConnection, connection).defaults_to_read_committed = is_default
            await _set_codecs(connection)


async def _set_codecs(connection: Connection) -> None:
    """JSON is sent as text and read as objects. A vector is sent in pgvector's binary form."""
    if schema := await connection.fetchval(VECTORS_SCHEMA):  # none before the first migration
        await connection.set_type_codec(
            "halfvec", schema=schema, encoder=bytes, decoder=bytes, format="binary"
        )
    for name in ("json", "jsonb"):
        await connection.set_type_codec(name, schema="pg_catalog", encoder=str, decoder=json.loads)


async def _skip_reset(_: Connection) -> None:
    """Saves a round trip: a unit of work sets nothing that outlasts its transaction."""


async def open_pool(url: str, size: int, *, prepared_statements: bool = True) -> Pool:
    """Return a pool that connects on demand. The URL may have libpq parameters, such as sslmode."""
    parsed = DatabaseUrl.parse(url)

    async def connect(*_: Any, **options: Any) -> Connection:
        return await parsed.connect(**options)

    return await asyncpg.create_pool(
        min_size=0,
        max_size=size,
        max_queries=2**62,  # a connection keeps its plans for as long as it is in use
        max_inactive_connection_lifetime=IDLE_SECONDS,
        connect=connect,
        connection_class=_PooledConnection,
        init=_initialise,
        reset=_skip_reset,
        statement_cache_size=MAX_CACHED_STATEMENTS * prepared_statements,
        max_cached_statement_lifetime=0,
    )
