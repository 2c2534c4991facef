"""Vectors for an Account's texts, labelled with the embedder that made them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from memhouse_models import local_embedder
from memhouse_models.endpoints import Endpoint, Role
from memhouse_models.failures import Transient
from memhouse_models.gateway import ModelGateway
from memhouse_models.local_embedder import LocalEmbedder, Vector
from memhouse_models.meter import Purpose
from memhouse_models.on_demand import OnDemand
from memhouse_models.passages import passages_of
from memhouse_models.remote_embedder import RemoteEmbedder

LOCAL_BATCH = 16  # a thread cannot be cancelled, so each piece of work is short


@dataclass(frozen=True, slots=True)
class Embeddings:
    embedder: str  # provider, model and width
    vectors: list[list[Vector]]  # for each text, a unit vector for each of its passages


class Embedding:
    def __init__(self, gateway: ModelGateway) -> None:
        self._gateway = gateway
        self._remote = RemoteEmbedder(gateway.transport)
        self._local = OnDemand(local_embedder.download, LocalEmbedder)
        self._identities: dict[str, str] = {}

    async def warm_up(self) -> None:
        if self._gateway.config.defaults[Role.EMBEDDER].provider == "local":
            await self._local.get()

    async def identity(self, purpose: Purpose) -> str:
        """The Account's embedder. Its width is measured before its first use."""
        endpoint = await self._gateway.endpoint(purpose.account_id, Role.EMBEDDER)
        return self._identities.get(endpoint.key) or (await self.embed(["width"], purpose)).embedder

    async def embed(self, texts: Sequence[str], purpose: Purpose) -> Embeddings:
        endpoint = await self._gateway.endpoint(purpose.account_id, Role.EMBEDDER)
        cut = [passages_of(text) or ["."] for text in texts]
        found = await self._embed(endpoint, [p for passages in cut for p in passages], purpose)
        widths = {len(vector) for vectors in found for vector in vectors}
        if len(widths) > 1:
            raise Transient("malformed_response")
        model = local_embedder.MODEL if endpoint.provider == "local" else endpoint.model
        self._identities[endpoint.key] = identity = f"{endpoint.provider}:{model}:{widths.pop()}"
        each = iter(found)
        vectors = [[_unit(v) for part in islice(each, len(ps)) for v in part] for ps in cut]
        return Embeddings(identity, vectors)

    async def _embed(
        self, endpoint: Endpoint, passages: list[str], purpose: Purpose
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


def _unit(vector: Vector) -> Vector:
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
