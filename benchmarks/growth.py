"""What accepting, committing and refreshing cost at 10,000 and at 100,000 stored messages.

python -m benchmarks.growth LOCOMO_JSON. Two stacks take turns, so both meet the same machine.
"""

import statistics
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import uvloop

from benchmarks.peers.measures import idle
from benchmarks.peers.systems import Memhouse, mock_model
from benchmarks.script import Script
from memhouse_deploy.embedded.child import free_port
from tests.support.telemetry import total_of

SIZES = (10_000, 100_000)
ROUNDS = 7
MESSAGES = 100  # in a round, one after another
NO_DREAMS = {"dream_budget_share": 0, "dream_min_changes": 10_000}
COSTS = {
    "accept": ("memhouse_rpc_seconds_sum", {"method": "Ingest"}),
    "commit": ("memhouse_rpc_seconds_sum", {"method": "CommitExtraction"}),
    "refresh": ("memhouse_attempt_seconds_sum", {"kind": "refresh"}),
}


@dataclass
class Grown:
    system: Memhouse
    script: Script
    metrics_listen: str

    async def fill(self, size):
        for _ in range(size // 1000):
            messages = list(map(self.system.fields, islice(self.script, 1000)))
            await self.system.call("POST", "/api/v1/ingest/batch", {"messages": messages})
        await idle(self.system)

    async def _seconds(self):
        async with self.system.http.get(f"http://{self.metrics_listen}/metrics") as response:
            scraped = await response.text()
        return {cost: total_of(scraped, name, **labels) for cost, (name, labels) in COSTS.items()}

    async def round(self):
        """Milliseconds a message, by the service's own metrics."""
        before = await self._seconds()
        for said in islice(self.script, MESSAGES):
            await self.system.remember(said)
        await idle(self.system)
        after = await self._seconds()
        return {cost: (after[cost] - before[cost]) * 1000 / MESSAGES for cost in COSTS}


async def main(path):
    async with AsyncExitStack() as stack:
        mock, grown = await stack.enter_async_context(mock_model()), []
        for size in SIZES:
            listen = f"127.0.0.1:{free_port()}"
            started = Memhouse.started(mock, metrics_listen=listen, **NO_DREAMS)
            grown.append(Grown(await stack.enter_async_context(started), Script(path), listen))
            await grown[-1].fill(size)
        rounds = [[await each.round() for each in grown] for _ in range(ROUNDS)]
    for cost in COSTS:
        small, large = (statistics.median(r[at][cost] for r in rounds) for at in (0, 1))
        print(f"{cost}: {small:.2f} and {large:.2f} ms a message, {large / small:.2f} times")


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1])))
