"""`up`, `serve`, `migrate` and `download`."""

import asyncio
import gc
import json
import logging
import shlex
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial

from memhouse_deploy import process, rest, servers, telemetry, wiring
from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.embedded.stack import embedded_stack
from memhouse_deploy.failures import CommandFailed, ServerAway
from memhouse_deploy.listening import answering_probes
from memhouse_deploy.process import Process
from memhouse_deploy.settings import Settings
from memhouse_jobs.kinds import Lane
from memhouse_models import local_embedder
from memhouse_models.downloads import cache_dir, spacy_model
from memhouse_telemetry import metrics

log = logging.getLogger(__name__)

FIRST_MESSAGE = {
    "session_id": "hello",
    "scope_path": "/",
    "peer_key": "orla",
    "peer_name": "Orla",
    "content": "I keep bees.",
}


def models_in_use(settings: Settings) -> str:
    remote = settings.model_provider == "openai"
    extractor = f"openai ({settings.model_ingest})" if remote else "local (spaCy rules, English)"
    remote = settings.embedding_provider == "openai"
    embedder = f"openai ({settings.embedding_model})" if remote else "local (all-MiniLM-L6-v2)"
    return f"Extractor: {extractor}. Embedder: {embedder}."


async def up(arguments: Namespace, settings: Settings) -> None:
    settings = settings.model_copy(update={"data_dir": arguments.data_dir or settings.data_dir})
    data = DataDir.of(settings)
    async with AsyncExitStack() as exits:
        exits.enter_context(telemetry.reporting(settings, "memhouse"))
        stack = await exits.enter_async_context(embedded_stack(settings, arguments.port))
        find = f"MEMHOUSE_DATA_DIR={shlex.quote(str(data.path))} " if settings.data_dir else ""
        print(
            f"memhouse is ready at {stack.url}. Ctrl-C stops it.\n"
            f"{models_in_use(settings)}\n"
            f"Keys and addresses are in {data.client_file}. Try:\n\n"
            f"  curl {stack.url}/api/v1/ingest \\\n"
            f"    -H 'Authorization: Bearer {stack.api_key}' \\\n"
            f"    -d '{json.dumps(FIRST_MESSAGE)}'\n"
            f"  {find}memhouse search 'Who keeps bees?' --peer orla\n\n"
            f"For the console at {stack.url}/console, first choose a name and a password:\n\n"
            f"  {find}memhouse sign-in YOUR_KEY --first --name 'Your Name'\n",
            flush=True,
        )
        gc.freeze()  # or each full collection would stop all calls to walk the loaded modules
        await stack.keep_alive()


def _lanes(arguments: Namespace) -> list[Lane]:
    if arguments.lanes is None:
        return list(Lane)
    names = [name for listed in arguments.lanes for name in listed.split(",")]
    workable = [lane for lane, owner in wiring.WORKED_BY.items() if owner in arguments.services]
    if not {*names} <= {*workable}:
        offered = ", ".join(workable) or "none"
        raise CommandFailed(f"--lanes may name only the lanes of these services: {offered}.")
    return [Lane(name) for name in names]


async def serve(arguments: Namespace, settings: Settings) -> None:
    settings = with_client_file(settings) if settings.data_dir else settings
    services, lanes = sorted({*arguments.services}), _lanes(arguments)
    async with AsyncExitStack() as stack:
        stack.enter_context(telemetry.reporting(settings, "+".join(services)))
        health = await stack.enter_async_context(answering_probes(settings))
        listener = None
        if "gateway" in services:
            listener = stack.enter_context(rest.bind(settings.http_listen))
        start = partial(process.running, settings, services, lanes, health)
        running = await _patiently(lambda: stack.enter_async_context(start()), arguments.wait)
        places = dict(running.addresses)
        if listener:
            await stack.enter_async_context(rest.serving(listener, running.channels, settings))
            places["gateway"] = "http://{}:{}".format(*listener.getsockname())
        if "extraction" in services:
            log.info(models_in_use(settings))
        log.info("Serving %s", ", ".join(f"{name} at {places[name]}" for name in services))
        stack.callback(log.info, "Draining")
        stack.push_async_callback(health.drain)
        gc.freeze()
        await asyncio.Event().wait()


async def _patiently(start: Callable[[], Awaitable[Process]], wait: bool) -> Process:
    said = None
    while True:
        try:
            return await start()
        except ServerAway as away:
            if not wait:
                raise
            metrics.SERVER_UP.clear()
            metrics.SERVER_UP.labels(away.server).set(0)
            if str(away) != said:
                log.warning("Waiting. %s", said := str(away))
        await asyncio.sleep(1)


async def migrate(arguments: Namespace, settings: Settings) -> None:
    await servers.migrate(with_client_file(settings))
    print("The database and the streams are up to date.")


async def download(arguments: Namespace, settings: Settings) -> None:
    await local_embedder.download()
    await spacy_model()
    print(f"The local models are in {cache_dir()}.")
