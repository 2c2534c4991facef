"""Runs the Alembic migrations, and checks that the database is at the newest revision.

Most starts have nothing to migrate, so only a migration imports Alembic and SQLAlchemy.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from memhouse_store import migration_lock, migration_setup, release_fence
from memhouse_store.database import Store
from memhouse_store.database_url import DatabaseUrl
from memhouse_store.sql import Connection, Query

MIGRATIONS = Path(__file__).with_name("migrations")
STORED_REVISION = Query(str, "SELECT version_num FROM alembic_version")


class NewerDatabase(Exception):
    """The database is at a revision that this release does not know."""

    def __init__(self, revision: str) -> None:
        super().__init__(revision)
        self.revision = revision


def run_script(sql: str) -> None:
    """Run several statements in a migration. A prepared statement can hold only one."""
    from alembic import op

    connection = op.get_bind()
    # SQLAlchemy sends BEGIN with its first statement. Without one, the script would commit alone.
    connection.exec_driver_sql("SELECT")
    adapter = connection.connection.dbapi_connection
    adapter.run_async(lambda driver: driver.execute(sql))  # type: ignore[union-attr]


def run_folder(revision: str) -> None:
    """Run the SQL files in a revision's folder, in order, as the owner of the tables."""
    for script in sorted((MIGRATIONS / "versions" / revision).glob("*.sql")):
        sql = script.read_text(encoding="utf-8")
        run_script(f"SET LOCAL ROLE memhouse_owner;\n{sql}\nRESET ROLE;")


@cache
def revisions() -> tuple[str, ...]:
    """The ids of this release's revisions, oldest first. A file's name begins with its id."""
    return tuple(sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py")))


def _require_known(revision: str) -> str:
    if revision not in revisions():
        raise NewerDatabase(revision)
    return revision


async def _stored_revision(connection: Connection) -> str | None:
    async with connection.transaction():  # pins a pooler to one backend
        if not await connection.fetchval("SELECT to_regclass('alembic_version') IS NOT NULL"):
            return None
        found = await connection.fetchval(STORED_REVISION.sql)
    return _require_known(found) if found else None


async def migrate(
    url: str, target: str | None = None, report: Callable[[str], None] = lambda _: None
) -> None:
    """Commit each revision up to `target`, by default the newest. `report` gets progress lines."""
    target = target or revisions()[-1]
    driver = await DatabaseUrl.parse(url).connect(statement_cache_size=0)

    try:
        if await _stored_revision(driver) == target:
            return
        await migration_lock.acquire(
            driver, url, lambda: report("Waiting for another migration to finish ...")
        )
        stored = await _stored_revision(driver)  # the lock's last holder may have moved it
        if stored == target:
            return
        if stored:
            report(f"Migrating the database from revision {stored} to {target} ...")
        await migration_setup.prepare(driver, is_new=not stored)
        if stored == revisions()[0]:  # release 0.1.0 may still be running on it
            await driver.execute(release_fence.INSTALL)
        from memhouse_store.migration_runner import upgrade

        await upgrade(driver, MIGRATIONS, target)
    finally:
        driver.terminate()  # which releases the lock


async def is_migrated(store: Store) -> bool:
    """Whether it is at the newest revision. Raises `NewerDatabase` if it is at a later one."""
    async with store.unit_of_work(None) as uow:
        found = await uow.one(STORED_REVISION)
    return _require_known(found) == revisions()[-1]
