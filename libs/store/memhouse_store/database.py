"""The connection pool, and each service's way into it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import cast
from uuid import UUID

import asyncpg
from sqlalchemy import AdaptedConnection, event, exc
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from memhouse.errors import Unavailable
from memhouse_store.guard import holding_connection
from memhouse_store.statements import MOST_STATEMENTS, Connection
from memhouse_store.unit_of_work import Listeners, UnitOfWork

# All of it is local to the transaction, so it holds behind a pooler and for any login.
# The idle timeout frees the locks of a process that has been paused.
BEGIN = """BEGIN {mode}; SET LOCAL ROLE memhouse_{service};
           SET LOCAL memhouse.account = '{account}';
           SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL jit = off;"""
SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
# For statements that only follow indexes. Planning them anew would take longer than running them.
LOOKUPS = """SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off;
             SET LOCAL enable_bitmapscan = off; SET LOCAL max_parallel_workers_per_gather = 0;"""
ERASURE_LOCK = "hashtextextended('erasure:' || current_setting('memhouse.account'), 0)"
SHARE_ERASURE_LOCK = f"SELECT pg_advisory_xact_lock_shared({ERASURE_LOCK});"

# Connection failure, deadlock, lack of resources, shutdown, and a failing disk.
PASSING_SQLSTATES = ("08", "40", "53", "57", "58", "25P03")


def connect(url: str, pool_size: int) -> AsyncEngine:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        # asyncpg reads the URL itself, so libpq's parameters such as sslmode work.
        async_creator=lambda: asyncpg.connect(
            url, timeout=5, statement_cache_size=MOST_STATEMENTS, max_cached_statement_lifetime=0
        ),
        pool_size=pool_size,
        max_overflow=0,
        pool_timeout=10,
        pool_use_lifo=True,  # the connection that was used last has its plans and pages at hand
        hide_parameters=True,
    )
    event.listen(engine.sync_engine, "checkout", _replace_if_closed)
    return engine


def _replace_if_closed(connection: AdaptedConnection, *_: object) -> None:
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


def sqlstate(error: BaseException) -> str:
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    return getattr(cause, "sqlstate", None) or ""


def _is_passing(error: Exception) -> bool:
    is_local = isinstance(error, OSError | exc.TimeoutError)
    return is_local or sqlstate(error).startswith(PASSING_SQLSTATES)


@asynccontextmanager
async def _transaction(engine: AsyncEngine, begin: str) -> AsyncIterator[Connection]:
    async with engine.connect() as pooled:
        connection = cast(Connection, (await pooled.get_raw_connection()).driver_connection)
        try:
            await connection.execute(begin)
            yield connection
        except asyncio.CancelledError:
            connection.terminate()  # a statement may still be running
            raise
        except asyncpg.InterfaceError as error:
            if connection.is_closed():
                raise ConnectionError from error
            raise
        finally:
            await _roll_back(connection)


async def _roll_back(connection: Connection) -> None:
    """No connection goes back to the pool inside a transaction."""
    try:
        if not connection.is_closed() and connection.is_in_transaction():
            await connection.execute("ROLLBACK")
    except BaseException:
        connection.terminate()
        raise


@dataclass(frozen=True)
class Store:
    """The database as one service's role sees it."""

    engine: AsyncEngine
    service: str
    signal: Callable[[str], None]
    listeners: Listeners = field(default_factory=dict)

    @asynccontextmanager
    async def unit_of_work(
        self,
        account_id: UUID | None,
        *,
        erasure_lock: bool = False,
        lookups: bool = False,
        snapshot: bool = False,
    ) -> AsyncIterator[UnitOfWork]:
        """With `erasure_lock`, it comes wholly before or wholly after any erasure.

        With `snapshot`, it only reads, and sees the database as of one moment.
        """
        # With no parameters it takes one round trip. No value is a caller's text.
        begin = BEGIN.format(
            mode=SNAPSHOT * snapshot,
            service=self.service,
            account=UUID(str(account_id)) if account_id else "",
        )
        begin += LOOKUPS * lookups + SHARE_ERASURE_LOCK * erasure_lock
        try:
            with holding_connection():
                async with _transaction(self.engine, begin) as connection:
                    yield UnitOfWork(connection, account_id, self.signal, self.listeners)
        except Exception as error:
            if _is_passing(error):
                raise Unavailable("The database is unavailable. Try again.") from error
            raise
