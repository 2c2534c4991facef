"""The embedded stack: both servers and every service, on one data directory."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import asyncpg

from memhouse.admin.v1 import admin_pb2
from memhouse.errors import Unavailable
from memhouse_deploy import process, rest
from memhouse_deploy.embedded.ballast import adjust_ballast, keep_ballast
from memhouse_deploy.embedded.child import Child, require_room_to_start
from memhouse_deploy.embedded.data_dir import OF_FIRST_ACCOUNT, DataDir
from memhouse_deploy.embedded.log_files import keep_bounded
from memhouse_deploy.embedded.migration import migrate
from memhouse_deploy.embedded.nats import Nats
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_deploy.embedded.stack_process import ProcessRecord
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import SERVICES, Settings
from memhouse_rpc.channels import Channels
from memhouse_store.concurrently import finish_all


@dataclass(frozen=True)
class Stack:
    """A running embedded stack: its address, its keys and its server processes."""

    url: str
    api_key: str
    admin_key: str
    channels: Channels
    children: list[Child]
    data: DataDir

    async def keep_alive(self) -> None:
        """Look after the servers, the logs and the ballast, until it is cancelled."""
        logs = [self.data.log_file, *(child.log_file for child in self.children)]
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(keep_bounded(logs))
            tasks.create_task(keep_ballast(self.data.ballast_file))
            for child in self.children:
                tasks.create_task(child.keep_alive())


@contextmanager
def _blaming_a_full_disk(data: DataDir) -> Iterator[None]:
    """Any step of a start can fail on a full disk, and few of them would say so."""
    try:
        yield
    except (CommandFailed, Unavailable, OSError, asyncpg.PostgresError):
        require_room_to_start(data.path)
        raise


async def _start_together(children: list[Child]) -> None:
    """Fail only when no start is still under way, so that none outlives the clean-up."""
    await finish_all(*map(Child.start, children))


@asynccontextmanager
async def embedded_stack(settings: Settings, port: int) -> AsyncIterator[Stack]:
    data = DataDir.of(settings)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(rest.bind(f"127.0.0.1:{port}"))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        stack.enter_context(data.locked())
        stack.enter_context(_blaming_a_full_disk(data))
        adjust_ballast(data.ballast_file)
        record = stack.enter_context(ProcessRecord(data, url).kept())
        secret = data.secrets()
        postgres = Postgres(data.path / "postgres", secret["superuser_password"])
        nats = Nats(data.path / "nats", secret["nats_token"])
        children = [await nats.server(), await postgres.server()]
        for child in children:
            stack.push_async_callback(child.stop)
        await _start_together(children)
        await postgres.create_database()
        shared = {
            "database_url": postgres.url(),
            "nats_url": nats.url,
            "signing_key": secret["signing_key"],
            "operator_key": secret["operator_key"],
        }
        await migrate(settings.model_copy(update=shared))
        own = {
            "database_url": await postgres.create_service_login(secret["service_password"]),
            "database_disk": data.path / "postgres",
            "grpc_listen": "127.0.0.1:0",
            "model_provider": settings.model_provider or "local",
        }
        running = await stack.enter_async_context(
            process.running(settings.model_copy(update=shared | own), SERVICES)
        )
        if "api_key" not in secret:
            secret = data.secrets(**await _first_account(running.channels, secret["operator_key"]))
        keys = {name: secret[name] for name in OF_FIRST_ACCOUNT}
        disk = {
            "database_disk": str(own["database_disk"]),
            "min_free_disk_mib": settings.min_free_disk_mib,
        }
        data.write("client.json", {"url": url, **keys, "grpc": running.addresses, **shared, **disk})
        # REST opens last, so client.json is current by the time that /api/ready answers.
        named = settings.model_copy(update={"account": secret["account"]})
        await stack.enter_async_context(rest.serving(listener, running.channels, named))
        record.set_phase("running")
        stack.callback(record.set_stopping)
        yield Stack(url, secret["api_key"], secret["admin_key"], running.channels, children, data)


async def _first_account(channels: Channels, operator_key: str) -> dict[str, str]:
    # An earlier start may have been killed between making an Account and saving its keys.
    request = admin_pb2.CreateAccountRequest(name=f"first-{secrets.token_hex(4)}")
    made = await channels.call(request, admin_pb2.CreateAccountResponse, operator_key)
    return {"account": request.name, "api_key": made.api_key, "admin_key": made.admin_key}
