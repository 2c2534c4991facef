"""A migrated database for a test: a new one, or the last test's, emptied.

A new database and its cold connections cost more than most tests do themselves.
"""

import asyncio
import secrets
from contextlib import asynccontextmanager, suppress
from unittest.mock import patch

import asyncpg

from memhouse_deploy import connections
from memhouse_store.pool import open_pool
from tests.support.servers import LOGIN, TEMPLATE

POOL_SIZE = 10
FIRST_USER_OID = 16384

# It differs once a test has changed anything but rows.
SCHEMA_DIGEST = f"""
    SELECT md5(string_agg(part, ',' ORDER BY part)) FROM (
        SELECT (oid, relname, relowner, relacl, reloptions, relrowsecurity,
                relforcerowsecurity)::text
        FROM pg_class WHERE oid >= {FIRST_USER_OID}
        UNION ALL SELECT xmin::text FROM pg_attribute WHERE attrelid >= {FIRST_USER_OID}
        UNION ALL SELECT xmin::text FROM pg_proc WHERE oid >= {FIRST_USER_OID}
        UNION ALL SELECT xmin::text FROM pg_constraint WHERE oid >= {FIRST_USER_OID}
        UNION ALL SELECT xmin::text FROM pg_trigger
        UNION ALL SELECT xmin::text FROM pg_policy
        UNION ALL SELECT xmin::text FROM pg_rewrite
        UNION ALL SELECT xmin::text FROM pg_namespace
        UNION ALL SELECT xmin::text FROM pg_db_role_setting
        UNION ALL SELECT xmin::text FROM pg_database WHERE datname = current_database()
        UNION ALL SELECT xmin::text FROM alembic_version
    ) AS parts (part)
"""
EMPTY_TABLES = f"""DO $$ BEGIN
    SET LOCAL lock_timeout = '1s';
    SET LOCAL client_min_messages = warning;
    SET LOCAL session_replication_role = replica;  -- no trigger runs
    DELETE FROM pg_statistic WHERE starelid >= {FIRST_USER_OID};
    EXECUTE coalesce((
        SELECT 'TRUNCATE ' || string_agg(oid::regclass::text, ', ') || ' CASCADE' FROM pg_class
        WHERE oid >= {FIRST_USER_OID} AND relkind = 'r' AND relname <> 'alembic_version'
            AND (reltuples >= 0 OR pg_relation_size(oid) > 0)
    ), 'SELECT');
    PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence;
    PERFORM pg_stat_reset();
END $$"""


class Database:
    """A copy of the migrated template, with a superuser's pool and one for the services' login."""

    def __init__(self, servers):
        self._servers = servers
        self._name = f"test_{secrets.token_hex(4)}"
        self.url = servers.url(self._name, LOGIN)

    async def create(self):
        name = self._name
        await self._servers.execute(
            f"CREATE DATABASE {name} TEMPLATE {TEMPLATE} STRATEGY file_copy"
        )
        self.pool = await asyncpg.create_pool(self._servers.url(name), min_size=1)
        self.service_pool = await open_pool(self.url, POOL_SIZE)
        return self

    async def drop(self):
        self.service_pool.terminate()
        await self.pool.close()
        await self._servers.execute(f"DROP DATABASE {self._name} WITH (FORCE)")


class LentPool:
    """A pool that stays open when its borrower closes it, but serves that borrower no more."""

    def __init__(self, pool):
        self._pool = pool
        self.is_returned = False

    def __getattr__(self, name):
        if self.is_returned and name == "acquire":
            raise asyncpg.InterfaceError("pool is closed")
        return getattr(self._pool, name)

    async def close(self):
        self.is_returned = True
        while not _is_idle(self._pool):  # noqa: ASYNC110 (the pool signals no release)
            await asyncio.sleep(0.005)


def _is_idle(pool):
    return not pool.is_closing() and pool.get_idle_size() == pool.get_size()


class ReusedDatabase:
    """Lends one database to test after test. Their first process gets the same pool, still warm."""

    def __init__(self, servers):
        self._servers = servers
        self._database = None

    @asynccontextmanager
    async def borrowed(self):
        if not self._database:
            self._database = await Database(self._servers).create()
            self._digest = await self._database.pool.fetchval(SCHEMA_DIGEST)
            self._warm_pool = await open_pool(self._database.url, POOL_SIZE)
        self._lent = None
        try:
            with patch.object(connections, "open_pool", self._open_pool):
                yield self._database
        finally:
            if not await self._empty():
                await self.drop()

    async def _open_pool(self, url, size, *, prepared_statements):
        if self._lent or (url, size, prepared_statements) != (self._database.url, POOL_SIZE, True):
            return await open_pool(url, size, prepared_statements=prepared_statements)
        self._lent = LentPool(self._warm_pool)
        return self._lent

    async def _empty(self):
        """Return whether it is as good as new."""
        pool = self._database.pool
        if all(map(_is_idle, (pool, self._database.service_pool, self._warm_pool))):
            with suppress(asyncpg.PostgresError, asyncpg.InterfaceError, OSError):
                if await pool.fetchval(SCHEMA_DIGEST) == self._digest:
                    await pool.execute(EMPTY_TABLES)
                    return True
        return False

    async def drop(self):
        if database := self._database:
            self._database = None
            self._warm_pool.terminate()
            await database.drop()
