"""The time and the memory that an export and an import take, at two sizes.

python -m benchmarks.portability [MESSAGES...]. Each message gives a statement, and each 100 come
with a blob of 1 MB. The model is scripted.
"""

import asyncio
import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.dream import PEOPLE, Listener
from tests.support.client import turn
from tests.support.commands import MEMHOUSE, environment, up
from tests.support.waiting import eventually

BLOB_BYTES = 10**6


async def fill(client, messages):
    for start in range(0, messages, 1000):
        await client.batch(
            [
                turn(f"I own the boat {n}.", PEOPLE[n % 5], session_id=f"s{n // 100}")
                for n in range(start, start + 1000)
            ]
        )
    for number in range(messages // 100):
        await client.upload(random.Random(number).randbytes(BLOB_BYTES), f"{number}.bin")

    async def is_extracted():
        await asyncio.sleep(2)
        lanes = (await client.admin.call("GET", "operations/lanes"))["lanes"]
        return not any(lane["pending"] or lane["running"] for lane in lanes)

    await eventually(is_extracted, 3600)


def own_memory(process):
    """PostgreSQL's shared buffers are of a fixed size, and no process's own."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


async def measure(server, folder, *arguments):
    stack = psutil.Process(server.pid)
    before = {each.pid: own_memory(each) for each in [stack, *stack.children(recursive=True)]}
    started, most = time.perf_counter(), {}
    command = await asyncio.create_subprocess_exec(
        *MEMHOUSE,
        *arguments,
        "--json",
        env=environment({"data_dir": folder / "data"}),
        stdout=asyncio.subprocess.PIPE,
    )
    while command.returncode is None:
        try:
            watched = [psutil.Process(command.pid), stack, *stack.children(recursive=True)]
            for each in watched:
                name = {command.pid: "command", server.pid: "services"}.get(each.pid, "others")
                most[name] = max(most.get(name, 0), own_memory(each) - before.get(each.pid, 0))
        except psutil.NoSuchProcess:
            pass
        await asyncio.sleep(0.1)
    assert command.returncode == 0
    growth = ", ".join(f"{name} +{size / 1e6:.0f} MB" for name, size in most.items())
    print(f"  {arguments[0]}: {time.perf_counter() - started:.1f} s, {growth}", flush=True)
    return json.loads(await command.stdout.read())


async def main(sizes):
    async with Listener() as model:
        settings = model.settings | {"experimental_extraction_batching": True}
        for messages in sizes:
            print(f"{messages:,} messages", flush=True)
            with TemporaryDirectory() as folder:
                source, destination, archive = (Path(folder, n) for n in ("a", "b", "account.zip"))
                source.mkdir()
                destination.mkdir()
                async with up(source, **settings) as (server, client):
                    await fill(client, messages)
                    saved = await measure(server, source, "export", str(archive))
                async with up(destination, **settings) as (server, _):
                    await measure(server, destination, "import", str(archive))
                counts = saved["contents"]["counts"]
                print(
                    f"  {counts['knowledge']:,} statements, {sum(counts.values()):,} records, "
                    f"{counts['blobs']:,} blobs, {saved['size'] / 1e6:,.0f} MB"
                )


if __name__ == "__main__":
    asyncio.run(main([int(size) for size in sys.argv[1:]] or [10_000, 100_000]))
