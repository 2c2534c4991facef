"""gRPC's health service: whether a process is alive, and whether it can serve."""

from collections.abc import Iterable

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

LIVENESS = "live"  # it answers SERVING for as long as the event loop runs


class Health:
    """The liveness and readiness that a process reports."""

    def __init__(self) -> None:
        self._servicer = health.aio.HealthServicer()
        self._names = [""]
        self._draining = False

    def add_to(self, server: grpc.aio.Server, names: Iterable[str] = ()) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._servicer, server)
        self._names += [name for name in names if name not in self._names]

    async def set_serving(self, serving: bool) -> None:
        states, serving = health_pb2.HealthCheckResponse, serving and not self._draining
        await self._servicer.set(LIVENESS, states.SERVING)
        for name in self._names:
            await self._servicer.set(name, states.SERVING if serving else states.NOT_SERVING)

    async def drain(self) -> None:
        """Report not serving from now on, so that load balancers send no more calls."""
        self._draining = True
        await self.set_serving(False)
