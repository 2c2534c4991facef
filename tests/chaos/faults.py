"""The faults that a chaos run injects. Each lasts as long as its `async with` block."""

import asyncio
import signal
from contextlib import asynccontextmanager
from dataclasses import dataclass

from tests.chaos.cluster import crash, wipe_jetstream

PAUSABLE_SERVICES = ("extraction", "extraction", "projection", "governance", "document")
FAULT_WEIGHTS = {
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
    """SIGKILL a replica, and start it again afterwards."""
    assert not replica.ended, f"{replica.log.stem} ended by itself"
    await replica.kill()
    yield
    await replica.start()


@asynccontextmanager
async def paused(replica):
    """Freeze a replica. It keeps its connections, and wakes up with leases that have expired."""
    replica.process.send_signal(signal.SIGSTOP)
    yield
    replica.process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def crashed(*servers):
    """Kill servers, and start them again afterwards. A NATS server comes back with no streams."""
    for server in servers:
        await crash(server)
        wipe_jetstream(server)
    yield
    await asyncio.gather(*(server.start() for server in servers))


@asynccontextmanager
async def misbehaving(provider, fault):
    """Make the model endpoint fail, hang or give malformed replies."""
    provider.fault = fault
    yield
    provider.fault = None


@dataclass(frozen=True)
class Fault:
    """A planned fault. Entering `injection` starts it, and leaving it ends it."""

    kind: str
    target: str  # a target has one fault at a time
    injection: object
    seconds: float


def schedule(cluster, count, lease_seconds, rng):
    """Plan random faults. Every kind comes once before any repeats, so a short run has them all."""
    kinds = rng.sample([*FAULT_WEIGHTS], len(FAULT_WEIGHTS))
    kinds += rng.choices([*FAULT_WEIGHTS], [*FAULT_WEIGHTS.values()], k=count)
    return [_fault(cluster, kind, lease_seconds, rng) for kind in kinds[:count]]


def _fault(cluster, kind, lease_seconds, rng):
    seconds = rng.uniform(1, 6)
    match kind:
        case "kill":
            replica = rng.choice(cluster.replicas)
            return Fault(kind, replica.log.stem, killed(replica), seconds / 2)
        case "pause":
            replica = rng.choice(cluster.replicas_of(rng.choice(PAUSABLE_SERVICES)))
            return Fault(kind, replica.log.stem, paused(replica), lease_seconds + seconds)
        case "postgresql":
            return Fault(kind, kind, crashed(cluster.postgres), seconds / 2)
        case "nats":  # one node, or all of them
            nodes = rng.choice([cluster.nats, [rng.choice(cluster.nats)]])
            return Fault(kind, kind, crashed(*nodes), seconds)
        case "blobs":
            return Fault(kind, kind, crashed(cluster.minio), seconds)
    return Fault(kind, "provider", misbehaving(cluster.provider, kind), seconds)
