"""A search over 3,000 descendant scopes, beside the same search in one scope.

python -m benchmarks.descendants LOCOMO_JSON. Its messages and questions are LoCoMo's.
"""

import asyncio
import sys
from itertools import cycle
from pathlib import Path

from benchmarks import locomo
from benchmarks.peers.systems import mock_model, mock_settings
from benchmarks.stack import Stopwatch, load, throwaway_stack
from tests.support.client import turn

SCOPES = 3000
OWN_MESSAGES = 200
QUERIES = 60


async def fill(client, conversations):
    """Ada has a message in each scope, and Bo has all of his in the first."""
    texts = cycle(said.text for each in conversations for said in each.turns)
    places = [*(("bo", 0) for _ in range(OWN_MESSAGES)), *(("ada", n) for n in range(SCOPES))]
    turns = [
        turn(text, peer, scope_path=f"/projects/p{number}", session_id="chat")
        for (peer, number), text in zip(places, texts, strict=False)
    ]
    await load(client, turns)


async def measure(client, conversations):
    reads = {
        "In one scope": ("bo", "/projects/p0", False),
        f"In {SCOPES:,} scopes, of which the reader has used one": ("bo", "/projects", True),
        f"In {SCOPES:,} scopes, of which the reader has used all": ("ada", "/projects", True),
    }
    watches = {name: Stopwatch() for name in reads}
    for question in conversations[0].questions[:QUERIES]:
        for name, (peer, path, below) in reads.items():
            asked = client.search(question.text, peer, path, include_descendants=below)
            await watches[name].time(asked)
    for name, watch in watches.items():
        print(f"{name}: {watch}")


async def main(path):
    conversations = locomo.read(path)
    async with mock_model() as mock, throwaway_stack(**mock_settings(mock)) as stack:
        client = await stack.account("projects")
        await fill(client, conversations)
        await measure(client, conversations)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
