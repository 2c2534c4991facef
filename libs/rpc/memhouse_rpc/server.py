"""The gRPC server. Every call is authenticated, authorised, bounded and checked before it runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from memhouse import errors
from memhouse_rpc import limits, status
from memhouse_rpc.authentication import Authenticator
from memhouse_rpc.caller import Caller
from memhouse_rpc.catalogue import MAX_REQUEST_BYTES, SERVICES, Method, methods_of

log = logging.getLogger(__name__)

UseCase = Callable[[Any, Caller], Awaitable[Message]]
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
        handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            method.descriptor.name: grpc.unary_unary_rpc_method_handler(
                _handler(method, getattr(servicer, method.descriptor.name), authenticator)
            )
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


def _handler(
    method: Method, use_case: UseCase, authenticator: Authenticator
) -> Callable[[bytes, Context], Awaitable[bytes]]:
    allowed, timeout = tuple(method.call.allow), method.timeout
    if not allowed:
        raise TypeError(f"{method.path} does not declare who may call it.")

    async def answer(body: bytes, context: Context) -> Message:
        metadata = dict(context.invocation_metadata() or ())
        caller = await authenticator.caller(str(metadata.get("authorization", "")))
        if not any(map(caller.may_somewhere, allowed)):
            raise errors.PermissionDenied("This credential's role does not allow this call.")
        try:
            request = method.request.FromString(body)
        except DecodeError:
            raise errors.InvalidArgument("The request is not valid protobuf.") from None
        limits.enforce(request)
        return await use_case(request, caller)

    async def handle(body: bytes, context: Context) -> bytes:
        try:
            async with asyncio.timeout(timeout):
                return (await answer(body, context)).SerializeToString()
        except errors.MemhouseError as error:
            failure = error
        except TimeoutError:
            failure = errors.DeadlineExceeded(f"The call took more than {timeout} seconds.")
        except Exception:
            log.exception("%s failed", method.path)
            failure = errors.MemhouseError("The call failed inside the service. See its log.")
        return await context.abort(*status.to_grpc(failure))

    return handle
