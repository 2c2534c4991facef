"""A server as providers set one up: TLS, no superuser for the owner, and pgvector set aside."""

import asyncio
import os
import shutil
import socket
from contextlib import aclosing
from dataclasses import replace

import asyncpg
import pytest

from memhouse_deploy import connections
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import GRPC_SERVICES, Settings
from memhouse_store.database_url import DatabaseUrl, InvalidParameter
from tests.support.certificates import certificates
from tests.support.servers import PASSWORD, Servers
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
async def hosted(tmp_path_factory, files):
    """A server of its own, because all the databases of a server share their roles."""
    folder = tmp_path_factory.mktemp("hosted") / "postgres"
    postgres = Postgres(folder, PASSWORD)
    options = {"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.track": "all"}
    server = await postgres.server(ssl="on", fsync="off", **options)
    for name, file in (("server.crt", "tls_cert_file"), ("server.key", "tls_key_file")):
        shutil.copy(files[file], folder / name)
        (folder / name).chmod(0o600)
        os.chown(folder / name, folder.stat().st_uid, folder.stat().st_gid)
    try:
        await server.start()
        yield Servers(postgres.url("postgres").partition("?")[0], "")
    finally:
        await server.stop()


async def answer(url, query="SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"):
    async with connections.postgresql(Settings(database_url=url)) as pool, pool.acquire() as lent:
        return await lent.fetchval(query)


async def test_an_owner_migrates_and_search_works_with_pgvector_elsewhere(
    hosted, site, model, files, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(files["tls_ca_file"]))
    query = "?sslrootcert=system&connect_timeout=30&channel_binding=prefer"
    await hosted.execute(
        f"CREATE ROLE tenant LOGIN NOINHERIT CREATEROLE PASSWORD '{PASSWORD}'",
        "CREATE DATABASE app OWNER tenant",
    )
    provider = replace(hosted, superuser_url=hosted.url("app"))
    await provider.execute("""
        CREATE SCHEMA "Extensions"; CREATE EXTENSION vector SCHEMA "Extensions";
        CREATE EXTENSION pg_stat_statements; CREATE SCHEMA AUTHORIZATION tenant;
        REVOKE ALL ON SCHEMA public FROM PUBLIC
    """)
    owner = Settings(**site.settings | {"database_url": hosted.url("app", "tenant") + query})

    with pytest.raises(CommandFailed, match='GRANT USAGE ON SCHEMA "Extensions" TO memhouse_owner'):
        await connections.migrate(owner)
    await provider.execute('GRANT USAGE ON SCHEMA "Extensions" TO tenant WITH GRANT OPTION')
    await connections.migrate(owner)
    await replace(hosted, superuser_url=hosted.url("app", "tenant")).execute(
        f"CREATE ROLE services LOGIN NOINHERIT PASSWORD '{PASSWORD}'",
        *(f"GRANT memhouse_{service} TO services" for service in GRPC_SERVICES),
    )
    replica = await site.start(database_url=hosted.url("app", "services") + query)
    async with aclosing(replica), asyncpg.create_pool(hosted.url("app"), min_size=1) as pool:
        model.claims("I keep bees.", "Orla keeps bees.")
        account = await site.account()
        await account.extract("I keep bees.")
        await eventually(lambda: pool.fetchval("SELECT count(*) FROM projection.vectors"))
        found = await account.search("bees")

        assert "Orla keeps bees." in str(found)
        ran = [row[0] for row in await pool.fetch("SELECT query FROM pg_stat_statements")]
        assert any("routines.load_candidates(" in sql for sql in ran)
        grants = [sql for sql in ran if sql.startswith("GRANT memhouse_owner TO")]
        assert grants == ["GRANT memhouse_owner TO tenant WITH SET TRUE, INHERIT TRUE"]
        distance = "projection.negative_inner_product(embedding, '[1]')"
        plan = await pool.fetch(f"EXPLAIN VERBOSE SELECT {distance} FROM projection.vectors")
        assert "<#>" in str([row[0] for row in plan])  # the function was inlined


async def test_a_publication_of_all_tables_forbids_no_delete(site):
    """Providers make one for change capture, and for an upgrade without downtime."""
    tables = await site.tables()
    async with site.pool.acquire() as connection:
        await connection.execute("BEGIN; CREATE PUBLICATION everything FOR ALL TABLES")
        try:
            for table in tables:
                assert await connection.execute(f"DELETE FROM {table} WHERE false") == "DELETE 0"
        finally:
            await connection.execute("ROLLBACK")


async def test_the_system_authorities_check_the_certificate_and_its_name(
    hosted, files, monkeypatch
):
    url = f"{hosted.superuser_url}?sslrootcert=system"
    with pytest.raises(CommandFailed, match="certificate is not trusted"):
        await answer(url)

    monkeypatch.setenv("SSL_CERT_FILE", str(files["tls_ca_file"]))

    assert await answer(url) is True
    with pytest.raises(CommandFailed, match="mismatch"):
        await answer(url.replace("127.0.0.1", "localhost"))


async def test_parameters_reach_the_server_and_the_socket(hosted):
    query = "fallback_application_name=mine&options=-c%20work_mem%3D7MB&keepalives_count=9"
    connection = await DatabaseUrl.parse(f"{hosted.superuser_url}?{query}&sslsni=1").connect()
    try:
        sock = connection._transport.get_extra_info("socket")
        assert sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 9
        assert await connection.fetchval("SHOW application_name") == "mine"
        assert await connection.fetchval("SHOW work_mem") == "7MB"
    finally:
        await connection.close()


async def test_a_silent_host_uses_up_only_its_own_timeout(hosted):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = hosted.superuser_url.replace("@", f"@127.0.0.1:{silent.getsockname()[1]},")
        async with asyncio.timeout(60):
            assert await answer(f"{url}?connect_timeout=2&target_session_attrs=primary", "SELECT 1")


async def test_a_primary_stands_in_only_for_a_preferred_standby(hosted):
    url = f"{hosted.superuser_url}?target_session_attrs="

    assert await answer(f"{url}prefer-standby", "SELECT 1")
    with pytest.raises(CommandFailed, match="no server matches"):
        await answer(f"{url}standby")


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("channel_binding=require", "sslmode=verify-full&sslrootcert=system"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
        ("sslmode=verify-full&sslrootcert=/secret/nowhere", "sslrootcert names no file"),
        ("sslmode=secret", "sslmode can only be"),
        ("gssencmode=require", "gssencmode can only be disable or prefer"),
        ("require_auth=scram-sha-256", "require_auth is not supported"),
        ("connect_timeout=secret", "connect_timeout must be a whole number"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(query, complaint):
    with pytest.raises(InvalidParameter, match=complaint) as refusal:
        DatabaseUrl.parse(f"postgresql://me:secret@127.0.0.1/db?{query}")

    assert "secret" not in str(refusal.value)


async def test_a_demand_in_libpqs_variable_is_not_ignored_either(monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")

    with pytest.raises(CommandFailed, match="MEMHOUSE_DATABASE_URL cannot be used: the driver"):
        await answer("postgresql://me:secret@127.0.0.1:1/db")
