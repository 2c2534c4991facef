"""Times BEAM's chats with the local models: python -m benchmarks.local_chats BEAM_JSON [CHATS]

The clock runs from the first request until every message is searchable: its facts are committed,
its keywords and vectors are indexed, and no lane has work left.
"""

import asyncio
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import beam
from benchmarks.chats import load_chats
from benchmarks.stack import cpu_seconds
from tests.support.commands import up


async def measure(pid, client, chats):
    before, started = cpu_seconds(pid), time.monotonic()
    count = len(await load_chats(client, chats))
    seconds, used = time.monotonic() - started, cpu_seconds(pid) - before
    characters = sum(len(turn["content"]) for chat in chats for turn in chat.turns.values())
    by_program = ", ".join(f"{name} {1000 * each / count:.1f}" for name, each in used.most_common())
    print(f"{count} messages of {characters // count} characters, searchable in {seconds:.1f} s")
    print(f"Messages a second: {count / seconds:.1f}")
    print(f"CPU a message: {1000 * used.total() / count:.1f} ms ({by_program})")


async def main(path, count="4"):
    chats = beam.read(Path(path))[: int(count)]
    with TemporaryDirectory() as folder:
        async with up(Path(folder)) as (process, client):
            await measure(process.pid, client, chats)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
