"""The gRPC server. Every call is authenticated, authorised, bounded and checked before it runs."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from memhouse import errors
from memhouse.wire import limits, status
from memhouse.wire.catalogue import MAX_REQUEST_BYTES, SERVICES, Method, methods_of
from memhouse_rpc.authentication import Authenticator
from memhouse_rpc.caller import ANYBODY, Caller

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[bytes, bytes]


class Server:
    def __init__(self) -> None:
        self._server = grpc.aio.server(
            options=[
                ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
                ("grpc.so_reuseport", 0),  # or a taken port would be shared in silence
            ]
        )
        self._health = health.aio.HealthServicer()
        self._names: list[str] = []

    def listen(self, address: str) -> int:
        return self._server.add_insecure_port(address)

    def add(self, servicer: object, authenticator: Authenticator) -> None:
        """A servicer is named after its service, and has `Method(request, caller)` for each RPC."""
        service = SERVICES[type(servicer).__name__]
        handlers = {
            method.descriptor.name: _Rpc(
                method, getattr(servicer, method.descriptor.name), authenticator
            ).handler()
            for method in methods_of(service)
        }
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )
        self._names.append(service.full_name)

    async def start(self) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        await self.set_serving(False)
        await self._server.start()

    async def set_serving(self, serving: bool) -> None:
        states = health_pb2.HealthCheckResponse
        for name in ["", *self._names]:
            await self._health.set(name, states.SERVING if serving else states.NOT_SERVING)

    async def stop(self, grace: float) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace)


async def _write(answers: AsyncGenerator[Message, None], context: Context) -> None:
    async with aclosing(answers):
        async for answer in answers:
            await context.write(answer.SerializeToString())


@dataclass(frozen=True)
class _Rpc:
    """A use case takes and gives a message, or an async iterator of them where its RPC streams."""

    method: Method
    use_case: Callable[[Any, Caller], Any]
    authenticator: Authenticator

    def handler(self) -> "grpc.RpcMethodHandler[bytes, bytes]":
        if not self.method.call.allow:
            raise TypeError(f"{self.method.path} does not declare who may call it.")
        if self.method.descriptor.client_streaming and self.method.descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._exchange)
        if self.method.descriptor.client_streaming:
            return grpc.stream_unary_rpc_method_handler(self._take_stream)
        if self.method.descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._give_stream)
        return grpc.unary_unary_rpc_method_handler(self._answer)

    async def _answer(self, body: bytes, context: Context) -> bytes:
        async with self._admitted(context) as caller:
            answer: Message = await self.use_case(self._request(body), caller)
            return answer.SerializeToString()

    async def _take_stream(self, bodies: AsyncIterator[bytes], context: Context) -> bytes:
        async with self._admitted(context) as caller:
            answer: Message = await self.use_case((self._request(b) async for b in bodies), caller)
            return answer.SerializeToString()

    async def _give_stream(self, body: bytes, context: Context) -> None:
        async with self._admitted(context) as caller:
            await _write(self.use_case(self._request(body), caller), context)

    async def _exchange(self, bodies: AsyncIterator[bytes], context: Context) -> None:
        async with self._admitted(context) as caller:
            await _write(self.use_case((self._request(b) async for b in bodies), caller), context)

    def _request(self, body: bytes) -> Message:
        try:
            request = self.method.request.FromString(body)
        except DecodeError:
            raise errors.InvalidArgument("The request is not valid protobuf.") from None
        limits.enforce(request)
        return request

    async def _caller(self, context: Context) -> Caller:
        if self.method.is_public:
            return ANYBODY
        metadata = dict(context.invocation_metadata() or ())
        caller = await self.authenticator.caller(str(metadata.get("authorization", "")))
        caller.require_any(self.method.call.allow)
        return caller

    @asynccontextmanager
    async def _admitted(self, context: Context) -> AsyncIterator[Caller]:
        try:
            async with asyncio.timeout(self.method.timeout):
                yield await self._caller(context)
                return
        except errors.MemhouseError as error:
            failure = error
        except TimeoutError:
            failure = errors.DeadlineExceeded(f"The call took over {self.method.timeout} seconds.")
        except Exception:
            log.exception("%s failed", self.method.path)
            failure = errors.MemhouseError("The call failed inside the service. See its log.")
        await context.abort(*status.to_grpc(failure))
