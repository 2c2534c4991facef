"""Posts to an OpenAI-compatible endpoint, and classifies what goes wrong."""

import asyncio
import json
import re
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, ModelFailure, RepairableFailure, TransientFailure
from memhouse_store.clock import Clock, system_clock

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_RETRY_AFTER_SECONDS = 3600

OPTIONAL_PARAMETERS = re.compile(
    r"temperature|max_tokens|max_completion_tokens|response_format|json_schema"
)
CONTEXT_OVERFLOW = re.compile(r"context[ _](length|size|window)|maximum context|prompt is too long")
# llama.cpp answers an input that is too large to embed with a 500.
TOO_LARGE = re.compile(r"too large to process")


def compact(value: object) -> str:
    """JSON with no spaces and no ASCII escapes, as it is sent to a model."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def retry_after(header: str, now: datetime) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date. 0 if it is invalid."""
    try:
        if header.replace(".", "", 1).isdecimal():
            seconds = float(header)
        else:
            seconds = (parsedate_to_datetime(header) - now).total_seconds()
    except (ValueError, TypeError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def classify(status: int, body: str, retry_seconds: float = 0) -> ModelFailure:
    """The failure that an HTTP error response stands for."""
    body = body[:4096].lower()
    if status == 402 or (status == 429 and "insufficient_quota" in body):
        return RepairableFailure("quota")
    if status in (401, 403):
        return RepairableFailure("credential")
    if status == 413 or TOO_LARGE.search(body) or (status == 400 and CONTEXT_OVERFLOW.search(body)):
        return BadRequest("oversized")
    if status in (400, 422):
        return BadRequest("configuration", frozenset(OPTIONAL_PARAMETERS.findall(body)))
    if status == 429:
        return TransientFailure("rate_limited", retry_seconds)
    if status in (408, 409, 425) or status >= 500:
        return TransientFailure("provider_unavailable", retry_seconds)
    return RepairableFailure("configuration")


class Transport:
    """The HTTP connection pool for all model endpoints. A failed request raises ModelFailure."""

    def __init__(self, pool_size: int, timeout_seconds: float, clock: Clock = system_clock) -> None:
        self._clock = clock
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=pool_size),
            timeout=aiohttp.ClientTimeout(total=timeout_seconds, sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),  # Accounts share the pool
        )

    async def post(
        self, endpoint: Endpoint, path: str, body: object, deadline: float | None = None
    ) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        if endpoint.api_key:
            headers["Authorization"] = f"Bearer {endpoint.api_key}"
        url = f"{endpoint.base_url.rstrip('/')}/{path}"
        try:
            # A redirect would lead to a host that nobody configured.
            async with (
                asyncio.timeout_at(deadline),
                self._session.post(
                    url, data=compact(body).encode(), headers=headers, allow_redirects=False
                ) as response,
            ):
                text = await _read_body(response)
        except TimeoutError:
            raise TransientFailure("provider_timeout") from None
        except (aiohttp.ClientConnectorCertificateError, ValueError):
            raise RepairableFailure("configuration") from None
        except (aiohttp.ClientError, OSError):
            raise TransientFailure("provider_unreachable") from None
        if response.status != 200:
            retry_seconds = retry_after(response.headers.get("Retry-After", ""), self._clock())
            raise classify(response.status, text, retry_seconds)
        try:
            answer = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise TransientFailure("malformed_response")
        return answer

    async def close(self) -> None:
        await self._session.close()


async def _read_body(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_RESPONSE_BYTES:
            raise TransientFailure("malformed_response")
    return body.decode(errors="replace")
