"""Opens transactions under one service's database role, for one Account."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, cast
from uuid import UUID

from asyncpg import InterfaceError

from memhouse.errors import StorageFull, Unavailable
from memhouse_store.clock import Clock, system_clock
from memhouse_store.connection_guard import holding_connection
from memhouse_store.pool import Pool, defaults_to_read_committed
from memhouse_store.sql import Connection, Query, RowT
from memhouse_store.unit_of_work import Listeners, UnitOfWork

# Every setting is local to the transaction, so this works behind a pooler and for any login.
# The idle timeout frees the locks of a process that has been paused.
# `checks_schema` lets the transaction past the fence in release_fence.py.
BEGIN = """BEGIN {mode}; SET LOCAL ROLE memhouse_{service};
           SET LOCAL memhouse.account = '{account}'; SET LOCAL memhouse.checks_schema = on;
           SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL jit = off;"""
# Whatever the server's default. At a higher level, a statement would not see what was committed
# while its transaction waited for a lock, and so an erasure could miss a message.
READ_COMMITTED = "ISOLATION LEVEL READ COMMITTED"
SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
# For statements that only follow indexes. Planning them anew would take longer than running them.
INDEX_LOOKUPS = """SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off;
             SET LOCAL enable_bitmapscan = off; SET LOCAL max_parallel_workers_per_gather = 0;"""
ERASURE_LOCK = "ledger.erasure_lock()"
SHARE_ERASURE_LOCK = f"SELECT pg_advisory_xact_lock_shared({ERASURE_LOCK});"

POOL_WAIT_SECONDS = 10
# Connection failure, a refused login, deadlock, lack of resources, shutdown, and a failing disk.
TRANSIENT_SQLSTATES = ("08", "28", "40", "53", "57", "58", "25P03")
DISK_FULL_SQLSTATE = "53100"


def _is_transient(error: Exception) -> bool:
    state = getattr(error, "sqlstate", None) or ""
    return isinstance(error, OSError) or state.startswith(TRANSIENT_SQLSTATES)


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if getattr(error, "sqlstate", None) == DISK_FULL_SQLSTATE:
            raise StorageFull("The database's disk is full. Try again later.") from error
        if _is_transient(error):
            raise Unavailable("The database is unavailable. Try again.") from error
        raise


class _Revocable:
    """A unit of work's connection. After its block, that may be serving another Account."""

    def __init__(self, connection: Connection) -> None:
        self._connection: Connection | None = connection

    def __getattr__(self, name: str) -> Any:
        if self._connection is None:
            raise InterfaceError("The unit of work has ended.")
        return getattr(self._connection, name)

    def __enter__(self) -> Connection:
        return cast(Connection, self)

    def __exit__(self, *_: object) -> None:
        self._connection = None


@dataclass(frozen=True)
class Store:
    """The database as one service's role sees it."""

    pool: Pool
    service: str
    signal: Callable[[str], None]  # publishes a topic to other processes
    listeners: Listeners = field(default_factory=dict)
    clock: Clock = system_clock
    preamble: str = ""  # SQL that is sent with each BEGIN, and runs before it

    def begin(self, account_id: UUID | None, mode: str = READ_COMMITTED) -> str:
        """A script without parameters takes one round trip. No value in it comes from a user."""
        account = UUID(str(account_id)) if account_id else ""
        return BEGIN.format(mode=mode, service=self.service, account=account)

    @asynccontextmanager
    async def unit_of_work(
        self,
        account_id: UUID | None,
        *,
        erasure_lock: bool = False,
        generic_plans: bool = False,
        snapshot: bool = False,
    ) -> AsyncIterator[UnitOfWork]:
        """Open a transaction in which row-level security shows only this Account's rows.

        With `erasure_lock`, it runs wholly before or wholly after any erasure. With
        `generic_plans`, it reuses plans that follow indexes. With `snapshot`, it is read-only and
        sees the database as of one moment.

        Raises `Unavailable` for any failure that a retry may cure.
        """
        begin = self.preamble + self.begin(account_id, SNAPSHOT if snapshot else READ_COMMITTED)
        begin += INDEX_LOOKUPS * generic_plans + SHARE_ERASURE_LOCK * erasure_lock
        with _reporting_outages(), holding_connection():
            async with self.pool.acquire(POOL_WAIT_SECONDS) as connection:
                await connection.execute(begin)
                with _Revocable(connection) as lent:
                    yield UnitOfWork(lent, account_id, self.signal, self.listeners, self.clock)

    async def call(
        self, account_id: UUID | None, routine: Query[RowT], /, **parameters: object
    ) -> list[RowT]:
        """Run a function of the schema `routines` as a whole transaction, in one round trip.

        Its parameters `:service` and `:account` are filled in. It fails as a unit of work does.
        """
        parameters |= {"service": self.service, "account": account_id}
        with _reporting_outages(), holding_connection():
            async with self.pool.acquire(POOL_WAIT_SECONDS) as connection:
                if defaults_to_read_committed(connection):
                    return await routine.fetch(connection, parameters)
                # A function cannot set the level, and a pooler would not keep a session's setting.
                await connection.execute(self.begin(account_id))
                rows = await routine.fetch(connection, parameters)
                await connection.execute("COMMIT")
                return rows
