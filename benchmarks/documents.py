"""Times documents on `memhouse up` with the local provider: python -m benchmarks.documents"""

import asyncio
import random
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil

from benchmarks.stack import until_idle
from tests.support.commands import up
from tests.support.connectors import connect, sync, synced
from tests.support.files import pdf
from tests.support.waiting import eventually

TEAMS = ["finance", "support", "legal", "platform", "design", "sales", "security", "logistics"]
PLACES = ["Cork", "Oslo", "Lyon", "Porto", "Ghent", "Turin", "Graz", "Malmo"]
THINGS = ["laptops", "pallets", "invoices", "contracts", "badges", "parcels", "servers", "forms"]
SENTENCES = [
    "The {team} team in {place} keeps {n} {thing} in room {m}.",
    "Requests for more than {n} {thing} need approval from the {team} lead.",
    "If anything is unclear, ask before you go on, since {thing} are hard to replace.",
    "This section explains how {thing} are handled, and why that matters to {team}.",
    "Check the list twice, and write down what you find while it is fresh in your mind.",
    "It may seem slow at first, but it saves time when the {thing} arrive in {place}.",
]


def handbook(pages, seed):
    """About 400 words a page. A third of the sentences state a fact."""
    chance = random.Random(seed)

    def sentence():
        words = {
            "team": TEAMS,
            "place": PLACES,
            "thing": THINGS,
            "n": range(2, 900),
            "m": range(99),
        }
        return chance.choice(SENTENCES).format(**{k: chance.choice(v) for k, v in words.items()})

    return pdf(*([" ".join(sentence() for _ in range(7)) for _ in range(4)] for _ in range(pages)))


@asynccontextmanager
async def stack():
    with TemporaryDirectory() as name:
        async with up(Path(name), allowed_folders=name) as (process, client):
            yield Path(name), psutil.Process(process.pid), client


async def time_pdfs():
    async with stack() as (_, _, client):
        for seed, pages in enumerate((10, 100, 100, 100, 1000)):
            content, started = handbook(pages, seed), time.monotonic()
            fields = {"scope_path": f"/{seed}", "peer_key": "orla"}
            uploaded = await client.upload(content, "handbook.pdf", **fields)
            search = partial(client.search, "pallets", scope_path=f"/{seed}")
            await eventually(partial(search, types=["chunk"]), 600)
            searchable = time.monotonic() - started
            while (status := await client.document(uploaded, "orla"))["status"] == "pending":
                pass
            assert await search(types=["knowledge"])
            seconds = time.monotonic() - started
            print(
                f"{pages} pages, {status['chunk_count']} chunks: searchable by its uploader in "
                f"{searchable:.1f} s, completed in {seconds:.1f} s"
            )


async def weigh_an_upload():
    async with stack() as (_, server, client):
        await client.add("Warm up.")
        before = peak = server.memory_info().rss
        adding = asyncio.create_task(client.add(random.Random(0).randbytes(100 * 2**20), "a.bin"))
        while not (await asyncio.wait([adding], timeout=0.005))[0]:
            peak = max(peak, server.memory_info().rss)
        status = adding.result()["last_error_class"]
        print(f"100 MiB upload ({status}): all services grew by {(peak - before) / 1e6:.0f} MB")


async def time_syncs():
    async with stack() as (folder, _, client):
        for n in range(5000):
            (path := folder / "files" / str(n % 50) / f"{n}.txt").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(f"Depot {n} stocks rope.")

        started = time.monotonic()
        source = SimpleNamespace(fields={"kind": "folder", "location": str(folder / "files")})
        await connect(client, source, interval_seconds=86_400)
        await until_idle(client)
        files = (await synced(client))["connector"]["file_count"]
        print(f"First sync and indexing of {files} files: {time.monotonic() - started:.0f} s")
        audit = await client.admin.call("POST", "audit/verify")
        started = time.monotonic()
        await sync(client)
        print(f"Second sync: {time.monotonic() - started:.1f} s")
        [after] = (await client.admin.call("POST", "audit/verify"))["chains"]
        assert after["entry_count"] == audit["chains"][0]["entry_count"] + 1, "It made a version."


async def main():
    for measure in (weigh_an_upload, time_pdfs, time_syncs):
        await measure()


if __name__ == "__main__":
    asyncio.run(main())
