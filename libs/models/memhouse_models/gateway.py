"""The one way to a model: resolves an Account's roles and meters every call."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from uuid import UUID

from cachetools import TTLCache

from memhouse_models.availability import read_availability
from memhouse_models.call_usage import CallUsage
from memhouse_models.chat import Completion, Dialect, Prompt, completion_of
from memhouse_models.endpoints import Endpoint, ModelConfig, ModelRole
from memhouse_models.failures import BadRequest, RepairableFailure
from memhouse_models.transport import Transport, compact
from memhouse_models.usage_meter import CallOrigin, UsageMeter
from memhouse_store.database import Store

REMEMBER_SECONDS = 600  # a refusal may have had another cause, so it is tested again

Metered = Callable[[], AbstractAsyncContextManager[CallUsage]]


class Chat:
    """Chat calls, in the dialect that each endpoint last accepted."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._dialects: TTLCache[str, Dialect] = TTLCache(1000, REMEMBER_SECONDS)

    async def complete(self, endpoint: Endpoint, prompt: Prompt, metered: Metered) -> Completion:
        if not endpoint.model:
            raise RepairableFailure("configuration")
        known = dialect = self._dialects.get(endpoint.key, Dialect())
        while True:
            body = dialect.body(endpoint.model, prompt)
            try:
                async with metered() as tally:
                    answer = await self._transport.post(
                        endpoint, "chat/completions", body, prompt.deadline
                    )
                    if dialect != known:
                        self._dialects[endpoint.key] = dialect
                    tally.count(answer.get("usage"), len(compact(body)), len(compact(answer)))
                    return completion_of(answer, endpoint.model)
            except BadRequest as refusal:
                if (plainer := dialect.after(refusal)) is None:
                    raise
                dialect = plainer


class ModelGateway:
    def __init__(self, store: Store, config: ModelConfig, transport: Transport) -> None:
        self.config = config
        self.transport = transport
        self._store = store
        self.meter = UsageMeter(store, config)
        self._chat = Chat(transport)

    async def endpoint(self, account_id: UUID, role: ModelRole) -> Endpoint:
        async with self._store.unit_of_work(account_id) as uow:
            standing = await read_availability(uow, role)
        return self.config.resolve(role, standing.choice)

    def metered(self, endpoint: Endpoint, purpose: CallOrigin) -> Metered:
        return lambda: self.meter.call(endpoint, purpose)

    async def chat(self, endpoint: Endpoint, prompt: Prompt, purpose: CallOrigin) -> Completion:
        return await self._chat.complete(endpoint, prompt, self.metered(endpoint, purpose))
