"""Calls to the services. The type of a request says which RPC it is for."""

import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import grpc
from cachetools import TTLCache
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memhouse.wire import status
from memhouse.wire.catalogue import BY_NAME, METHODS
from memhouse.wire.json_codec import Json, request_of, to_json
from memhouse.wire.tls import Tls, open_channel
from memhouse_store.connection_guard import refuse_if_connection_held
from memhouse_telemetry import tracing

if TYPE_CHECKING:  # a command that only calls need not load a server
    from memhouse_rpc.handler import RpcHandler

log = logging.getLogger(__name__)

OF_TLS = re.compile(r"ssl|tls|handshake|certificate|peer name|hostname verif", re.IGNORECASE)
REMIND_SECONDS = 60
OPTIONS = [
    # A replica that is paused, or whose node is gone, closes no connection.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
]

Response = TypeVar("Response", bound=Message)


class Channels:
    """A plain call of an RPC that is `at_hand` stays in this process, and passes every check."""

    def __init__(
        self,
        addresses: Mapping[str, str],
        tls: Tls | None = None,
        at_hand: Mapping[type[Message], "RpcHandler"] | None = None,
    ) -> None:
        self._at_hand = at_hand
        self._by_address: dict[str, grpc.aio.Channel] = {
            a: open_channel(grpc.aio, a, tls, OPTIONS) for a in {*addresses.values()}
        }
        self._channels = {service: self._by_address[a] for service, a in addresses.items()}
        self._warned_of: TTLCache[str, bool] = TTLCache(100, REMIND_SECONDS)

    async def call(self, request: Message, response: type[Response], credential: str) -> Response:
        body = request.SerializeToString()
        if self._at_hand and (rpc := self._at_hand.get(type(request))):
            return response.FromString(await rpc.answer(body, _metadata(credential)))
        with self._calling(type(request), "unary_unary", credential) as start:
            return response.FromString(await start(body))

    async def ask(self, credential: str, rpc: str, /, **fields: object) -> Json:
        """Call an RPC by its name. The fields and the answer are spelt as in REST."""
        method = BY_NAME[rpc]
        request = request_of(method.request, fields)
        return to_json(await self.call(request, method.response, credential))

    async def send(
        self,
        request: type[Message],
        requests: AsyncIterator[Message],
        response: type[Response],
        credential: str,
    ) -> Response:
        """Stream the requests, and stop reading them as soon as the service refuses."""
        with self._calling(request, "stream_unary", credential) as start:
            call = start()
            try:
                await _write(requests, call)
                return response.FromString(await call)
            finally:
                call.cancel()

    async def exchange(
        self,
        request: type[Message],
        requests: AsyncIterator[Message],
        response: type[Response],
        credential: str,
    ) -> AsyncGenerator[Response, None]:
        """As `send`, for an RPC that then streams its answers."""
        with self._calling(request, "stream_stream", credential) as start:
            call = start()
            try:
                await _write(requests, call)
                async for answer in call:
                    yield response.FromString(answer)
            finally:
                call.cancel()

    async def receive(
        self, request: Message, response: type[Response], credential: str
    ) -> AsyncGenerator[Response, None]:
        with self._calling(type(request), "unary_stream", credential) as start:
            call = start(request.SerializeToString())
            try:
                async for answer in call:
                    yield response.FromString(answer)
            finally:
                call.cancel()

    @contextmanager
    def _calling(
        self, request: type[Message], shape: str, credential: str
    ) -> Iterator[Callable[..., Any]]:
        method, metadata = METHODS[request], tuple(_metadata(credential).items())
        rpc = getattr(self._channels[method.owner], shape)(method.path)
        try:
            yield partial(rpc, timeout=method.timeout, metadata=metadata)
        except grpc.aio.AioRpcError as failure:
            self._warn_of_tls(method.owner, failure)
            raise status.from_grpc(failure, method.owner) from None

    def _warn_of_tls(self, service: str, failure: grpc.aio.AioRpcError) -> None:
        """To a caller it looks like an outage. The transport's own words hold no users' text."""
        cause = "" if failure.trailing_metadata() else failure.details() or ""
        if OF_TLS.search(cause) and service not in self._warned_of:
            self._warned_of[service] = True
            log.warning("TLS with the %s service failed: %s", service, cause)

    async def not_serving(self) -> list[str]:
        return [name for name, channel in self._channels.items() if not await _serves(channel)]

    async def close(self) -> None:
        for channel in self._by_address.values():
            await channel.close(None)


def _metadata(credential: str) -> dict[str, str]:
    refuse_if_connection_held("A gRPC call")
    return {"authorization": f"Bearer {credential}", **tracing.headers()}


async def _write(requests: AsyncIterator[Message], call: Any) -> None:
    """`call.write` would replace a refusal that arrives during a write with an internal error."""
    await call.wait_for_connection()
    async for each in requests:
        try:
            await call._cython_call.send_serialized_message(each.SerializeToString())
        except grpc.aio.InternalError:
            return  # the answer says why
    await call.done_writing()


async def _serves(channel: grpc.aio.Channel) -> bool:
    stub: Any = health_pb2_grpc.HealthStub(channel)  # its stubs list no methods
    try:
        answer = await stub.Check(health_pb2.HealthCheckRequest(), timeout=2)
    except grpc.aio.AioRpcError:
        return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
