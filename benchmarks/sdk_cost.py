"""The CPU that a model call costs through the `openai` SDK, beside the whole pipeline's.

python -m benchmarks.sdk_cost LOCOMO.json. It needs `pip install "openai[aiohttp]"`.
"""

import asyncio
import statistics
import time
from argparse import ArgumentParser
from contextlib import AsyncExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import openai
import psutil
import uvloop

from benchmarks.beside_release import idle, of_user
from benchmarks.peers.systems import mock_model, mock_settings
from benchmarks.script import Script
from memhouse_models.chat import Dialect
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.prompt import Prompt
from memhouse_models.transport import Transport
from tests.upgrade.stack import running_up

MESSAGES, BATCH = 1500, 500
ROUNDS, CALLS, CLIENTS = 7, 200, 10

TEXT = "I own the red kite 7. " + "It has been a long week, and there is much to tell. " * 3
TURNS = [{"id": f"m{n}", "name": "Orla", "speaker": "orla", "text": TEXT} for n in range(6)]
SCHEMA = {"type": "object", "properties": {f"field{n}": {"type": "string"} for n in range(12)}}
PROMPT = Prompt("Extract the facts. " * 200, {"anchors": [], "messages": TURNS}, SCHEMA, 4096)
BODIES = {
    "chat/completions": Dialect().body("for-memhouse", PROMPT),
    "embeddings": {"model": "mock", "input": [TEXT], "encoding_format": "base64"},
}


async def cpu_ms(call):
    async def client():
        for _ in range(CALLS // CLIENTS):
            await call()

    began = time.process_time()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return (time.process_time() - began) * 1000 / CALLS


def typed(sdk, path, body):
    return (sdk.embeddings if path == "embeddings" else sdk.chat.completions).create(**body)


def raw(sdk, path, body):
    return sdk.post(path, body=body, cast_to=object)


async def compare_clients(url):
    async with AsyncExitStack() as exits:
        transport = Transport(64, 120)
        exits.push_async_callback(transport.close)
        endpoint = Endpoint(ModelRole.INGEST_EXTRACTOR, "openai", 128_000, "m", url, "key")
        ways = {"memhouse's transport": partial(transport.post, endpoint)}
        for name, http in (("httpx", None), ("aiohttp", openai.DefaultAioHttpClient())):
            sdk = openai.AsyncOpenAI(base_url=url, api_key="key", max_retries=0, http_client=http)
            await exits.enter_async_context(sdk)
            ways |= {f"SDK, {name}, {way.__name__}": partial(way, sdk) for way in (typed, raw)}
        times = {(name, path): [] for name in ways for path in BODIES}
        for _ in range(ROUNDS):
            for (name, path), each in times.items():
                each.append(await cpu_ms(partial(ways[name], path, BODIES[path])))
    for (name, path), each in times.items():
        print(f"{name}, {path}: {statistics.median(each):.2f} ms of CPU a call")


async def measure_pipeline(url, locomo):
    turns = [of_user(*each) for each in enumerate(islice(Script(locomo), MESSAGES))]
    with TemporaryDirectory() as folder:
        async with running_up(Path(folder), mock_settings(url)) as stack:
            (up,) = (child for child in psutil.Process().children() if "up" in child.cmdline())
            before = sum(up.cpu_times()[:2])
            for at in range(0, MESSAGES, BATCH):
                await stack.first_account.batch(turns[at : at + BATCH])
            await idle([stack])
            spent = (sum(up.cpu_times()[:2]) - before) * 1000 / MESSAGES
            print(f"The pipeline, without PostgreSQL and NATS: {spent:.2f} ms of CPU a message")
            for role, calls in await stack.rows(
                "SELECT role, sum(calls)::bigint FROM ledger.daily_usage GROUP BY 1"
            ):
                print(f"  {role}: {calls / MESSAGES:.3f} calls a message")


async def main(locomo):
    async with mock_model() as url:
        await compare_clients(url)
        await measure_pipeline(url, locomo)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.sdk_cost", description=__doc__)
    parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file")
    uvloop.run(main(parser.parse_args().locomo))
