"""The faults. Each holds its victim for as long as its `async with` block lasts."""

import asyncio
import signal
from contextlib import asynccontextmanager
from dataclasses import dataclass

from tests.chaos.cluster import crash, wipe

WORKERS = ("extraction", "extraction", "projection", "governance", "document")
WEIGHTS = {
    "kill": 7,
    "pause": 2,
    "postgresql": 2,
    "nats": 2,
    "blobs": 1,
    "fail": 1,
    "hang": 1,
    "rubbish": 1,
}


@asynccontextmanager
async def killed(replica):
    assert not replica.ended, f"{replica.log.stem} ended by itself"
    await replica.kill()
    yield
    await replica.start()


@asynccontextmanager
async def paused(replica):
    replica.process.send_signal(signal.SIGSTOP)
    yield
    replica.process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def crashed(*servers):
    """A NATS server comes back with an empty store."""
    for server in servers:
        await crash(server)
        wipe(server)
    yield
    await asyncio.gather(*(server.start() for server in servers))


@asynccontextmanager
async def misbehaving(provider, fault):
    provider.fault = fault
    yield
    provider.fault = None


@dataclass(frozen=True)
class Fault:
    kind: str
    victim: str  # one fault at a time for each
    holding: object
    seconds: float


def schedule(cluster, count, lease_seconds, dice):
    """Every kind comes once before any comes twice, so that a short run has them all."""
    kinds = dice.sample([*WEIGHTS], len(WEIGHTS))
    kinds += dice.choices([*WEIGHTS], [*WEIGHTS.values()], k=count)
    return [_fault(cluster, kind, lease_seconds, dice) for kind in kinds[:count]]


def _fault(cluster, kind, lease_seconds, dice):
    seconds = dice.uniform(1, 6)
    match kind:
        case "kill":
            replica = dice.choice(cluster.replicas)
            return Fault(kind, replica.log.stem, killed(replica), seconds / 2)
        case "pause":
            replica = dice.choice(cluster.of(dice.choice(WORKERS)))
            return Fault(kind, replica.log.stem, paused(replica), lease_seconds + seconds)
        case "postgresql":
            return Fault(kind, kind, crashed(cluster.postgres), seconds / 2)
        case "nats":  # one node, or all of them
            nodes = dice.choice([cluster.nats, [dice.choice(cluster.nats)]])
            return Fault(kind, kind, crashed(*nodes), seconds)
        case "blobs":
            return Fault(kind, kind, crashed(cluster.minio), seconds)
    return Fault(kind, "provider", misbehaving(cluster.provider, kind), seconds)
