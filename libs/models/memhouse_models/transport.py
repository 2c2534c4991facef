"""Posts to an OpenAI-compatible endpoint, and classifies what goes wrong."""

import asyncio
import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, ModelFailure, RepairableFailure, TransientFailure

MAX_ANSWER_BYTES = 32 * 2**20
MAX_RETRY_AFTER_SECONDS = 3600

PARAMETERS = re.compile(r"temperature|max_tokens|max_completion_tokens|response_format|json_schema")
OVERFLOW = re.compile(r"context[ _](length|size|window)|maximum context|prompt is too long")
# llama.cpp answers an input that is too large to embed with a 500.
TOO_LARGE = re.compile(r"too large to process")


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def retry_after(header: str) -> float:
    try:
        if header.replace(".", "", 1).isdecimal():
            seconds = float(header)
        else:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def classify(status: int, body: str, retry_header: str = "") -> ModelFailure:
    body = body[:4096].lower()
    if status == 402 or (status == 429 and "insufficient_quota" in body):
        return RepairableFailure("quota")
    if status in (401, 403):
        return RepairableFailure("credential")
    if status == 413 or TOO_LARGE.search(body) or (status == 400 and OVERFLOW.search(body)):
        return BadRequest("oversized")
    if status in (400, 422):
        return BadRequest("configuration", frozenset(PARAMETERS.findall(body)))
    if status == 429:
        return TransientFailure("rate_limited", retry_after(retry_header))
    if status in (408, 409, 425) or status >= 500:
        return TransientFailure("provider_unavailable", retry_after(retry_header))
    return RepairableFailure("configuration")


class Transport:
    def __init__(self, pool_size: int, timeout_seconds: float) -> None:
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
                text = await _read(response)
        except TimeoutError:
            raise TransientFailure("provider_timeout") from None
        except (aiohttp.ClientConnectorCertificateError, ValueError):
            raise RepairableFailure("configuration") from None
        except (aiohttp.ClientError, OSError):
            raise TransientFailure("provider_unreachable") from None
        if response.status != 200:
            raise classify(response.status, text, response.headers.get("Retry-After", ""))
        try:
            answer = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise TransientFailure("malformed_response")
        return answer

    async def close(self) -> None:
        await self._session.close()


async def _read(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > MAX_ANSWER_BYTES:
            raise TransientFailure("malformed_response")
    return body.decode(errors="replace")
