"""The advisory lock that lets only one process migrate at a time.

It belongs to the session that migrates, so it lasts across transactions, and PostgreSQL releases
it only when that session's last statement has ended, even if the migrator was killed.
"""

import asyncio
from collections.abc import Callable

from memhouse_store.database_url import DatabaseUrl
from memhouse_store.sql import Connection

TRY_LOCK = "SELECT pg_try_advisory_lock(hashtext('memhouse.migrate'))"
RETRY_SECONDS = 0.2

# The first four make PostgreSQL end the session of a migrator that was killed or cut off. The
# next override limits that may be set on the login, which a long migration would exceed.
SESSION_SETTINGS = """
    SET client_connection_check_interval = '1s';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET statement_timeout = 0; SET transaction_timeout = 0; SET lock_timeout = 0;
    SET default_transaction_isolation = 'read committed';
"""


class PooledConnection(Exception):
    """The URL leads to a pooler in transaction mode, which would keep the lock after we left."""


async def acquire(connection: Connection, url: str, on_wait: Callable[[], None]) -> None:
    """Hold the lock until the connection closes.

    It polls. A session that blocked in `pg_advisory_lock` would hold a snapshot, and deadlock with
    the holder's CREATE INDEX CONCURRENTLY, which waits for every older snapshot.
    """
    if await _is_transaction_pooled(connection, url):
        raise PooledConnection
    await connection.execute(SESSION_SETTINGS)
    if await connection.fetchval(TRY_LOCK):
        return
    on_wait()
    while not await connection.fetchval(TRY_LOCK):  # noqa: ASYNC110 (another process holds it)
        await asyncio.sleep(RETRY_SECONDS)


async def _backend_pid(connection: Connection) -> int:
    async with connection.transaction():  # pins a pooler to one backend
        return int(await connection.fetchval("SELECT pg_backend_pid()"))


async def _is_transaction_pooled(connection: Connection, url: str) -> bool:
    """Whether clients share backends. A proxy that gives each client its own is not pooling."""
    first = await _backend_pid(connection)
    if first == connection.get_server_pid():
        return False
    other = await DatabaseUrl.parse(url).connect(statement_cache_size=0)
    try:
        return await _backend_pid(other) == first or await _backend_pid(connection) != first
    finally:
        await other.close()
