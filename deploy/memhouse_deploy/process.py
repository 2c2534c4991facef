"""Runs any set of services and lanes in this process, and stops them in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from memhouse.errors import Unavailable
from memhouse_deploy import servers, wiring
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.model_config import model_config
from memhouse_deploy.settings import GRPC_SERVICES, Settings
from memhouse_lanes.attempts import Attempts
from memhouse_lanes.service import Loop, Service, Wiring
from memhouse_lanes.stopping import stop
from memhouse_lanes.streams import LIMITS
from memhouse_lanes.worker import DRAIN_SECONDS, Worker
from memhouse_models.gateway import ModelGateway
from memhouse_models.transport import Transport
from memhouse_rpc.authentication import Authenticator
from memhouse_rpc.channels import Channels
from memhouse_rpc.server import Server
from memhouse_rpc.tokens import Signer
from memhouse_store.database import Store
from memhouse_store.runs import LANE_OF, Lane

log = logging.getLogger(__name__)

GRPC_DRAIN_SECONDS = 3
HEALTH_SECONDS = 2


@dataclass(frozen=True)
class Process:
    addresses: dict[str, str]  # of every service that it can call, its own included
    channels: Channels


@asynccontextmanager
async def running(
    settings: Settings,
    services: Collection[str],
    lanes: Collection[Lane] = tuple(Lane),
) -> AsyncIterator[Process]:
    """`rest.serving` adds the gateway. Workers stop before gRPC, which their commits need."""
    own = [name for name in GRPC_SERVICES if name in services]
    _check(settings, services, lanes)
    async with AsyncExitStack() as stack:
        server, addresses = Server(), settings.addresses
        if own:
            addresses |= dict.fromkeys(own, _listen(server, settings.grpc_listen))
        channels = Channels(addresses)
        stack.push_async_callback(channels.close)
        if own:
            await _start(stack, settings, own, lanes, server, channels)
        yield Process(addresses, channels)


def _check(settings: Settings, services: Collection[str], lanes: Collection[Lane]) -> None:
    if {"extraction", "admin"} & {*services}:
        settings.required("model_provider", "it is either openai or local")
    for name in services:
        own_lanes = [lane for lane in lanes if wiring.WORKED_BY.get(lane) == name]
        for_lanes = [callee for lane in own_lanes for callee in wiring.LANE_CALLS.get(lane, ())]
        for callee in (*wiring.CALLS.get(name, ()), *for_lanes):
            if callee not in services:
                settings.required(f"{callee}_address", f"{name} calls {callee} there")


def _listen(server: Server, address: str) -> str:
    """Return the address at which this process calls itself."""
    host = address.rpartition(":")[0]
    try:
        port = server.listen(address)
    except RuntimeError:
        raise CommandFailed(
            f"Cannot listen on {address} (MEMHOUSE_GRPC_LISTEN): the port is taken or not ours."
        ) from None
    return f"{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{port}"


async def _start(
    stack: AsyncExitStack,
    settings: Settings,
    names: Sequence[str],
    lanes: Collection[Lane],
    server: Server,
    channels: Channels,
) -> None:
    signer = Signer(settings.required("signing_key", "every service needs the same 32+ characters"))
    engine = await stack.enter_async_context(servers.postgresql(settings))
    broker = await stack.enter_async_context(servers.nats(settings))
    config = model_config(settings)
    transport = Transport(config.pool_size, config.timeout_seconds)
    stack.push_async_callback(transport.close)
    loops: list[Loop] = []
    for name in names:
        store = Store(engine, name, broker.signal)
        await servers.require_migrated(store)
        attempts = Attempts(store, signer, timedelta(seconds=settings.lease_seconds))
        wired = Wiring(store, broker, channels, signer, attempts)
        service = await wiring.build(name, wired, ModelGateway(store, config, transport), settings)
        for servicer in service.servicers:
            server.add(servicer, Authenticator(store, signer, settings.operator_key))
        loops += [*service.loops, *_workers(service, wired, lanes, settings)]
    await server.start()
    stack.push_async_callback(server.stop, GRPC_DRAIN_SECONDS)
    await server.set_serving(True)
    loops.append(partial(_report_health, server, store))
    tasks = [asyncio.create_task(_keep_running(each)) for each in loops]
    stack.push_async_callback(stop, tasks, patience=DRAIN_SECONDS + 3)


def _workers(
    service: Service, wired: Wiring, lanes: Collection[Lane], settings: Settings
) -> list[Loop]:
    limits = LIMITS | {Lane.INGEST: settings.ingest_queue_limit}
    return [
        Worker(lane, limits[lane], service.handlers, wired.attempts, wired.broker).run
        for lane in {LANE_OF[kind] for kind in service.handlers} & {*lanes}
    ]


async def _report_health(server: Server, store: Store) -> None:
    """Without NATS a service still serves, as its jobs wait in the outbox."""
    while True:
        await asyncio.sleep(HEALTH_SECONDS)
        try:
            async with store.unit_of_work(None):
                serving = True
        except Unavailable:
            serving = False
        await server.set_serving(serving)


async def _keep_running(loop: Loop) -> None:
    while True:
        try:
            await loop()
        except Exception:
            log.exception("A background loop failed, and starts again")
        await asyncio.sleep(1)
