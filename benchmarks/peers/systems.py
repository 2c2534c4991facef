"""The systems to compare, each behind the same few calls, and on its default settings."""

import asyncio
import json
import shutil
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import asyncpg
import psutil

from memhouse_deploy.embedded.child import Child, accepts, free_port
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_models.downloads import DownloadError, cached, spacy_model
from tests.support.commands import client_file, run, up
from tests.support.waiting import eventually
from tests.upgrade.releases import RELEASES, installed

OFFLINE = {
    **dict.fromkeys(("DO_NOT_TRACK", "ORT_DISABLE_TELEMETRY"), "1"),
    **dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_OFFLINE"), "1"),
    **dict.fromkeys(("MEM0_TELEMETRY", "LANGSMITH_TRACING"), "False"),
    "AWS_EC2_METADATA_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


@dataclass
class System:
    url: str
    key: str
    http: aiohttp.ClientSession
    database: asyncpg.Connection
    pid: int

    async def call(self, verb, path, body=None):
        headers = {"Authorization": f"Bearer {self.key}"}
        async with self.http.request(verb, self.url + path, json=body, headers=headers) as response:
            assert response.ok, await response.text()
            return json.loads(await response.read())

    async def count(self, query):
        return await self.database.fetchval(query)

    async def bytes_written(self):
        """The size of its tables and indexes, and how much write-ahead log there has been."""
        return await self.database.fetchrow(
            "SELECT pg_database_size(current_database()), (pg_current_wal_lsn() - '0/0')::bigint"
        )

    def megabytes(self, *, with_files=True):
        """Resident, in all of its processes but PostgreSQL's. Ours include NATS."""
        main = psutil.Process(self.pid)
        own = [p for p in (main, *main.children(recursive=True)) if p.name() != "postgres"]
        used = [process.memory_info() for process in own]
        return sum(each.rss if with_files else each.rss - each.shared for each in used) / 2**20


@asynccontextmanager
async def connected(kind, url, key, database_url, pid):
    database = await asyncpg.connect(database_url)
    assert await database.fetchval("SHOW fsync") == "on"
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=600)) as http:
        yield kind(url, key, http, database, pid)
    await database.close()


class Memhouse(System):
    FACTS = "SELECT count(*) FROM projection.vectors WHERE type = 1"
    UNFINISHED = "SELECT count(*) FROM (SELECT FROM ledger.outbox LIMIT 1000) some_jobs"

    @classmethod
    @asynccontextmanager
    async def started(cls, mock, release=None, **more):
        with TemporaryDirectory() as folder:
            async with up(Path(folder), release, **mock_settings(mock), **more) as (
                process,
                client,
            ):
                found = client_file(Path(folder))
                place = (client.url, client.key, found["database_url"], process.pid)
                async with connected(cls, *place) as system:
                    system.client_file = found
                    yield system

    @staticmethod
    def fields(said):
        return {
            "scope_path": f"/{said.conversation}",
            "session_id": said.session,
            "group": True,
            "peer_key": said.speaker.lower(),
            "peer_name": said.speaker,
            "occurred_at": said.at.isoformat(),
            "content": said.text,
        }

    async def accept(self, said):
        return (await self.call("POST", "/api/v1/ingest", self.fields(said)))["data"]["message_id"]

    async def remember(self, said):
        await self.call("GET", f"/api/v1/ingest/{await self.accept(said)}?wait=30")

    async def search(self, conversation, reader, query):
        asked = {"scope_path": f"/{conversation}", "peer_key": reader.lower(), "query": query}
        found = await self.call("POST", "/api/v1/search", asked)
        return [each["text"] for each in found["data"]["candidates"]]


class LatestRelease(Memhouse):
    @classmethod
    @asynccontextmanager
    async def started(cls, mock):
        async with super().started(mock, await installed(RELEASES[-1])) as system:
            yield system

    @staticmethod
    def fields(said):
        """It has no `group`: it makes one of any session id that two people use."""
        return {name: value for name, value in Memhouse.fields(said).items() if name != "group"}


