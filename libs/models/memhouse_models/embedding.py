"""Vectors for an Account's texts, labelled with the embedder that made them."""

import asyncio
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from memhouse_models import local_embedder
from memhouse_models.availability import ModelAvailability
from memhouse_models.endpoints import Endpoint, ModelChoice, ModelRole
from memhouse_models.failures import TransientFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.lazy_model import LazyModel
from memhouse_models.local_embedder import LocalEmbedder, Vector, model_named
from memhouse_models.passages import passages_of
from memhouse_models.remote_embedder import RemoteEmbedder
from memhouse_models.usage_meter import CallOrigin
from memhouse_models.vector_space import PROBES, VectorSpace, unit
from memhouse_store.fair_slots import FairSlots

# A thread cannot be cancelled, and others wait for its turn to end, so a turn is short.
LOCAL_TURN_CHARS = 4000
MAX_UNQUEUED_CHARS = 1600
MAX_THREADS_PER_CALL = 4


@dataclass(frozen=True, slots=True)
class Embeddings:
    """The vectors of some texts, and the vector space that they are in."""

    space: VectorSpace
    vectors: list[list[Vector]]  # for each text, a unit vector for each of its passages


class _Passage(NamedTuple):
    text: str
    may_be_abridged: bool = False


class EmbeddingClient:
    """Embeds texts with an Account's embedder, local or remote. Every call is metered."""

    def __init__(self, gateway: ModelGateway) -> None:
        self._gateway = gateway
        self._remote = RemoteEmbedder(gateway.transport)
        self._local = {
            model: LazyModel(
                partial(local_embedder.download, model), partial(local_embedder.load, model=model)
            )
            for model in local_embedder.MODELS.values()
        }
        # Indexing leaves threads free, or queries and other Accounts would queue behind it.
        self._indexing_threads = FairSlots(max(_cores(), 2))
        self._spaces: dict[str, VectorSpace] = {}

    async def warm_up(self) -> None:
        default = self._gateway.config.defaults[ModelRole.EMBEDDER]
        if default.provider == "local":
            await self._local[model_named(default.model)].warm_up()

    async def availability(self, account_id: UUID) -> ModelAvailability:
        return await self._gateway.availability(account_id, ModelRole.EMBEDDER)

    def resolve(self, choice: ModelChoice | None) -> Endpoint:
        return self._gateway.config.resolve(ModelRole.EMBEDDER, choice)

    async def space(self, origin: CallOrigin) -> VectorSpace:
        """The vector space of the Account's embedder. It is measured on first use, and cached."""
        endpoint = await self._gateway.endpoint(origin.account_id, ModelRole.EMBEDDER)
        return self._spaces.get(endpoint.key) or await self._measure_space(endpoint, origin)

    async def embed(
        self,
        endpoint: Endpoint,
        texts: Sequence[str],
        origin: CallOrigin,
        abridged: Container[int] = (),
    ) -> Embeddings:
        """The local embedder may abridge the texts whose positions are in `abridged`."""
        passages_by_text = [passages_of(text) or ["."] for text in texts]
        passages = [
            _Passage(p, at in abridged) for at, ps in enumerate(passages_by_text) for p in ps
        ]
        embedded = await self._embed(endpoint, passages, origin)
        width, space = _width(embedded), self._spaces.get(endpoint.key)
        if space is None or space.width != width:
            space = await self._measure_space(endpoint, origin)
        if space.width != width:
            raise TransientFailure("malformed_response")
        remaining = iter(embedded)
        vectors = [
            [unit(v) for part in islice(remaining, len(ps)) for v in part]
            for ps in passages_by_text
        ]
        return Embeddings(space, vectors)

    async def _measure_space(self, endpoint: Endpoint, origin: CallOrigin) -> VectorSpace:
        embedded = await self._embed(endpoint, [_Passage(each) for each in PROBES], origin)
        local = model_named(endpoint.model) if endpoint.provider == "local" else None
        model = local.repository if local else endpoint.model
        identity = f"{endpoint.provider}:{model}:{_width(embedded)}"
        probes = [unit(vectors[0]) for vectors in embedded]
        space = VectorSpace.of(identity, probes, english_only=bool(local and local.english_only))
        self._spaces[endpoint.key] = space
        return space

    async def _embed(
        self, endpoint: Endpoint, passages: list[_Passage], origin: CallOrigin
    ) -> list[list[Vector]]:
        """Return each passage's vectors: several, if it was too long for a remote endpoint."""
        metered = self._gateway.metered(endpoint, origin)
        if endpoint.provider != "local":
            texts = [passage.text for passage in passages]
            return await self._remote.embed(endpoint, texts, metered, origin.account_id)
        model = model_named(endpoint.model)
        embedder, batches = await self._local[model].get(), list(_batches(passages))
        async with metered() as usage:
            usage.model = model.repository
            # A query, and a little text such as one message's, wait for no turn.
            if origin.is_query or sum(len(p.text) for p in passages) <= MAX_UNQUEUED_CHARS:
                embedded = [await asyncio.to_thread(_embed_batch, embedder, b) for b in batches]
            else:
                embedded = await self._embed_in_turns(embedder, batches, origin.account_id)
        return [[vector] for vectors in embedded for vector in vectors]

    async def _embed_in_turns(
        self, embedder: LocalEmbedder, batches: list[list[_Passage]], account_id: UUID
    ) -> list[list[Vector]]:
        embedded: list[list[Vector]] = [[] for _ in batches]
        waiting = enumerate(batches)

        async def work() -> None:
            for at, batch in waiting:
                async with self._indexing_threads.taken_by(account_id):
                    embedded[at] = await asyncio.to_thread(_embed_batch, embedder, batch)

        await asyncio.gather(*(work() for _ in range(min(_cores(), MAX_THREADS_PER_CALL))))
        return embedded


def _cores() -> int:
    return os.cpu_count() or 1


def _batches(passages: Sequence[_Passage]) -> Iterator[list[_Passage]]:
    batch: list[_Passage] = []
    size = 0
    for passage in passages:
        if batch and size + len(passage.text) > LOCAL_TURN_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(passage)
        size += len(passage.text)
    yield batch


def _embed_batch(embedder: LocalEmbedder, batch: Sequence[_Passage]) -> list[Vector]:
    return [
        embedder.embed_abridged(text) if may_be_abridged else embedder.embed([text])[0]
        for text, may_be_abridged in batch
    ]


def _width(embedded: list[list[Vector]]) -> int:
    widths = {len(vector) for vectors in embedded for vector in vectors}
    if len(widths) > 1:
        raise TransientFailure("malformed_response")
    return widths.pop()
