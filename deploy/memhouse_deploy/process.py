"""Runs any set of services and lanes in this process, and stops them in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from google.protobuf.message import Message

from memhouse_deploy import connections, wiring
from memhouse_deploy.disk_space import waiting_for_room, watched_folders
from memhouse_deploy.idle_memory import release_when_idle
from memhouse_deploy.listening import listen
from memhouse_deploy.model_config import model_config
from memhouse_deploy.readiness import Readiness
from memhouse_deploy.settings import GRPC_SERVICES, Settings
from memhouse_jobs.kinds import Lane
from memhouse_models.gateway import ModelGateway
from memhouse_models.transport import Transport
from memhouse_rpc.authentication import Authenticator, RecheckingAuthenticator
from memhouse_rpc.channels import Channels
from memhouse_rpc.disk_guard import DiskGuard
from memhouse_rpc.handler import RpcHandler
from memhouse_rpc.health import Health
from memhouse_rpc.server import Server
from memhouse_rpc.throttling import CallLimits, RateLimit
from memhouse_rpc.tokens import TokenSigner
from memhouse_store.clock import Clock, system_clock
from memhouse_store.database import Store
from memhouse_workers.cancellation import cancel_and_wait
from memhouse_workers.rate_sharing import charging_reported_calls, report_calls
from memhouse_workers.runner import JobRunner
from memhouse_workers.service import Dependencies, Loop, Service
from memhouse_workers.streams import LIMITS
from memhouse_workers.worker import Worker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Process:
    """A running process: how to reach its own services and those that it calls."""

    addresses: dict[str, str]  # of every service that it can call, its own included
    channels: Channels


@asynccontextmanager
async def running(
    settings: Settings,
    services: Collection[str],
    lanes: Collection[Lane] = tuple(Lane),
    health: Health | None = None,
    clock: Clock = system_clock,
) -> AsyncIterator[Process]:
    """Run the services, and the workers of their lanes, for the length of the block.

    The REST gateway is started separately. Workers stop before the gRPC server, which they need for
    their commits.
    """
    own, health = [name for name in GRPC_SERVICES if name in services], health or Health()
    _require_settings(settings, services, lanes)
    async with AsyncExitStack() as stack:
        if own:
            process = await _start_services(stack, settings, own, lanes, health, clock)
        else:
            process = _open_channels(stack, settings, settings.addresses, {})
        await health.set_serving(True)
        yield process


def _open_channels(
    stack: AsyncExitStack,
    settings: Settings,
    addresses: dict[str, str],
    local_handlers: Mapping[type[Message], RpcHandler],
) -> Process:
    channels = Channels(addresses, settings.tls, local_handlers if settings.direct_calls else None)
    stack.push_async_callback(channels.close)
    return Process(addresses, channels)


def _require_settings(
    settings: Settings, services: Collection[str], lanes: Collection[Lane]
) -> None:
    """Fail at start if a model provider or the address of a remote service is missing."""
    if {"extraction", "admin"} & {*services}:
        settings.required("model_provider", "it is either openai or local")
    for name in services:
        own_lanes = wiring.lanes_worked(name, lanes)
        for_lanes = [callee for lane in own_lanes for callee in wiring.LANE_CALLS.get(lane, ())]
        for callee in (*wiring.CALLS.get(name, ()), *for_lanes):
            if callee not in services:
                settings.required(f"{callee}_address", f"{name} calls {callee} there")


def _call_limits(settings: Settings) -> CallLimits:
    if not settings.rate_limit:
        return CallLimits(settings.max_calls)
    return CallLimits(settings.max_calls, RateLimit(settings.rate_limit, settings.rate_burst))


async def _start_services(
    stack: AsyncExitStack,
    settings: Settings,
    names: Sequence[str],
    lanes: Collection[Lane],
    health: Health,
    clock: Clock,
) -> Process:
    signer = TokenSigner(
        settings.required("signing_key", "every service needs the same 32+ characters"), clock
    )
    pool = await stack.enter_async_context(connections.postgresql(settings))
    replicas = await stack.enter_async_context(connections.replicas(settings))
    broker = await stack.enter_async_context(connections.nats(settings))
    stores = [Store(pool, name, broker.signal, clock=clock) for name in names]
    for store in stores:
        await connections.require_migrated(store)
    limits = _call_limits(settings)
    disks = DiskGuard(watched_folders(settings, names), settings.min_free_disk_mib)
    disks.measure()
    server = Server(health, limits, disks)
    own = dict.fromkeys(names, listen(server, settings))
    process = _open_channels(stack, settings, settings.addresses | own, server.rpcs)
    config = model_config(settings)
    transport = Transport(config.pool_size, config.timeout_seconds)
    stack.push_async_callback(transport.close)
    authenticator = Authenticator(stores[0], signer, settings.operator_key)  # any role will do
    rechecking = RecheckingAuthenticator(stores[0], signer, settings.operator_key)
    authenticators = {"projection": rechecking} if settings.database_replica_urls else {}
    loops: list[Loop] = []
    if limits.rate:
        await stack.enter_async_context(charging_reported_calls(limits.rate, broker))
        loops.append(partial(report_calls, limits.rate, broker))
    for store in stores:
        runner = JobRunner(store, signer, timedelta(seconds=settings.lease_seconds), limits.load)
        dependencies = Dependencies(store, broker, process.channels, signer, runner, replicas)
        service = await wiring.build(dependencies, ModelGateway(store, config, transport), settings)
        service = replace(service, handlers=waiting_for_room(service.handlers, disks))
        for servicer in service.servicers:
            server.add(servicer, authenticators.get(store.service, authenticator), store)
        loops += [*service.loops, *_workers(service, dependencies, lanes, settings)]
    await server.start()
    stack.push_async_callback(server.stop, settings.drain_seconds)
    readiness = Readiness(settings, store, broker, health)
    loops += [readiness.probe_forever, readiness.report_forever, disks.measure_forever]
    loops.append(release_when_idle)
    tasks = [asyncio.create_task(_restart_on_failure(each)) for each in loops]
    stack.push_async_callback(cancel_and_wait, tasks, patience=settings.drain_seconds + 3)
    return process


def _workers(
    service: Service, dependencies: Dependencies, lanes: Collection[Lane], settings: Settings
) -> list[Loop]:
    limits = LIMITS | {Lane.INGEST: settings.ingest_queue_limit}
    return [
        partial(
            Worker(
                lane, limits[lane], service.handlers, dependencies.runner, dependencies.broker
            ).run,
            settings.drain_seconds,
        )
        for lane in wiring.lanes_worked(dependencies.store.service, lanes)
    ]


async def _restart_on_failure(loop: Loop) -> None:
    while True:
        try:
            await loop()
        except Exception:
            log.exception("A background loop failed, and starts again")
        await asyncio.sleep(1)
