"""Vectors for an Account's texts, labelled with the embedder that made them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from memhouse_models import local_embedder
from memhouse_models.endpoints import Endpoint, ModelChoice, ModelRole
from memhouse_models.failures import TransientFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.lazy_model import LazyModel
from memhouse_models.local_embedder import Vector
from memhouse_models.passages import passages_of
from memhouse_models.remote_embedder import RemoteEmbedder
from memhouse_models.usage_meter import CallOrigin
from memhouse_models.vector_space import PROBES, VectorSpace, unit

LOCAL_BATCH = 16  # a thread cannot be cancelled, so each piece of work is short


@dataclass(frozen=True, slots=True)
class Embeddings:
    space: VectorSpace
    vectors: list[list[Vector]]  # for each text, a unit vector for each of its passages


class EmbeddingClient:
    def __init__(self, gateway: ModelGateway) -> None:
        self._gateway = gateway
        self._remote = RemoteEmbedder(gateway.transport)
        self._local = LazyModel(local_embedder.download, local_embedder.load)
        self._spaces: dict[str, VectorSpace] = {}

    async def warm_up(self) -> None:
        if self._gateway.config.defaults[ModelRole.EMBEDDER].provider == "local":
            await self._local.warm_up()

    async def endpoint(self, purpose: CallOrigin) -> Endpoint:
        return await self._gateway.endpoint(purpose.account_id, ModelRole.EMBEDDER)

    def resolve(self, choice: ModelChoice | None) -> Endpoint:
        return self._gateway.config.resolve(ModelRole.EMBEDDER, choice)

    async def space(self, purpose: CallOrigin) -> VectorSpace:
        """That of the Account's embedder, which is measured before its first use."""
        endpoint = await self.endpoint(purpose)
        return self._spaces.get(endpoint.key) or await self._measure(endpoint, purpose)

    async def embed(
        self, endpoint: Endpoint, texts: Sequence[str], purpose: CallOrigin
    ) -> Embeddings:
        cut = [passages_of(text) or ["."] for text in texts]
        found = await self._embed(endpoint, [p for passages in cut for p in passages], purpose)
        width, space = _width(found), self._spaces.get(endpoint.key)
        if space is None or space.width != width:
            space = await self._measure(endpoint, purpose)
        if space.width != width:
            raise TransientFailure("malformed_response")
        each = iter(found)
        vectors = [[unit(v) for part in islice(each, len(ps)) for v in part] for ps in cut]
        return Embeddings(space, vectors)

    async def _measure(self, endpoint: Endpoint, purpose: CallOrigin) -> VectorSpace:
        found = await self._embed(endpoint, list(PROBES), purpose)
        is_local = endpoint.provider == "local"
        model = local_embedder.MODEL if is_local else endpoint.model
        identity = f"{endpoint.provider}:{model}:{_width(found)}"
        probes = [unit(vectors[0]) for vectors in found]
        self._spaces[endpoint.key] = space = VectorSpace.of(identity, probes, english_only=is_local)
        return space

    async def _embed(
        self, endpoint: Endpoint, passages: list[str], purpose: CallOrigin
    ) -> list[list[Vector]]:
        metered = self._gateway.metered(endpoint, purpose)
        if endpoint.provider != "local":
            return await self._remote.embed(endpoint, passages, metered)
        embedder, vectors = await self._local.get(), []
        async with metered() as tally:
            tally.model = local_embedder.MODEL
            for at in range(0, len(passages), LOCAL_BATCH):
                vectors += await asyncio.to_thread(embedder.embed, passages[at : at + LOCAL_BATCH])
        return [[vector] for vector in vectors]


def _width(found: list[list[Vector]]) -> int:
    widths = {len(vector) for vectors in found for vector in vectors}
    if len(widths) > 1:
        raise TransientFailure("malformed_response")
    return widths.pop()
