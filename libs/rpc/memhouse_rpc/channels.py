"""Calls to the services. The type of a request says which RPC it is for."""

from collections.abc import Mapping
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memhouse_rpc import status
from memhouse_rpc.catalogue import MAX_MESSAGE_BYTES, METHODS
from memhouse_store.guard import refuse_if_connection_held

Response = TypeVar("Response", bound=Message)

OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.enable_http_proxy", 0),
]


class Channels:
    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._by_address = {a: grpc.aio.insecure_channel(a, OPTIONS) for a in {*addresses.values()}}
        self._channels = {service: self._by_address[a] for service, a in addresses.items()}

    async def call(self, request: Message, response: type[Response], credential: str) -> Response:
        refuse_if_connection_held("A gRPC call")
        method = METHODS[type(request)]
        channel = self._channels[method.owner]
        rpc: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(method.path)
        try:
            answer = await rpc(
                request.SerializeToString(),
                timeout=method.timeout,
                metadata=(("authorization", f"Bearer {credential}"),),
            )
        except grpc.aio.AioRpcError as failure:
            raise status.from_grpc(failure, method.owner) from None
        return response.FromString(answer)

    async def not_serving(self) -> list[str]:
        return [name for name, channel in self._channels.items() if not await _serves(channel)]

    async def close(self) -> None:
        for channel in self._by_address.values():
            await channel.close(None)


async def _serves(channel: grpc.aio.Channel) -> bool:
    stub: Any = health_pb2_grpc.HealthStub(channel)  # its stubs list no methods
    try:
        answer = await stub.Check(health_pb2.HealthCheckRequest(), timeout=2)
    except grpc.aio.AioRpcError:
        return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
