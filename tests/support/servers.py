"""The PostgreSQL and NATS that the tests run against."""

from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import asyncpg

from memhouse_deploy.embedded.nats import Nats
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_store import schema

PASSWORD = "for-tests"
LOGIN = "memhouse_tests"
TEMPLATE = "migrated"


@dataclass(frozen=True)
class Servers:
    """The addresses of a running PostgreSQL and NATS."""

    superuser_url: str
    nats_url: str

    def url(self, name, login=None):
        """The URL of a database, as the superuser unless a login is given."""
        parts = urlsplit(self.superuser_url)._replace(path=f"/{name}")
        if login:
            parts = parts._replace(netloc=f"{login}:{PASSWORD}@{parts.hostname}:{parts.port}")
        return parts.geturl()

    async def execute(self, *statements):
        connection = await asyncpg.connect(self.superuser_url)
        try:
            for statement in statements:
                await connection.execute(statement)
        finally:
            await connection.close()

    async def prepare(self):
        """Create the migrated database that each test copies, and the services' login."""
        await self.execute(f"CREATE DATABASE {TEMPLATE}")
        await schema.migrate(self.url(TEMPLATE))
        await self.execute(
            "SET scram_iterations = 1",  # or each new connection spends 10 ms on its password
            f"ALTER ROLE CURRENT_USER PASSWORD '{PASSWORD}'",
            f"CREATE ROLE {LOGIN} LOGIN NOINHERIT PASSWORD '{PASSWORD}'",
            *(f"GRANT memhouse_{service} TO {LOGIN}" for service in GRPC_SERVICES),
        )


@asynccontextmanager
async def embedded_servers(folder):
    """Run the servers that `memhouse up` runs."""
    postgres, nats = Postgres(folder / "postgres", PASSWORD), Nats(folder / "nats", PASSWORD)
    async with AsyncExitStack() as stack:
        for child in (await postgres.server(), await nats.server()):
            stack.push_async_callback(child.stop)
            await child.start()
        yield Servers(postgres.url("postgres"), nats.url)


@asynccontextmanager
async def servers_in_containers():
    """Run the servers in Docker, for `--containers`."""
    from testcontainers.community.nats import NatsContainer
    from testcontainers.community.postgres import PostgresContainer

    postgres = PostgresContainer("pgvector/pgvector:pg18", password=PASSWORD, driver=None)
    with postgres, NatsContainer("nats:2.9").with_command("--jetstream") as nats:
        yield Servers(postgres.get_connection_url(), nats.nats_uri())
