"""The time and the memory that an export and an import take, at two sizes.

python -m benchmarks.portability [MESSAGES...]. Each message gives a statement, and each 100 come
with a blob of 1 MB of random bytes, which has no text to rebuild. The model is scripted.
"""

import asyncio
import json
import os
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.dream import PEOPLE, Listener
from benchmarks.stack import load, until_idle
from tests.support.client import turn
from tests.support.commands import memhouse, up

BLOB_BYTES = 10**6


async def fill(client, messages):
    for number in range(messages // 100):
        await client.upload(random.Random(number).randbytes(BLOB_BYTES), f"{number}.bin")
    turns = [
        turn(f"I own the boat {n}.", PEOPLE[n % 5], session_id=f"s{n // 100}", group=True)
        for n in range(messages)
    ]
    await load(client, turns, unreadable=messages // 100)


def private_memory(process):
    """PostgreSQL's shared buffers are of a fixed size, and no process's own."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def processes(server):
    """The benchmark's children are the stack, with its servers, and the command."""
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            is_command = each.ppid() == os.getpid()
            name = "services" if each.pid == server.pid else "command" if is_command else "servers"
            yield name, each.pid, private_memory(each)


async def measure(step, server, work):
    before = {pid: memory for _, pid, memory in processes(server)}
    started, peak = time.perf_counter(), Counter()
    task = asyncio.ensure_future(work)
    while not (await asyncio.wait([task], timeout=0.1))[0]:
        for name, pid, memory in processes(server):
            peak[name] = max(peak[name], memory - before.get(pid, 0))
    growth = ", ".join(f"{name} +{size / 1e6:.0f} MB" for name, size in sorted(peak.items()))
    print(f"  {step}: {time.perf_counter() - started:.1f} s, {growth}", flush=True)
    return task.result()


async def command(folder, *arguments):
    ended = await memhouse(*arguments, "--json", data_dir=folder / "data")
    assert ended.code == 0, ended.err
    return json.loads(ended.out)


async def export_and_import(messages, folder, settings):
    source, destination, archive = folder / "a", folder / "b", str(folder / "account.zip")
    source.mkdir()
    destination.mkdir()
    async with up(source, **settings) as (server, client):
        await fill(client, messages)
        await measure("a command that does little", server, command(source, "operations", "lanes"))
        saved = await measure("export", server, command(source, "export", archive))
    async with up(destination, **settings) as (server, client):
        made = await measure("import", server, command(destination, "import", archive))
        imported = replace(client, admin_key=made["admin_key"])
        await measure("rebuild", server, until_idle(imported, unreadable=messages // 100))
    counts = saved["contents"]["counts"]
    print(
        f"  {counts['knowledge']:,} statements, {sum(counts.values()):,} records, "
        f"{counts['blobs']:,} blobs, {saved['size'] / 1e6:,.0f} MB"
    )


async def main(sizes):
    async with Listener() as model:
        settings = model.settings | {"experimental_extraction_batching": True}
        for messages in sizes:
            print(f"{messages:,} messages", flush=True)
            with TemporaryDirectory() as folder:
                await export_and_import(messages, Path(folder), settings)


if __name__ == "__main__":
    asyncio.run(main([int(size) for size in sys.argv[1:]] or [10_000, 100_000]))
