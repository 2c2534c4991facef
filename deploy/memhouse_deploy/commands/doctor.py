"""`doctor`: checks the servers, the services and each model role, and says what to fix."""

from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable

from memhouse.admin.v1 import models_pb2, operations_pb2
from memhouse.errors import MemhouseError
from memhouse_deploy import servers
from memhouse_deploy.commands.remote import call
from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.model_config import model_config
from memhouse_deploy.odd_names import warnings_of
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain
from memhouse_jobs.kinds import Lane
from memhouse_models import health_checks
from memhouse_models.transport import Transport
from memhouse_rpc.channels import Channels
from memhouse_store.database import Store
from memhouse_workers.broker import NatsFailure
from memhouse_workers.streams import stream_name

# What was checked, whether it is well, and the detail. None is a warning, which fails nothing.
Finding = tuple[str, bool | None, str]
VERDICTS = {True: "ok", False: "FIX", None: "warn"}


async def _postgresql(settings: Settings) -> str:
    async with servers.postgresql(settings) as pool:
        await servers.require_migrated(Store(pool, "admin", lambda _: None))
        return f"version {await servers.version(pool)}, and up to date"


async def _nats(settings: Settings) -> str:
    async with servers.nats(settings) as broker:
        try:
            for lane in Lane:
                await broker.jetstream.stream_info(stream_name(lane))
        except NatsFailure:
            raise CommandFailed(
                "A stream is missing: turn JetStream on and run `memhouse migrate`."
            ) from None
    return f"all {len(Lane)} streams are there"


async def _finding(subject: str, check: Awaitable[str]) -> Finding:
    try:
        return subject, True, await check
    except (CommandFailed, MemhouseError) as failure:
        return subject, False, str(failure)


async def _findings(settings: Settings) -> AsyncIterator[Finding]:
    found = with_client_file(settings)
    if found.database_url or found.nats_url:
        yield await _finding("PostgreSQL", _postgresql(found))
        yield await _finding("NATS", _nats(found))
    elif not found.addresses and not settings.model_provider:
        yield "stack", False, f"None has run in {DataDir.of(settings).path}: start `memhouse up`."
    channels = Channels(found.addresses, settings.tls)
    down = await channels.not_serving()
    await channels.close()
    for name, address in found.addresses.items():
        state = f"Not serving at {address}: start it." if name in down else f"serving at {address}"
        yield name, name not in down, state
    if "admin" in found.addresses and "admin" not in down and found.admin_key:
        report = await call(settings, "admin_key", operations_pb2.CheckNamesRequest)
        for warning in warnings_of(report):
            yield "names", None, warning
        for check in (await call(settings, "admin_key", models_pb2.CheckModelsRequest))["checks"]:
            yield check["role"], not check["error_class"], check["summary"]
    if settings.model_provider or settings.embedding_provider:
        config = model_config(settings)
        transport = Transport(config.pool_size, config.timeout_seconds)
        own = await health_checks.of_settings(config, transport)
        await transport.close()
        for each in own:
            yield f"{each.role} (as set here)", not each.error_class, each.summary


async def doctor(arguments: Namespace, settings: Settings) -> None:
    faults = 0
    async for subject, well, detail in _findings(settings):
        # A warning is escaped already, and its spaces are what it is there to show.
        shown = detail if well is None else plain(detail)
        print(f"{VERDICTS[well]:4} {subject}: {shown}", flush=True)
        faults += well is False
    if faults:
        raise CommandFailed(f"Checks that failed: {faults}.")
