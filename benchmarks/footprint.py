"""Measures the size of an install, the memory of an idle stack, and how long a start takes.

python -m benchmarks.footprint [install] [stack]. It needs Linux. A megabyte is 1,000,000 bytes.
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.stack import until_idle
from tests.support.commands import up

ROOT = Path(__file__).parents[1]
MB = 1_000_000
IDLE_SECONDS = 75  # by then, parser processes and spare database connections have closed
STARTS = 3
PEOPLE = 20
REMARKS = (
    "I live in {place}, near the old harbour.",
    "my sister moved to {place} last spring, and I visit her every month",
    "I am allergic to sesame. Can you suggest a snack for the train to {place}?",
    "I work as a nurse in {place}, mostly on night shifts.",
    "thanks, that helps",
)
PLACES = ("Lisbon", "Oslo", "Nairobi", "Osaka")


def megabytes_on_disk(*folders):
    """Whole blocks, as `du` counts them. A file with several links counts once."""
    found = (path.lstat() for folder in folders for path in folder.rglob("*"))
    return sum({each.st_ino: each.st_blocks * 512 for each in found}.values()) / MB


def measure_install(folder):
    """Run the README's `make demo` in a copy of the repository, with nothing downloaded yet."""
    clone, cache, programs = folder / "clone", folder / "cache", folder / "programs"
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    folder.chmod(0o755)  # under root, PostgreSQL runs as another user
    places = {"MEMHOUSE_CACHE_DIR": str(cache), "MEMHOUSE_PROGRAMS_DIR": str(programs)}
    subprocess.run(
        ["make", "demo"], cwd=clone, env=os.environ | places, check=True, stdout=subprocess.DEVNULL
    )
    source = [clone / name for name in ("libs", "services", "deploy", "cli")]
    subprocess.run([sys.executable, "-m", "compileall", "-q", *source], check=True)
    environment, own = megabytes_on_disk(clone / ".venv"), megabytes_on_disk(*source)
    print(f"Install: {environment + own:.0f} MB, of which its own code is {own:.0f} MB")
    print(f"First-run downloads: {megabytes_on_disk(cache, programs):.0f} MB on disk")


def report_memory(moment, server):
    """RSS counts a shared page once for each process that has touched it, and PSS once in all."""
    parts = defaultdict(list)
    for process in (root := psutil.Process(server.pid), *stack_children(root)):
        name = "memhouse" if process is root else process.name()
        parts[name].append(process.memory_full_info())
    parts["all"] = [memory for each in parts.values() for memory in each]
    print(moment)
    for name, each in parts.items():
        rss, pss = sum(m.rss for m in each) / MB, sum(m.pss for m in each) / MB
        print(f"  {name:12} {len(each):3} processes  RSS {rss:4.0f} MB  PSS {pss:4.0f} MB")


def stack_children(root):
    """Its descendants, and the shells that watch the servers, which have no parent among them."""
    children = root.children(recursive=True)
    servers = {child.pid for child in children}
    orphans = [pid for pid in psutil.pids() if pid not in servers and _session(pid) in servers]
    return [*children, *map(psutil.Process, orphans)]


def _session(pid):
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None


async def search(client, person=0):
    """Return the seconds that it took."""
    started = time.perf_counter()
    question = {"query": "Where do I live?", "scope_path": "/", "peer_key": f"person-{person}"}
    answer = await client.call("POST", "search", **question)
    assert answer["candidates"], answer
    assert not answer.get("warnings"), answer
    return time.perf_counter() - started


async def converse(client, person):
    for remark in REMARKS:
        content = remark.format(place=PLACES[person % len(PLACES)])
        speaker = {"peer_key": f"person-{person}", "peer_name": f"Person {person}"}
        await client.call(
            "POST", "ingest", session_id="chat", scope_path="/", content=content, **speaker
        )


async def use(client):
    """Twenty people write at once, a document is added, and then they all search at once."""
    await asyncio.gather(*(converse(client, person) for person in range(PEOPLE)))
    await client.upload((ROOT / "docs" / "architecture.md").read_bytes(), "architecture.md")
    await until_idle(client)
    await asyncio.gather(*(search(client, person) for person in range(PEOPLE)))


async def measure_used_stack(folder, title):
    print(title)
    async with up(folder) as (server, client):
        await use(client)
        report_memory("Just after use", server)
        await asyncio.sleep(IDLE_SECONDS)
        report_memory(f"Idle for {IDLE_SECONDS} s after use", server)
        first, second = [await search(client) * 1000 for _ in range(2)]
        print(f"The next search takes {first:.0f} ms, and the one after it {second:.0f} ms")


async def measure_starts(folder):
    ready, answered = [], []
    for number in range(STARTS):
        started = time.perf_counter()
        async with up(folder) as (server, client):
            ready.append(time.perf_counter() - started)
            await search(client)
            answered.append(time.perf_counter() - started)
            if number == 0:
                report_memory("Just after a later start and its first search", server)
    for title, seconds in (("is ready", ready), ("has answered a search", answered)):
        print(f"A later start {title} after {statistics.median(seconds):.1f} s (median)")


async def measure_stack(folder):
    await measure_used_stack(folder, "A first start")
    await measure_starts(folder)
    await measure_used_stack(folder, "A later start")


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["install", "stack"]
    with TemporaryDirectory() as scratch:
        if "install" in chosen:
            measure_install(Path(scratch))
        if "stack" in chosen:
            asyncio.run(measure_stack(Path(scratch)))
