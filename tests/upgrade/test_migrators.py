"""`memhouse migrate` beside other migrators, a pooler and a newer release, as no superuser."""

import asyncio
import os
import secrets
import shutil
import signal
from contextlib import AsyncExitStack
from dataclasses import dataclass
from uuid import uuid4

import asyncpg
import pytest
from alembic.script import ScriptDirectory

from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_store import release_fence, schema
from memhouse_store.database import BEGIN
from tests.chaos.servers import pgbouncer
from tests.support.commands import memhouse, started
from tests.support.servers import PASSWORD
from tests.support.waiting import eventually
from tests.upgrade.schema_state import (
    BLOCKED,
    HOLD_COMMIT,
    HOLD_INDEX,
    INVALID_INDEXES,
    REVISION,
    schema_of,
)

HEAD = schema.revisions()[-1]
ROLES = [f"memhouse_{n}" for n in ("owner", "crossing", "service", "scaler", *GRPC_SERVICES)]
INDEX_ID = "SELECT 'projection.vectors_by_audience'::regclass::oid"
ADVISORY_LOCKS = """SELECT count(*) FROM pg_locks JOIN pg_database ON database = oid
                    WHERE locktype = 'advisory' AND datname = current_database()"""


@dataclass
class Database:
    url: str  # its owner's
    pool: asyncpg.Pool  # a superuser's
    settings: dict


@pytest.fixture
async def database(servers):
    """An empty one, whose owner has only what docs/how-to/deploy.md asks for."""
    name = f"migrating_{secrets.token_hex(4)}"
    await servers.execute(
        f"CREATE ROLE {name} LOGIN CREATEROLE PASSWORD '{PASSWORD}'",
        f"GRANT {', '.join(ROLES)} TO {name}",  # another database's migration has made them
        f"CREATE DATABASE {name} OWNER {name}",
    )
    async with asyncpg.create_pool(servers.url(name), min_size=1) as pool:
        await pool.execute("CREATE EXTENSION vector")
        url = servers.url(name, name)
        yield Database(url, pool, {"database_url": url, "nats_url": servers.nats_url})
    await servers.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_the_revisions_are_one_chain():
    """With two heads, `migrate` would apply only one of them."""
    scripts = ScriptDirectory(str(schema.MIGRATIONS))
    assert len(scripts.get_heads()) == 1
    assert [each.revision for each in scripts.walk_revisions()] == [*reversed(schema.revisions())]


async def test_a_waiting_migrator_does_not_block_a_concurrent_index(database, tmp_path):
    await schema.migrate(database.url, "0002")
    async with AsyncExitStack() as stack:

        def migrator(says):
            return stack.enter_async_context(
                started(tmp_path / says, says, "migrate", **database.settings)
            )

        async with database.pool.acquire() as writer, writer.transaction():
            await writer.execute(HOLD_INDEX)
            first = await migrator("Migrating")
            await eventually(lambda: database.pool.fetchval(BLOCKED))
            second = await migrator("Waiting")

        assert (await first.wait(), await second.wait()) == (0, 0)

    assert "Migrating" not in (tmp_path / "Waiting").read_text()
    assert await database.pool.fetchval(REVISION) == HEAD
    assert await database.pool.fetchval(INVALID_INDEXES) is None


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)], ids=["killed", "terminated"]
)
async def test_a_migrator_that_is_stopped_gives_up_its_locks(database, tmp_path, stop, code):
    await schema.migrate(database.url, "0002")
    async with database.pool.acquire() as writer, writer.transaction():
        await writer.execute(HOLD_INDEX)
        async with started(tmp_path / "log", "Migrating", "migrate", **database.settings) as first:
            await eventually(lambda: database.pool.fetchval(BLOCKED))
            first.send_signal(stop)
            assert await first.wait() == code, (tmp_path / "log").read_text()

        async def unlocked():
            return not await database.pool.fetchval(ADVISORY_LOCKS)

        await eventually(unlocked)

    await schema.migrate(database.url)

    assert "Traceback" not in (tmp_path / "log").read_text()
    assert await database.pool.fetchval(REVISION) == HEAD
    assert await database.pool.fetchval(INVALID_INDEXES) is None


