"""Connects to the configured PostgreSQL and NATS, or says in one sentence why it cannot."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import asyncpg

from memhouse.errors import Unavailable
from memhouse_deploy.failures import CommandFailed, ServerUnavailable
from memhouse_deploy.settings import Settings
from memhouse_store import schema
from memhouse_store.database import Store
from memhouse_store.database_url import InvalidParameter
from memhouse_store.migration_lock import PooledConnection
from memhouse_store.pool import Pool, open_pool
from memhouse_store.replicas import ReplicaSet
from memhouse_workers.broker import Broker
from memhouse_workers.nats_client import NatsFiles, UnusableFile

MIN_POSTGRESQL_VERSION = 17
CLOSE_TIMEOUT_SECONDS = 3


def _cause(error: Exception) -> str:
    message = str(error).partition("\nDETAIL:")[0]  # the detail can quote a row
    return " ".join(message.split()).rstrip(".") or "no answer"


def _database_too_new(error: schema.NewerDatabase) -> CommandFailed:
    return CommandFailed(
        f"The database is at revision {error.revision}, newer than this memhouse knows "
        f"({schema.revisions()[-1]}): install the release that migrated it, or a later one."
    )


@asynccontextmanager
async def postgresql(settings: Settings) -> AsyncIterator[Pool]:
    url = settings.required("database_url", "it names the PostgreSQL database")
    prepared = settings.database_prepared_statements
    try:
        pool = await open_pool(url, settings.database_pool_size, prepared_statements=prepared)
    except InvalidParameter as error:
        raise CommandFailed(f"MEMHOUSE_DATABASE_URL cannot be used: {error}.") from None
    try:
        if (found := await version(pool)) < MIN_POSTGRESQL_VERSION:
            raise CommandFailed(
                f"PostgreSQL {found} is too old: use {MIN_POSTGRESQL_VERSION} or later."
            )
        yield pool
    finally:
        with suppress(TimeoutError, OSError):
            await asyncio.wait_for(pool.close(), CLOSE_TIMEOUT_SECONDS)


@asynccontextmanager
async def replicas(settings: Settings) -> AsyncIterator[ReplicaSet]:
    """Each connects at its first read, so a replica that is down does not stop a start."""
    size, prepared = settings.database_pool_size, settings.database_prepared_statements
    try:
        pools = [
            await open_pool(url, size, prepared_statements=prepared)
            for url in settings.database_replica_urls
        ]
    except InvalidParameter as error:
        raise CommandFailed(f"MEMHOUSE_DATABASE_REPLICA_URLS cannot be used: {error}.") from None
    try:
        yield ReplicaSet(pools)
    finally:
        for pool in pools:
            pool.terminate()


async def version(pool: Pool) -> int:
    """Return PostgreSQL's major version."""
    try:
        async with pool.acquire() as connection:
            await connection.execute("SELECT")  # a pooler answers even when its server is down
            return connection.get_server_version().major
    except ssl.SSLCertVerificationError as error:  # which is a ValueError too
        raise ServerUnavailable(
            "postgresql", f"PostgreSQL's certificate is not trusted: {error.verify_message}."
        ) from None
    except ValueError as error:  # its text may quote the password
        if str(error).startswith("root certificate file"):
            raise CommandFailed(
                "The sslmode of MEMHOUSE_DATABASE_URL needs sslrootcert: a file, or `system`."
            ) from None
        raise CommandFailed(
            "MEMHOUSE_DATABASE_URL is not valid: check it, and percent-encode its password."
        ) from None
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise ServerUnavailable(
            "postgresql", f"Cannot connect to PostgreSQL at MEMHOUSE_DATABASE_URL: {_cause(error)}."
        ) from None


@asynccontextmanager
async def nats(settings: Settings) -> AsyncIterator[Broker]:
    url = settings.required("nats_url", "it names the NATS server")
    files = NatsFiles(
        settings.nats_creds_file,
        settings.nats_ca_file,
        settings.nats_cert_file,
        settings.nats_key_file,
    )
    try:
        broker = await Broker.connect(url, settings.nats_replicas, files)
    except UnusableFile as error:
        raise CommandFailed(str(error)) from None
    except Unavailable as error:
        raise ServerUnavailable(
            "nats", f"Cannot connect to NATS at MEMHOUSE_NATS_URL: {error}."
        ) from None
    try:
        yield broker
    finally:
        await broker.close()


async def require_migrated(store: Store) -> None:
    try:
        if await schema.is_migrated(store):
            return
    except schema.NewerDatabase as error:
        raise _database_too_new(error) from None
    except Unavailable:
        raise ServerUnavailable("postgresql", "The connection to PostgreSQL was lost.") from None
    except asyncpg.InsufficientPrivilegeError:
        raise CommandFailed(
            f"The database login lacks a role: GRANT memhouse_{store.service} to it."
        ) from None
    except asyncpg.PostgresError:
        pass  # it has no tables or roles yet
    raise CommandFailed("The database is not up to date: run `memhouse migrate`.")


async def migrate(settings: Settings) -> None:
    """Bring the database's schema and the NATS streams up to date."""
    async with postgresql(settings), nats(settings) as broker:
        try:
            await schema.migrate(str(settings.database_url), report=partial(print, flush=True))
        except schema.NewerDatabase as error:
            raise _database_too_new(error) from None
        except PooledConnection:
            raise CommandFailed(
                "MEMHOUSE_DATABASE_URL leads to a pooler in transaction mode: "
                "give `migrate` a direct URL."
            ) from None
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise CommandFailed(
                f"The migration failed, and is safe to run again: {_cause(error)}."
            ) from None
        await broker.ensure_streams()
