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
from tests.chaos.provider import Provider
from tests.support import s3
from tests.support.client import Client
from tests.support.commands import MEMHOUSE, environment, memhouse
from tests.support.waiting import eventually


@dataclass
class Replica:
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
    """As a power cut would, but for what the kernel has yet to write."""
    main = psutil.Process(server.process.pid)
    main.suspend()
    for process in [*main.children(recursive=True), main]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    await server.stop()


def wipe(server: Child):
    shutil.rmtree(server.folder / "jetstream", ignore_errors=True)


@dataclass
class Cluster:
    folder: Path
    postgres: Child
    nats: list[Child]
    minio: Child
    provider: Provider
    database_url: str  # a superuser's
    http: aiohttp.ClientSession
    settings: dict
    replicas: list[Replica] = field(default_factory=list)

    def of(self, service):
        return [replica for replica in self.replicas if replica.service == service]

    @property
    def urls(self):
        return [f"http://127.0.0.1:{gateway.port}" for gateway in self.of("gateway")]

    async def add(self, service, port=None, **settings):
        log = self.folder / f"{service}-{len(self.of(service)) + 1}.log"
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
        """None while PostgreSQL is down."""
        with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            connection = await asyncpg.connect(self.database_url)
            try:
                return await connection.fetchval(query, *arguments)
            finally:
                connection.terminate()

    async def settle(self, patience=120):
        """Wait until no job is left, or until none has ended for so many seconds."""
        least, waited = float("inf"), 0
        while least and waited < patience:
            await asyncio.sleep(1)
            left = await self.value("SELECT count(*) FROM ledger.outbox")
            least, waited = (left, 0) if left is not None and left < least else (least, waited + 1)


@asynccontextmanager
async def cluster(folder, replicas=2, nats_nodes=1, pgbouncer=False, **chosen):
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
        provider = await stack.enter_async_context(Provider())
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
            **chosen,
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
        whole = Cluster(folder, database, nodes, minio, provider, postgres.url(), http, settings)
        try:
            async with asyncio.TaskGroup() as starts:
                for name in SERVICES:
                    for port in ports[name]:
                        starts.create_task(whole.add(name, port))
            yield whole
        finally:
            for replica in whole.replicas:
                await replica.kill()
