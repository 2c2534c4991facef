"""Embeddings from an OpenAI-compatible endpoint, whose limits are learnt from its refusals."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, RepairableFailure, TransientFailure
from memhouse_models.gateway import Metered
from memhouse_models.local_embedder import Vector
from memhouse_models.passages import passages_of
from memhouse_models.transport import Transport

MAX_INPUTS = 64
BASE64 = {"encoding_format": "base64"}
MAX_WIDTH = 16_000  # pgvector's
SHORTEST_SPLIT = 64  # a shorter text is not refused for its length


class RemoteEmbedder:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._max_inputs: dict[str, int] = {}
        self._encodings: dict[str, Mapping[str, str]] = {}

    async def embed(
        self, endpoint: Endpoint, passages: Sequence[str], metered: Metered
    ) -> list[list[Vector]]:
        """Return each passage's vectors: several, if the endpoint took it only in parts."""
        vectors: list[list[Vector]] = []
        known = size = self._max_inputs.get(endpoint.key, MAX_INPUTS)
        while len(vectors) < len(passages):
            batch = passages[len(vectors) : len(vectors) + size]
            try:
                vectors += [[vector] for vector in await self._post(endpoint, batch, metered)]
            except BadRequest:
                if len(batch) > 1:
                    size = len(batch) // 2
                    continue
                if len(batch[0]) < SHORTEST_SPLIT:
                    raise
                parts = passages_of(batch[0], len(batch[0]) * 2 // 3)
                vectors.append(
                    [v for part in await self.embed(endpoint, parts, metered) for v in part]
                )
                size = known  # the length was at fault, not the count
        self._max_inputs[endpoint.key] = size
        return vectors

    async def _post(
        self, endpoint: Endpoint, batch: Sequence[str], metered: Metered
    ) -> list[Vector]:
        """An endpoint is asked in the encoding that it first answered."""
        if endpoint.key not in self._encodings:
            with suppress(BadRequest):
                return await self._ask(endpoint, batch, metered, BASE64)
        return await self._ask(endpoint, batch, metered, self._encodings.get(endpoint.key, {}))

    async def _ask(
        self,
        endpoint: Endpoint,
        batch: Sequence[str],
        metered: Metered,
        encoding: Mapping[str, str],
    ) -> list[Vector]:
        async with metered() as tally:
            body = {"model": endpoint.model, "input": batch, **encoding}
            answer = await self._transport.post(endpoint, "embeddings", body)
            self._encodings[endpoint.key] = encoding
            tally.count(answer.get("usage"), sum(map(len, batch)))
            return _vectors_of(answer, len(batch))


def _numbers(embedding: object) -> object:
    """Base64 is what OpenAI's own clients ask for. Some endpoints answer with a list regardless."""
    return np.frombuffer(b64decode(embedding), "<f4") if isinstance(embedding, str) else embedding


def _vectors_of(answer: Mapping[str, Any], count: int) -> list[Vector]:
    try:
        # An endpoint may answer out of order, or leave the index out.
        placed = {
            item.get("index", at): item["embedding"] for at, item in enumerate(answer["data"])
        }
        matrix = np.array([_numbers(placed[index]) for index in range(count)], dtype=np.float32)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise TransientFailure("malformed_response") from None
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise TransientFailure("malformed_response")
    if not 0 < matrix.shape[1] <= MAX_WIDTH:
        raise RepairableFailure("embedding_width")
    return list(matrix)
