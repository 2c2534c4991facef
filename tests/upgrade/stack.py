"""A real `memhouse up`, a release's or today's, with the helpers of a test's deployment."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import asyncpg

from memhouse_workers.broker import Broker
from tests.support.client import Client
from tests.support.commands import MEMHOUSE, client_file, environment
from tests.support.deployment import Deployment
from tests.support.waiting import eventually


class Stack(Deployment):
    def __init__(self, exits, folder, found, pool, broker, http):
        super().__init__(exits, {}, pool, broker)
        self.data_dir, self.log = folder / "data", folder / "up.log"
        self.http, self.url, self.addresses = http, found["url"], found["grpc"]
        self._found = found

    @property
    def operator(self):
        return Client(self.http, self.url, self._found["operator_key"])

    @property
    def first_account(self):
        keys = self._found["api_key"], self._found["admin_key"]
        return Client(self.http, self.url, *keys, name=self._found["account"])


@asynccontextmanager
async def running_up(folder, settings, release=None):
    """Run it on `folder`/data. Without a release, it is today's."""
    program = (release.program,) if release else MEMHOUSE
    variables = release.environment(settings) if release else environment(settings)
    folder.mkdir(exist_ok=True)
    with (log := folder / "up.log").open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *(*program, "up", f"--data-dir={folder / 'data'}", "--port=0"),
            env=variables,
            stdout=output,
            stderr=output,
        )
    async with AsyncExitStack() as exits:
        exits.push_async_callback(process.wait)
        exits.callback(lambda: process.returncode is None and process.terminate())
        await eventually(
            lambda: "is ready" in log.read_text() or process.returncode is not None, 240
        )
        assert process.returncode is None, log.read_text()
        found = client_file(folder)
        pool = await exits.enter_async_context(
            asyncpg.create_pool(found["database_url"], min_size=1)
        )
        broker = await Broker.connect(found["nats_url"])
        exits.push_async_callback(broker.close)
        http = await exits.enter_async_context(aiohttp.ClientSession())
        yield Stack(exits, folder, found, pool, broker, http)
