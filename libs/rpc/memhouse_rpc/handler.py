"""One RPC. Every call is admitted, authenticated, authorised and checked before it runs."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from opentelemetry.trace import SpanKind

from memhouse import errors
from memhouse.wire import field_limits, status
from memhouse.wire.catalogue import Method
from memhouse_rpc.authentication import Authenticator
from memhouse_rpc.caller import ANYBODY, Caller
from memhouse_rpc.normalisation import Normaliser
from memhouse_rpc.throttling import CallLimits, ConcurrencyLimit, LoadGauge
from memhouse_store.database import Store
from memhouse_telemetry import metrics, tracing

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[bytes, bytes]
Metadata = Mapping[str, Any]


@asynccontextmanager
async def _aborting(context: Context) -> AsyncIterator[Metadata]:
    try:
        yield dict(context.invocation_metadata() or ())
    except errors.MemhouseError as failure:
        await context.abort(*status.to_grpc(failure))


async def _write(answers: AsyncGenerator[Message, None], context: Context) -> None:
    async with aclosing(answers):
        async for answer in answers:
            await context.write(answer.SerializeToString())


class RpcHandler:
    """A use case takes and gives a message, or an async iterator of them where its RPC streams."""

    def __init__(
        self,
        method: Method,
        use_case: Callable[[Any, Caller], Any],
        authenticator: Authenticator,
        limits: CallLimits,
        store: Store,
    ) -> None:
        self.method = method
        self.use_case = use_case
        self._authenticator = authenticator
        self._normaliser = Normaliser(method, store)
        # A call with no route is a step of a run, or of a call that was admitted already.
        self._limits = limits if method.call.route else CallLimits()
        self._slots = ConcurrencyLimit(self._limits.most_calls)
        waits = "wait" in method.descriptor.input_type.fields_by_name
        self._load = LoadGauge() if waits else self._limits.load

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

    async def answer(self, body: bytes, metadata: Metadata) -> bytes:
        """A call of one message each way, whether it came by gRPC or from this process."""
        async with self._admitted(metadata, len(body)) as caller:
            answer: Message = await self.use_case(await self._request(body, caller), caller)
            return answer.SerializeToString()

    async def _answer(self, body: bytes, context: Context) -> bytes:
        async with _aborting(context) as metadata:
            return await self.answer(body, metadata)

    async def _take_stream(self, bodies: AsyncIterator[bytes], context: Context) -> bytes:
        async with _aborting(context) as metadata, self._admitted(metadata) as caller:
            answer: Message = await self.use_case(self._requests(bodies, caller), caller)
            return answer.SerializeToString()

    async def _give_stream(self, body: bytes, context: Context) -> None:
        async with _aborting(context) as metadata, self._admitted(metadata) as caller:
            await _write(self.use_case(await self._request(body, caller), caller), context)

    async def _exchange(self, bodies: AsyncIterator[bytes], context: Context) -> None:
        async with _aborting(context) as metadata, self._admitted(metadata) as caller:
            await _write(self.use_case(self._requests(bodies, caller), caller), context)

    async def _request(self, body: bytes, caller: Caller) -> Message:
        return await self._normaliser.request(self._parse(body), caller)

    def _requests(self, bodies: AsyncIterator[bytes], caller: Caller) -> AsyncIterator[Message]:
        return self._normaliser.stream((self._parse(body) async for body in bodies), caller)

    def _parse(self, body: bytes) -> Message:
        try:
            request = self.method.request.FromString(body)
        except DecodeError:
            raise errors.InvalidArgument("The request is not valid protobuf.") from None
        field_limits.enforce(request)
        return request

    async def _caller(self, authorization: str) -> Caller:
        if self.method.is_public:
            return ANYBODY
        check_lease = not self.method.call.fences_itself
        caller = await self._authenticator.caller(authorization, check_lease=check_lease)
        if self._limits.rate and not caller.lease:
            self._limits.rate.spend(caller.actor)
        caller.require_any(self.method.call.allow)
        return caller

    @asynccontextmanager
    async def _admitted(self, metadata: Metadata, size: int = 0) -> AsyncIterator[Caller]:
        name, started, code = self.method.descriptor.name, time.perf_counter(), "cancelled"
        with tracing.span(name, SpanKind.SERVER, metadata.get(tracing.HEADER)) as span:
            span.set_attributes({"rpc.system.name": "grpc", "rpc.method": self.method.path[1:]})
            try:
                async with asyncio.timeout(self.method.timeout):
                    caller = await self._caller(metadata.get("authorization", ""))
                    with self._slots.taken_by(caller.actor), self._load.joined(size):
                        yield caller
                code = "ok"
                return
            except Exception as error:
                failure = self._failure(error)
                tracing.fail(span, code := failure.code)
            finally:
                metrics.RPCS.labels(name, code).inc()
                metrics.RPC_SECONDS.labels(name).observe(time.perf_counter() - started)
        raise failure

    def _failure(self, error: Exception) -> errors.MemhouseError:
        if isinstance(error, errors.MemhouseError):
            return error
        if isinstance(error, TimeoutError):
            return errors.DeadlineExceeded(f"The call took over {self.method.timeout} seconds.")
        log.error("A call failed", exc_info=error, extra={"method": self.method.descriptor.name})
        return errors.MemhouseError("The call failed inside the service. See its log.")
