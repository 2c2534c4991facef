"""Memory, minute by minute, under steady messages, searches, contexts and documents.

python -m benchmarks.soak LOCOMO_JSON [MINUTES]. Pages of files are left out: the kernel takes those
back over time, which could hide a leak.
"""

import asyncio
import statistics
import sys
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import uvloop

from benchmarks.peers.systems import Memhouse, mock_model
from benchmarks.script import Script
from tests.support.client import Client

WARM_MINUTES = 3


async def steadily(call, per_second, seconds):
    began = time.monotonic()
    async with asyncio.TaskGroup() as calls:
        for number in range(int(per_second * seconds)):
            await asyncio.sleep(began + number / per_second - time.monotonic())
            calls.create_task(call())


def calls_of(system, script):
    """Each with how many are made a second."""
    questions, client = cycle(script.questions), Client(system.http, system.url, system.key)

    async def say():
        await system.accept(next(script))

    async def search():
        asked = next(questions)
        await system.search(asked.conversation, asked.reader, asked.text)

    async def context():
        asked = next(questions)
        reading = {"scope_path": f"/{asked.conversation}", "peer_key": asked.reader.lower()}
        await client.call("POST", "context", **reading)

    async def upload():
        text = "\n\n".join(asked.text for asked in islice(questions, 50))
        await client.upload(text, f"{script.said}.md")

    return {say: 25, search: 5, context: 2, upload: 0.1}


async def main(path, minutes=15):
    async with mock_model() as mock, Memhouse.started(mock) as system:
        calls, medians = calls_of(system, Script(path)), []
        load = asyncio.gather(*map(partial(steadily, seconds=minutes * 60), calls, calls.values()))
        for minute in range(1, minutes + 1):
            samples = [
                await asyncio.sleep(5, system.megabytes(with_files=False)) for _ in range(12)
            ]
            medians.append(statistics.median(samples))
            waiting = await system.count(system.UNFINISHED)
            print(f"Minute {minute}: {medians[-1]:.1f} MiB, {waiting} runs unfinished", flush=True)
        await load
    slope, _ = statistics.linear_regression(range(WARM_MINUTES, minutes), medians[WARM_MINUTES:])
    print(f"After minute {WARM_MINUTES}: {slope:+.2f} MiB a minute")


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
