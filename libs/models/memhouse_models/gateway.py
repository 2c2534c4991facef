"""The entry point for model calls: resolves an Account's endpoints and meters every call."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from uuid import UUID

from cachetools import TTLCache

from memhouse_models.availability import CALL_AVAILABILITY, ModelAvailability
from memhouse_models.call_usage import CallUsage
from memhouse_models.chat import Completion, Dialect, parse_completion
from memhouse_models.endpoints import Endpoint, ModelConfig, ModelRole
from memhouse_models.failures import BadRequest, RepairableFailure
from memhouse_models.prompt import Prompt
from memhouse_models.transport import Transport
from memhouse_models.usage_meter import CallOrigin, UsageMeter
from memhouse_store.database import Store

CHAT_PATH = "chat/completions"
DIALECT_TTL_SECONDS = 600  # then it is tested again: a refusal may have had another cause
FULL_DIALECT = Dialect()

# Wraps one HTTP request or local call: checks budget and circuit before it, and records its usage.
Metered = Callable[[], AbstractAsyncContextManager[CallUsage]]


class ChatClient:
    """Makes chat calls. It drops parameters that an endpoint rejects, and caches the dialect."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._dialects: TTLCache[str, Dialect] = TTLCache(1000, DIALECT_TTL_SECONDS)

    async def complete(
        self, endpoint: Endpoint, prompt: Prompt, metered: Metered, account_id: UUID | None = None
    ) -> Completion:
        if not endpoint.model:
            raise RepairableFailure("configuration")
        # The slot comes first, so that waiting for it is neither metered nor timed.
        async with self._transport.concurrency(endpoint, CHAT_PATH).slot(
            prompt.deadline, account_id
        ):
            return await self._complete(endpoint, prompt, metered, account_id)

    async def _complete(
        self, endpoint: Endpoint, prompt: Prompt, metered: Metered, account_id: UUID | None
    ) -> Completion:
        cached = dialect = self._dialects.get(endpoint.key, FULL_DIALECT)
        while True:
            body = dialect.body(endpoint.model, prompt)
            try:
                async with metered() as usage:
                    response = await self._transport.post(
                        endpoint, CHAT_PATH, body, prompt.deadline, account_id
                    )
                    if dialect is not cached:
                        self._dialects[endpoint.key] = dialect
                    usage.count(response.get("usage"), body, response)
                    return parse_completion(response, endpoint.model)
            except BadRequest as refusal:
                if (fallback := dialect.fallback_for(refusal)) is None:
                    raise
                dialect = fallback


class ModelGateway:
    """Finds the endpoint that serves an Account's role, and makes metered calls to it."""

    def __init__(self, store: Store, config: ModelConfig, transport: Transport) -> None:
        self.config = config
        self.transport = transport
        self._store = store
        self.meter = UsageMeter(store, config)
        self._chat = ChatClient(transport)

    async def availability(self, account_id: UUID, role: ModelRole) -> ModelAvailability:
        (value,) = await self._store.call(account_id, CALL_AVAILABILITY)
        return ModelAvailability.of(value, role)

    async def endpoint(self, account_id: UUID, role: ModelRole) -> Endpoint:
        return self.config.endpoint(role, (await self.availability(account_id, role)).choices)

    def metered(self, endpoint: Endpoint, origin: CallOrigin) -> Metered:
        return lambda: self.meter.call(endpoint, origin)

    async def chat(self, endpoint: Endpoint, prompt: Prompt, origin: CallOrigin) -> Completion:
        metered = self.metered(endpoint, origin)
        return await self._chat.complete(endpoint, prompt, metered, origin.account_id)
