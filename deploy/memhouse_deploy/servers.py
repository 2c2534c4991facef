"""Connects to the configured PostgreSQL and NATS, or says in one sentence why it cannot."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
from sqlalchemy import exc
from sqlalchemy.ext.asyncio import AsyncEngine

from memhouse.errors import Unavailable
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_lanes.broker import Broker
from memhouse_store import database, schema
from memhouse_store.database import Store

OLDEST_POSTGRESQL = 17


def _cause(error: Exception) -> str:
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    return " ".join(str(cause).split()).rstrip(".") or "no answer"


@asynccontextmanager
async def postgresql(settings: Settings) -> AsyncIterator[AsyncEngine]:
    url = settings.required("database_url", "it names the PostgreSQL database")
    engine = database.connect(url, settings.database_pool_size)
    try:
        try:
            async with engine.connect():
                version = engine.dialect.server_version_info or (0,)
        except (OSError, ValueError, asyncpg.PostgresError, exc.DBAPIError) as error:
            raise CommandFailed(
                f"Cannot connect to PostgreSQL at MEMHOUSE_DATABASE_URL: {_cause(error)}."
            ) from None
        if version < (OLDEST_POSTGRESQL,):
            raise CommandFailed(
                f"PostgreSQL {version[0]} is too old: use {OLDEST_POSTGRESQL} or later."
            )
        yield engine
    finally:
        await engine.dispose()


@asynccontextmanager
async def nats(settings: Settings) -> AsyncIterator[Broker]:
    try:
        broker = await Broker.connect(settings.required("nats_url", "it names the NATS server"))
    except Unavailable:
        raise CommandFailed(
            "NATS does not answer at MEMHOUSE_NATS_URL, or refuses its credentials."
        ) from None
    try:
        yield broker
    finally:
        await broker.close()


async def require_migrated(store: Store) -> None:
    try:
        if await schema.is_migrated(store):
            return
    except asyncpg.InsufficientPrivilegeError:
        raise CommandFailed(
            f"The database login lacks a role: GRANT memhouse_{store.service} to it."
        ) from None
    except asyncpg.PostgresError:
        pass  # it has no tables or roles yet
    raise CommandFailed("The database is not up to date: run `memhouse migrate`.")


async def migrate(settings: Settings) -> None:
    async with postgresql(settings) as engine, nats(settings) as broker:
        try:
            await schema.migrate(engine)
        except (asyncpg.PostgresError, exc.DBAPIError) as error:
            raise CommandFailed(
                f"The migration failed and changed nothing: {_cause(error)}."
            ) from None
        await broker.ensure_streams()
