"""Hands a connection to Alembic. It is imported only when there is something to migrate."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine

from memhouse_store.sql import Connection as DriverConnection


async def upgrade(driver: DriverConnection, migrations: Path, target: str) -> None:
    """A statement that fails raises the driver's own error, as it does outside a migration."""

    async def locked_connection() -> DriverConnection:
        return driver

    def run_alembic(connection: Connection) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        command.upgrade(config, target)

    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=locked_connection,
        poolclass=NullPool,
        hide_parameters=True,
    )
    try:
        async with engine.connect() as connection:
            await connection.run_sync(run_alembic)
    except DBAPIError as error:
        of_driver = error.orig and error.orig.__cause__
        raise of_driver or ConnectionError(str(error.orig)) from None