class Hindsight(System):
    FACTS = "SELECT count(*) FROM memory_units WHERE embedding IS NOT NULL AND fact_type = 'world'"
    UNFINISHED = "SELECT count(*) FROM async_operations WHERE status IN ('pending', 'processing')"

    @classmethod
    @asynccontextmanager
    async def started(cls, mock):
        programs = await environment("hindsight", "hindsight-api-slim==1.2.0", "openai<3")

        def variables(database_url, port):
            chosen = {
                "HOST": "127.0.0.1",
                "PORT": port,
                "DATABASE_URL": database_url,
                "LOG_LEVEL": "warning",
                "RERANKER_PROVIDER": "rrf",
                **dict.fromkeys(("LLM_PROVIDER", "EMBEDDINGS_PROVIDER"), "openai"),
                **dict.fromkeys(("LLM_MODEL", "EMBEDDINGS_OPENAI_MODEL"), "for-hindsight"),
                **dict.fromkeys(("LLM_API_KEY", "EMBEDDINGS_OPENAI_API_KEY"), "none"),
                **dict.fromkeys(("LLM_BASE_URL", "EMBEDDINGS_OPENAI_BASE_URL"), mock),
            }
            return {f"HINDSIGHT_API_{name}": value for name, value in chosen.items()}

        async with peer(cls, [programs / "hindsight-api"], variables) as system:
            yield system

    async def accept(self, said, later=True):
        item = {"content": f"{said.speaker}: {said.text}", "timestamp": said.at.isoformat()}
        path = f"/v1/default/banks/{said.conversation}/memories"
        await self.call("POST", path, {"items": [item], "async": later})

    async def remember(self, said):
        await self.accept(said, later=False)

    async def search(self, conversation, reader, query):
        path = f"/v1/default/banks/{conversation}/memories/recall"
        return [
            each["text"] for each in (await self.call("POST", path, {"query": query}))["results"]
        ]


class Mem0(System):
    """It has no queue: a message is accepted when its fact is stored."""

    FACTS = "SELECT count(*) FROM mem0 WHERE vector IS NOT NULL"
    UNFINISHED = "SELECT 0"

    @classmethod
    @asynccontextmanager
    async def started(cls, mock):
        packages = ("mem0ai[nlp]==2.2.1", "psycopg[binary,pool]", "fastapi", "uvicorn[standard]")
        programs = await environment("mem0", *packages)
        english = next(p for p in (await spacy_model()).parents if p.name == "site-packages")

        def variables(database_url, port):
            openai = {"OPENAI_BASE_URL": mock, "OPENAI_API_KEY": "none"}
            return {"DATABASE_URL": database_url, "PORT": port, "PYTHONPATH": english, **openai}

        command = [programs / "python", "-P", Path(__file__).with_name("mem0_server.py")]
        async with peer(cls, command, variables) as system:
            yield system

    async def accept(self, said):
        message = {"role": "user", "content": f"{said.speaker}: {said.text}"}
        await self.call("POST", "/memories", {"messages": [message], "user_id": said.conversation})

    remember = accept

    async def search(self, conversation, reader, query):
        asked = {"query": query, "filters": {"user_id": conversation}, "top_k": 10}
        return [each["memory"] for each in (await self.call("POST", "/search", asked))["results"]]


async def environment(name, *packages):
    async def install(folder):
        uv = shutil.which("uv", path=Path(sys.executable).parent)
        for command in (
            ("venv", "--allow-existing", "--python", sys.executable, folder),
            ("pip", "install", "--compile-bytecode", "--python", folder / "bin/python", *packages),
        ):
            if (ended := await run(uv, *command)).code:
                raise DownloadError(ended.err)

    return await cached(f"peer-{name}", packages[0], install) / "bin"


@asynccontextmanager
async def peer(kind, command, variables):
    """Its PostgreSQL is the embedded stack's, with the same settings."""
    with TemporaryDirectory() as scratch:
        folder, port = Path(scratch), free_port()
        postgres = Postgres(folder / "postgres", "for-benchmarks")
        database = await postgres.server()
        chosen = OFFLINE | {"HOME": folder} | variables(postgres.url(), port)
        (folder / "peer").mkdir()
        words = ["env", *(f"{name}={value}" for name, value in chosen.items()), *map(str, command)]
        server = Child(kind.__name__, words, folder / "peer", partial(accepts, port))
        try:
            await database.start()
            await postgres.create_database()
            await server.start()
            url = f"http://127.0.0.1:{port}"
            async with connected(kind, url, "none", postgres.url(), server.process.pid) as system:
                yield system
        finally:
            if server.process:
                server.process.kill()  # it need not finish its backlog
            await server.stop()
            await database.stop()


def mock_settings(url):
    """The settings that point memhouse's chat model and embedder at the mock."""
    settings = {"model_ingest": "for-memhouse", "embedding_model": "mock"}
    for role in ("model", "embedding"):
        settings |= {f"{role}_provider": "openai", f"{role}_base_url": url}
    return settings


@asynccontextmanager
async def mock_model():
    port = free_port()
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "benchmarks.mock", str(port)
    )
    try:
        await eventually(partial(accepts, port))
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        await process.wait()
