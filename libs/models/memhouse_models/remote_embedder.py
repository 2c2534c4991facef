"""Embeddings from an OpenAI-compatible endpoint, whose limits are learnt from its refusals."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import numpy as np

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, RepairableFailure, TransientFailure, UnusableAnswer
from memhouse_models.gateway import Metered
from memhouse_models.local_embedder import Vector
from memhouse_models.passages import passages_of
from memhouse_models.transport import Transport

MAX_BATCH_SIZE = 64
BASE64 = {"encoding_format": "base64"}
MAX_WIDTH = 16_000  # pgvector's limit on dimensions
MIN_SPLIT_CHARS = 64  # a shorter text is not refused for its length


class RemoteEmbedder:
    """Embeds passages in batches. After a refusal, it halves the batch or splits the text."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._batch_sizes: dict[str, int] = {}
        self._encodings: dict[str, Mapping[str, str]] = {}

    async def embed(
        self,
        endpoint: Endpoint,
        passages: Sequence[str],
        metered: Metered,
        account_id: UUID | None = None,
    ) -> list[list[Vector]]:
        """Return each passage's vectors: several, if it was too long and had to be split."""
        vectors: list[list[Vector]] = []
        known_size = size = self._batch_sizes.get(endpoint.key, MAX_BATCH_SIZE)
        while len(vectors) < len(passages):
            batch = passages[len(vectors) : len(vectors) + size]
            try:
                embedded = await self._embed_batch(endpoint, batch, metered, account_id)
                vectors += [[vector] for vector in embedded]
            except UnusableAnswer as filtered:
                # Indexing finds the text behind a BadRequest, and skips only that one.
                raise BadRequest(filtered.error_class) from None
            except BadRequest:
                if len(batch) > 1:
                    size = len(batch) // 2
                    continue
                if len(batch[0]) < MIN_SPLIT_CHARS:
                    raise
                parts = passages_of(batch[0], len(batch[0]) * 2 // 3)
                by_part = await self.embed(endpoint, parts, metered, account_id)
                vectors.append([v for part in by_part for v in part])
                size = known_size  # the length was at fault, not the count
        self._batch_sizes[endpoint.key] = size
        return vectors

    async def _embed_batch(
        self, endpoint: Endpoint, batch: Sequence[str], metered: Metered, account_id: UUID | None
    ) -> list[Vector]:
        """Try base64 first. After that, keep to the encoding that the endpoint accepted."""
        if endpoint.key not in self._encodings:
            with suppress(BadRequest):
                return await self._request(endpoint, batch, metered, BASE64, account_id)
        encoding = self._encodings.get(endpoint.key, {})
        return await self._request(endpoint, batch, metered, encoding, account_id)

    async def _request(
        self,
        endpoint: Endpoint,
        batch: Sequence[str],
        metered: Metered,
        encoding: Mapping[str, str],
        account_id: UUID | None,
    ) -> list[Vector]:
        async with metered() as usage:
            body = {"model": endpoint.model, "input": batch, **encoding}
            response = await self._transport.post(endpoint, "embeddings", body, None, account_id)
            self._encodings[endpoint.key] = encoding
            usage.count(response.get("usage"), "".join(batch))
            return _parse_vectors(response, len(batch))


def _decode(embedding: object) -> object:
    """Base64 is what OpenAI's own clients ask for. Some endpoints answer with a list regardless."""
    return np.frombuffer(b64decode(embedding), "<f4") if isinstance(embedding, str) else embedding


def _parse_vectors(response: Mapping[str, Any], count: int) -> list[Vector]:
    try:
        # An endpoint may answer out of order, or leave the index out.
        by_index = {
            item.get("index", at): item["embedding"] for at, item in enumerate(response["data"])
        }
        matrix = np.array([_decode(by_index[index]) for index in range(count)], dtype=np.float32)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise TransientFailure("malformed_response") from None
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise TransientFailure("malformed_response")
    if not 0 < matrix.shape[1] <= MAX_WIDTH:
        raise RepairableFailure("embedding_width")
    return list(matrix)
