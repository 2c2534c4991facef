"""Real servers and any number of service processes on loopback, each of which can be killed."""

import asyncio
import json
import secrets
import shutil
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import asyncpg
import psutil

from memhouse_deploy.embedded.child import Child, free_port
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_deploy.settings import GRPC_SERVICES, SERVICES
from tests.chaos import servers
from tests.chaos.faulty_model import FaultyModel
from tests.support import s3
from tests.support.client import Client
from tests.support.commands import MEMHOUSE, environment, memhouse
from tests.support.waiting import eventually


@dataclass
class Replica:
    """One `memhouse serve` process. It can be killed, and started again on the same port."""

    service: str
    port: int
    log: Path
    settings: dict
    process: subprocess.Popen | None = None

    async def start(self):
        listen = dict.fromkeys(("grpc_listen", "http_listen"), f"127.0.0.1:{self.port}")
        with self.log.open("ab") as output:
            begins = output.tell()
            self.process = await asyncio.create_subprocess_exec(
                *(*MEMHOUSE, "serve", self.service, "--wait"),
                env=environment(self.settings | listen),
                stdout=output,
                stderr=output,
            )
        await eventually(lambda: b"Serving" in self.log.read_bytes()[begins:] or self.ended, 300)
        assert not self.ended, self.log.read_text()[-2000:]

    @property
    def ended(self):
        return self.process is None or self.process.returncode is not None

    async def kill(self):
        if not self.ended:
            self.process.kill()
            await self.process.wait()


async def crash(server: Child):
    """Kill a server and its children at once. Unlike a power cut, this loses no buffered write."""
    main = psutil.Process(server.process.pid)
    main.suspend()
    for process in [*main.children(recursive=True), main]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    await server.stop()


def wipe_jetstream(server: Child):
    """Delete a stopped NATS server's streams. Other servers have no such folder."""
    shutil.rmtree(server.folder / "jetstream", ignore_errors=True)


@dataclass
class Cluster:
    """The servers, the model endpoint and the service replicas of one chaos run."""

    folder: Path
    postgres: Child
    nats: list[Child]
    minio: Child
    provider: FaultyModel
    database_url: str  # a superuser's
    http: aiohttp.ClientSession
    settings: dict
    replicas: list[Replica] = field(default_factory=list)

    def replicas_of(self, service):
        return [replica for replica in self.replicas if replica.service == service]

    @property
    def urls(self):
        return [f"http://127.0.0.1:{gateway.port}" for gateway in self.replicas_of("gateway")]

    async def add_replica(self, service, port=None, **settings):
        log = self.folder / f"{service}-{len(self.replicas_of(service)) + 1}.log"
        self.replicas.append(
            replica := Replica(service, port or free_port(), log, self.settings | settings)
        )
        await replica.start()
        return replica

    async def account(self, name):
        made = await memhouse("account", "create", name, "--json", **self.settings)
        keys = json.loads(made.out)
        return Client(
            self.http, self.urls[0], keys["api_key"], keys["admin_key"], keys["account_id"], name
        )

    async def value(self, query, *arguments):
        """The query's one value, or None while PostgreSQL is down."""
        with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            connection = await asyncpg.connect(self.database_url)
            try:
                return await connection.fetchval(query, *arguments)
            finally:
                connection.terminate()

    async def settle(self, stall_seconds=120):
        """Wait until no job is left, or until their number has not fallen for `stall_seconds`."""
        least, waited = float("inf"), 0
        while least and waited < stall_seconds:
            await asyncio.sleep(1)
            left = await self.value("SELECT count(*) FROM ledger.outbox")
            least, waited = (left, 0) if left is not None and left < least else (least, waited + 1)


@asynccontextmanager
async def running_cluster(folder, replicas=2, nats_nodes=1, pgbouncer=False, **overrides):
    """Start the servers, migrate, and start `replicas` processes of each service."""
    async with AsyncExitStack() as stack:

        async def started(server):
            stack.push_async_callback(server.stop)
            await server.start()
            return server

        postgres = Postgres(folder / "postgres", secrets.token_hex(8))
        database = await started(await postgres.server(max_connections=300))
        await postgres.create_database()
        nats_url, nodes = await servers.nats_nodes(folder, nats_nodes)
        await asyncio.gather(*map(started, nodes))
        host, minio = await s3.minio(folder / "minio")
        await started(minio)
        provider = await stack.enter_async_context(FaultyModel())
        ports = {name: [free_port() for _ in range(replicas)] for name in SERVICES}
        settings = {
            "database_url": postgres.url(),
            "nats_url": nats_url,
            "nats_replicas": nats_nodes,
            "signing_key": secrets.token_hex(24),
            "operator_key": secrets.token_hex(24),
            "blob_s3_url": (await s3.new_bucket(host)).url("blobs"),
            "blob_s3_access_key": s3.ACCESS_KEY,
            "blob_s3_secret_key": s3.SECRET_KEY,
            **{
                f"{name}_address": "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in ports[name])
                for name in GRPC_SERVICES
            },
            **provider.settings,
            **overrides,
        }

        async def migrated():  # a new NATS cluster first elects its leader
            return (await memhouse("migrate", **settings)).code == 0

        await eventually(migrated)
        settings["database_url"] = await postgres.create_service_login(secrets.token_hex(8))
        if pgbouncer:
            pooled_url, pooler = servers.pgbouncer(folder, settings["database_url"])
            await started(pooler)
            settings |= {"database_url": pooled_url, "database_prepared_statements": False}
        timeout = aiohttp.ClientTimeout(total=70)
        http = await stack.enter_async_context(aiohttp.ClientSession(timeout=timeout))
        cluster = Cluster(folder, database, nodes, minio, provider, postgres.url(), http, settings)
        try:
            async with asyncio.TaskGroup() as starts:
                for name in SERVICES:
                    for port in ports[name]:
                        starts.create_task(cluster.add_replica(name, port))
            yield cluster
        finally:
            for replica in cluster.replicas:
                await replica.kill()