async def test_an_index_that_was_finished_is_not_built_again(database):
    await schema.migrate(database.url, "0003")
    built = await database.pool.fetchval(INDEX_ID)
    await database.pool.execute("UPDATE alembic_version SET version_num = '0002'")

    await schema.migrate(database.url, "0003")

    assert await database.pool.fetchval(INDEX_ID) == built


async def test_a_revision_that_fails_leaves_those_before_it_and_nothing_else(database):
    await schema.migrate(database.url, "0001")
    await database.pool.execute("ALTER TABLE alembic_version ADD CHECK (version_num <> '0002')")
    await database.pool.execute(release_fence.INSTALL)  # as the migration will, before it begins
    before = await schema_of(database.url)

    ended = await memhouse("migrate", **database.settings)

    [sentence] = ended.err.splitlines()
    assert sentence.startswith("memhouse: The migration failed, and is safe to run again: ")
    assert "Failing row" not in sentence
    assert await database.pool.fetchval(REVISION) == "0001"
    assert await schema_of(database.url) == before


@pytest.mark.parametrize(("revision", "lock"), [("0001", HOLD_COMMIT), ("0002", HOLD_INDEX)])
async def test_a_lost_connection_gets_one_sentence(database, revision, lock):
    await schema.migrate(database.url, revision)
    async with database.pool.acquire() as holder, holder.transaction():
        await holder.execute(lock)
        migrating = asyncio.create_task(memhouse("migrate", **database.settings))
        disconnect = BLOCKED.replace("query", "pg_terminate_backend(pid)")
        await eventually(lambda: database.pool.fetchval(disconnect))
        ended = await migrating

    [sentence] = ended.err.splitlines()
    assert (ended.code, "safe to run again" in sentence) == (1, True)


async def test_a_transaction_pooler_is_refused_only_when_there_is_work(database, tmp_path):
    if not shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("It needs pgbouncer on the PATH.")
    url, pooler = pgbouncer(tmp_path, database.url)
    pooled = database.settings | {"database_url": url, "database_prepared_statements": False}
    async with AsyncExitStack() as stack:
        stack.push_async_callback(pooler.stop)
        await pooler.start()

        refused = await memhouse("migrate", **pooled)
        await schema.migrate(database.url)
        idle = await memhouse("migrate", **pooled)

    assert (refused.code, "give `migrate` a direct URL" in refused.err) == (1, True)
    assert (idle.code, idle.err) == (0, "")


async def test_a_newer_database_is_refused_and_left_alone(site, servers):
    await site.pool.execute("UPDATE alembic_version SET version_num = '9999'")
    await site.wipe_streams()
    owner = servers.url(await site.value("SELECT current_database()"))
    before = await schema_of(owner)

    migrate, serve, doctor = await asyncio.gather(
        memhouse("migrate", **site.settings | {"database_url": owner}),
        memhouse("serve", "ingest", "--wait", **site.settings),
        memhouse("doctor", **site.settings),
    )

    sentence = (
        f"The database is at revision 9999, newer than this memhouse knows ({HEAD}): "
        "install the release that migrated it, or a later one.\n"
    )
    assert (migrate.code, serve.code, doctor.code) == (1, 1, 1)
    assert migrate.err == serve.err == f"memhouse: {sentence}"
    assert f"FIX  PostgreSQL: {sentence}" in doctor.out
    assert (await site.value(REVISION), await schema_of(owner)) == ("9999", before)
    assert await site.broker.jetstream.streams_info() == []


async def test_release_0_1_0_is_shut_out_from_the_first_revision_that_it_does_not_know(database):
    begin = BEGIN.format(mode="", service="ingest", account=uuid4())
    begin_of_the_release = begin.replace("SET LOCAL memhouse.checks_schema = on;", "")

    async def read_messages(begin):
        async with database.pool.acquire() as connection:
            try:
                await connection.execute(begin)
                return await connection.fetchval("SELECT count(*) FROM ingest.messages")
            finally:
                await connection.execute("ROLLBACK")

    await schema.migrate(database.url, "0001")
    await database.pool.execute(release_fence.INSTALL)
    assert await read_messages(begin_of_the_release) == 0

    await schema.migrate(database.url, "0002")

    with pytest.raises(asyncpg.CannotConnectNowError, match="replace this process"):
        await read_messages(begin_of_the_release)
    assert await read_messages(begin) == 0
