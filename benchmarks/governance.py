"""Times `audit verify` and erasures on `memhouse up`: python -m benchmarks.governance"""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
import psutil

from tests.support.client import turn
from tests.support.commands import client_file, memhouse, up
from tests.support.model import ScriptedModel
from tests.support.waiting import eventually

MESSAGES = 20_000
APPEND = """
    SELECT set_config('memhouse.account', (SELECT account_id::text FROM admin.accounts), true);
    SELECT ledger.append_audit(
        array_agg('key:' || gen_random_uuid()), array_agg('benchmark.filler'::text),
        array_agg(gen_random_uuid()), array_agg(NULL::uuid),
        array_agg(json_build_object('session_id', gen_random_uuid(),
                                    'content_hash', md5(n::text) || md5(n::text))::text),
        array_agg(NULL::text))
    FROM generate_series(1, 10000) n
"""


class Lockers(ScriptedModel):
    """Each message gives one fact about its speaker."""

    def _candidates(self, message):
        self.forget_claims()
        owner = message["speaker"].title()
        self.claims(message["text"], message["text"].replace("I own", f"{owner} owns"))
        return super()._candidates(message)


@asynccontextmanager
async def stack():
    with TemporaryDirectory() as name:
        async with Lockers() as model, up(Path(name), **model.settings) as (process, client):
            url = client_file(Path(name))["database_url"]
            async with asyncpg.create_pool(url, min_size=1) as pool:
                yield Path(name), psutil.Process(process.pid), client, pool


@contextmanager
def timed(what):
    started = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - started:.2f} s", flush=True)


async def time_audit():
    async with stack() as (folder, server, _, pool):
        for batches in (10, 90):
            for _ in range(batches):
                await pool.execute(APPEND)
            before = peak = server.memory_info().rss
            with timed("audit verify"):
                check = asyncio.create_task(memhouse("audit", "verify", data_dir=folder / "data"))
                while not (await asyncio.wait([check], timeout=0.02))[0]:
                    peak = max(peak, server.memory_info().rss)
            held = check.result().out.split(": ")[1].split(".")[0]
            print(f"  {held}, and all services grew by {(peak - before) / 1e6:.0f} MB")


async def time_erasures():
    """A quarter of the messages are Orla's. Sessions have 100 turns, and four speakers."""
    async with stack() as (_, _, client, pool):
        speakers, ids = ["orla", "bram", "cleo", "dara"], []
        for first in range(0, MESSAGES, 1000):
            turns = [
                turn(f"I own locker {n}.", speakers[n % 4], session_id=f"s{n // 100}", group=True)
                for n in range(first, first + 1000)
            ]
            ids += await client.batch(turns)

        async def is_idle():
            await asyncio.sleep(1)
            return not await pool.fetchval("SELECT count(*) FROM ledger.outbox")

        await eventually(is_idle, 3600)
        for named in ({"message_id": ids[1]}, {"session_id": "s7"}, {"peer_key": "orla"}):
            with timed("  complete"):
                with timed(f"Erasing a {next(iter(named))}\n  gone from reads"):
                    accepted = await client.admin.call("POST", "erasures", **named)
                path = f"erasures/{accepted['erasure_id']}"
                assert (await client.admin.call("GET", path, wait=300))["status"] == "completed"
            print(" ", {name: count for name, count in accepted["counts"].items() if count})


async def main():
    await time_audit()
    await time_erasures()


if __name__ == "__main__":
    asyncio.run(main())
