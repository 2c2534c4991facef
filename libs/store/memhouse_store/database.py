"""The connection pool, and each service's way into it."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

import asyncpg
from sqlalchemy import exc, text
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from memhouse.errors import Unavailable
from memhouse_store.guard import holding_connection
from memhouse_store.unit_of_work import UnitOfWork

# All of it is local to the transaction, so it holds behind a pooler and for any login.
# The idle timeout frees the locks of a process that has been paused.
DECLARE = text("""
    SELECT set_config('role', :role, true), set_config('memhouse.account', :account, true),
           set_config('idle_in_transaction_session_timeout', '15s', true),
           set_config('jit', 'off', true)
""")

# For statements that only follow indexes. Planning them anew would take longer than running them.
DECLARE_LOOKUPS = text(f"""{DECLARE.text},
    set_config('plan_cache_mode', 'force_generic_plan', true),
    set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('max_parallel_workers_per_gather', '0', true)
""")

ERASURE_LOCK = "hashtextextended('erasure:' || :account, 0)"
DECLARE_AND_LOCK = text(f"{DECLARE.text}, pg_advisory_xact_lock_shared({ERASURE_LOCK})")

# Connection failure, deadlock, lack of resources, shutdown, and a failing disk.
PASSING_SQLSTATES = ("08", "40", "53", "57", "58", "25P03")


def connect(url: str, pool_size: int) -> AsyncEngine:
    return create_async_engine(
        "postgresql+asyncpg://",
        # asyncpg reads the URL itself, so libpq's parameters such as sslmode work.
        async_creator=lambda: asyncpg.connect(url, timeout=5),
        pool_size=pool_size,
        max_overflow=0,
        pool_timeout=10,
        hide_parameters=True,
    )


def sqlstate(error: BaseException) -> str:
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    return getattr(cause, "sqlstate", None) or ""


def _is_passing(error: Exception) -> bool:
    return (
        isinstance(error, OSError | exc.TimeoutError)
        or (isinstance(error, exc.DBAPIError) and error.connection_invalidated)
        or sqlstate(error).startswith(PASSING_SQLSTATES)
    )


@dataclass(frozen=True)
class Store:
    """The database as one service's role sees it."""

    engine: AsyncEngine
    service: str
    signal: Callable[[str], None]

    @asynccontextmanager
    async def unit_of_work(
        self, account_id: UUID | None, *, erasure_lock: bool = False, lookups: bool = False
    ) -> AsyncIterator[UnitOfWork]:
        """With `erasure_lock`, it comes wholly before or wholly after any erasure."""
        declare = DECLARE_AND_LOCK if erasure_lock else DECLARE_LOOKUPS if lookups else DECLARE
        try:
            with holding_connection():
                async with self.engine.connect() as connection:
                    uow = UnitOfWork(connection, account_id, self.signal)
                    await uow.execute(
                        declare,
                        role=f"memhouse_{self.service}",
                        account=str(account_id or ""),
                    )
                    yield uow
        except Exception as error:
            if _is_passing(error):
                raise Unavailable("The database is unavailable. Try again.") from error
            raise
