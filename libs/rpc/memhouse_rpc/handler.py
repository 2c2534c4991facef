"""Serves one RPC: authentication, limits, validation, telemetry and the mapping of errors."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from opentelemetry.trace import SpanKind

from memhouse import errors
from memhouse.wire import field_limits, status
from memhouse.wire.catalogue import Method
from memhouse_rpc import release_mark
from memhouse_rpc.authentication import Authenticator
from memhouse_rpc.caller import ANONYMOUS, Caller
from memhouse_rpc.disk_guard import DISKS_BY_RPC, DiskGuard
from memhouse_rpc.load_gauge import LoadGauge
from memhouse_rpc.normalisation import Normaliser
from memhouse_rpc.throttling import CallLimits, ConcurrencyLimit
from memhouse_store.database import Store
from memhouse_telemetry import metrics, tracing

log = logging.getLogger(__name__)

DRAIN_SECONDS = 5

Context = grpc.aio.ServicerContext[bytes, bytes]
Metadata = Mapping[str, Any]
Result = TypeVar("Result")


@asynccontextmanager
async def _abort_on_error(context: Context) -> AsyncIterator[Metadata]:
    try:
        yield dict(context.invocation_metadata() or ())
    except errors.MemhouseError as failure:
        code, message, trailers = status.to_grpc(failure)
        await context.abort(code, message, (*trailers, release_mark.TRAILER))


@asynccontextmanager
async def _abort_stream_on_error(context: Context) -> AsyncIterator[Metadata]:
    """Like `_abort_on_error`, but first send headers, and give the client time to stop writing.

    If a call ends during a write, grpc.aio's client reports INTERNAL in place of the real status.
    """
    async with _abort_on_error(context) as metadata:
        try:
            yield metadata
        except errors.MemhouseError:
            with suppress(TimeoutError, grpc.aio.BaseError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    await context.send_initial_metadata(())
                    while await context.read() is not grpc.aio.EOF:  # type: ignore[comparison-overlap]
                        pass
            raise


async def _write_responses(responses: AsyncGenerator[Message, None], context: Context) -> None:
    async with aclosing(responses):
        async for response in responses:
            await context.write(response.SerializeToString())


class RpcHandler:
    """Wraps a servicer's method, the `use_case`, in the checks that every call goes through.

    The use case takes and returns a message, or an async iterator of them where the RPC streams.
    """

    def __init__(
        self,
        method: Method,
        use_case: Callable[[Any, Caller], Any],
        authenticator: Authenticator,
        limits: CallLimits,
        store: Store,
        disks: DiskGuard,
    ) -> None:
        self.method = method
        self._name = method.descriptor.name
        self._span_attributes = {"rpc.system.name": "grpc", "rpc.method": method.path[1:]}
        self.use_case = use_case
        self._authenticator = authenticator
        self._normaliser = Normaliser(method, store)
        filled = DISKS_BY_RPC.get(method.descriptor.name, ())
        self._require_room = partial(disks.require_room, filled)
        # An RPC with no REST route is internal. It is a step of a job, or of a call that has passed
        # the limits already.
        self._limits = limits if method.call.route else CallLimits()
        self._slots = ConcurrencyLimit(self._limits.max_calls)
        is_long_poll = "wait" in method.descriptor.input_type.fields_by_name
        self._load = LoadGauge() if is_long_poll else self._limits.load

    def handler(self) -> "grpc.RpcMethodHandler[bytes, bytes]":
        if not self.method.call.allow:
            raise TypeError(f"{self.method.path} does not declare who may call it.")
        if self.method.descriptor.client_streaming and self.method.descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream_stream)
        if self.method.descriptor.client_streaming:
            return grpc.stream_unary_rpc_method_handler(self._stream_unary)
        if self.method.descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._unary_stream)
        return grpc.unary_unary_rpc_method_handler(self._unary_unary)

    def call_unary(self, body: bytes, metadata: Metadata) -> Awaitable[bytes]:
        """Serve a unary call, whether it came over gRPC or directly from this process."""

        async def respond(caller: Caller) -> bytes:
            response: Message = await self.use_case(await self._request(body, caller), caller)
            return response.SerializeToString()

        return self._serve(respond, metadata, len(body))

    async def _unary_unary(self, body: bytes, context: Context) -> bytes:
        async with _abort_on_error(context) as metadata:
            return await self.call_unary(body, metadata)

    async def _stream_unary(self, bodies: AsyncIterator[bytes], context: Context) -> bytes:
        async def respond(caller: Caller) -> bytes:
            response: Message = await self.use_case(self._requests(bodies, caller), caller)
            return response.SerializeToString()

        async with _abort_stream_on_error(context) as metadata:
            return await self._serve(respond, metadata)

    async def _unary_stream(self, body: bytes, context: Context) -> None:
        async def respond(caller: Caller) -> None:
            request = await self._request(body, caller)
            await _write_responses(self.use_case(request, caller), context)

        async with _abort_on_error(context) as metadata:
            await self._serve(respond, metadata)

    async def _stream_stream(self, bodies: AsyncIterator[bytes], context: Context) -> None:
        async def respond(caller: Caller) -> None:
            await _write_responses(self.use_case(self._requests(bodies, caller), caller), context)

        async with _abort_stream_on_error(context) as metadata:
            await self._serve(respond, metadata)

    async def _request(self, body: bytes, caller: Caller) -> Message:
        request = self._parse(body)
        self._require_room(len(body))
        return await self._normaliser.request(request, caller)

    def _requests(self, bodies: AsyncIterator[bytes], caller: Caller) -> AsyncIterator[Message]:
        return self._normaliser.stream(self._parse_stream(bodies), caller)

    async def _parse_stream(self, bodies: AsyncIterator[bytes]) -> AsyncIterator[Message]:
        size = 0  # a stream is spooled first, and stored only at its end
        async for body in bodies:
            self._require_room(size := size + len(body))
            yield self._parse(body)

    def _parse(self, body: bytes) -> Message:
        try:
            request = self.method.request.FromString(body)
        except DecodeError:
            raise errors.InvalidArgument("The request is not valid protobuf.") from None
        field_limits.enforce(request)
        return request

    async def _authorise(self, authorization: str) -> Caller:
        if self.method.is_public:
            return ANONYMOUS
        check_lease = not self.method.call.fences_itself
        caller = await self._authenticator.caller(authorization, check_lease=check_lease)
        if self._limits.rate and not caller.lease:
            self._limits.rate.consume(caller.actor)
        caller.require_any(self.method.call.allow)
        return caller

    async def _serve(
        self, respond: Callable[[Caller], Awaitable[Result]], metadata: Metadata, size: int = 0
    ) -> Result:
        """Authorise the call and apply its limits and deadline, within its span and metrics."""
        started, code = time.perf_counter(), "cancelled"
        with tracing.span(self._name, SpanKind.SERVER, metadata.get(tracing.HEADER)) as span:
            span.set_attributes(self._span_attributes)
            try:
                async with asyncio.timeout(self.method.timeout):
                    caller = await self._authorise(metadata.get("authorization", ""))
                    with self._slots.taken_by(caller.actor), self._load.track(size, caller.account):
                        result = await respond(caller)
                code = "ok"
                return result
            except Exception as error:
                failure = self._public_error(error)
                tracing.fail(span, code := failure.code)
            finally:
                metrics.record_rpc(self._name, code, time.perf_counter() - started)
        raise failure

    def _public_error(self, error: Exception) -> errors.MemhouseError:
        if isinstance(error, errors.MemhouseError):
            return error
        if isinstance(error, TimeoutError):
            return errors.DeadlineExceeded(f"The call took over {self.method.timeout} seconds.")
        log.error("A call failed", exc_info=error, extra={"method": self._name})
        return errors.MemhouseError("The call failed inside the service. See its log.")
