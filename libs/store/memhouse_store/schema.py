"""Brings the database up to date, and tells whether it is."""

from pathlib import Path

import asyncpg
from alembic import command, op
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.ext.asyncio import create_async_engine

from memhouse_store.database import Store

MIGRATIONS = Path(__file__).with_name("migrations")


def run_script(sql: str) -> None:
    """Run several statements in a migration. A prepared statement can hold only one."""
    adapter = op.get_bind().connection.dbapi_connection
    adapter.run_async(lambda driver: driver.execute(sql))  # type: ignore[union-attr]


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


async def migrate(url: str) -> None:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=lambda: asyncpg.connect(url),
        poolclass=NullPool,
        hide_parameters=True,
    )
    async with engine.begin() as connection:
        await connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('memhouse.migrate'))"))
        await connection.run_sync(_upgrade)


async def is_migrated(store: Store) -> bool:
    """A revision that this release does not know is a later one, and serves it as well."""
    async with store.unit_of_work(None) as uow:
        found = await uow.one(text("SELECT version_num FROM alembic_version"))
    _, *earlier = ScriptDirectory(str(MIGRATIONS)).walk_revisions()
    return found.version_num not in {script.revision for script in earlier}
