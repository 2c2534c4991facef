"""What `memhouse serve` runs: the chosen services, with their probes, metrics and gateway."""

import asyncio
import gc
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack
from functools import partial

from memhouse_deploy import process, rest, telemetry, wiring
from memhouse_deploy.failures import CommandFailed, ServerUnavailable
from memhouse_deploy.listening import health_probe_server
from memhouse_deploy.model_config import describe_models
from memhouse_deploy.process import Process
from memhouse_deploy.settings import Settings
from memhouse_jobs.kinds import Lane
from memhouse_telemetry import metrics

log = logging.getLogger(__name__)


def select_lanes(services: Collection[str], names: Sequence[str] | None) -> list[Lane]:
    """Check the value of `--lanes`. None means every lane."""
    if names is None:
        return list(Lane)
    available = [lane for lane, service in wiring.SERVICE_BY_LANE.items() if service in services]
    if not {*names} <= {*available}:
        offered = ", ".join(available) or "none"
        raise CommandFailed(f"--lanes may name only the lanes of these services: {offered}.")
    return [Lane(name) for name in names]


async def serve_until_cancelled(
    settings: Settings, services: Collection[str], lanes: Collection[Lane], *, wait: bool
) -> None:
    """With `wait`, keep trying to start while PostgreSQL or NATS is down."""
    services = sorted({*services})
    async with AsyncExitStack() as stack:
        stack.enter_context(telemetry.exporting(settings, "+".join(services)))
        health = await stack.enter_async_context(health_probe_server(settings))
        listener = None
        if "gateway" in services:
            listener = stack.enter_context(rest.bind(settings.http_listen))
        start = partial(process.running, settings, services, lanes, health)
        running = await _start_process(lambda: stack.enter_async_context(start()), wait=wait)
        addresses = dict(running.addresses)
        if listener:
            await stack.enter_async_context(rest.serving(listener, running.channels, settings))
            addresses["gateway"] = "http://{}:{}".format(*listener.getsockname())
        if "extraction" in services:
            log.info(describe_models(settings))
        log.info("Serving %s", ", ".join(f"{name} at {addresses[name]}" for name in services))
        stack.callback(log.info, "Draining")
        stack.push_async_callback(health.drain)
        gc.freeze()  # or each full collection would stop all calls to walk the loaded modules
        await asyncio.Event().wait()


async def _start_process(start: Callable[[], Awaitable[Process]], *, wait: bool) -> Process:
    last_logged = None
    while True:
        try:
            return await start()
        except ServerUnavailable as error:
            if not wait:
                raise
            metrics.SERVER_UP.clear()
            metrics.SERVER_UP.labels(error.server).set(0)
            if str(error) != last_logged:
                log.warning("Waiting. %s", last_logged := str(error))
        await asyncio.sleep(1)
