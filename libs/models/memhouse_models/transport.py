"""Posts to an OpenAI-compatible endpoint, and raises a ModelFailure for what goes wrong."""

import asyncio
import json
import ssl
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any
from uuid import UUID

import aiohttp
from cachetools import LRUCache
from pydantic_core import PydanticSerializationError, to_json

from memhouse_models.concurrency_limit import ConcurrencyLimit
from memhouse_models.endpoint_urls import key_header, request_url
from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import ModelFailure, RepairableFailure, TransientFailure
from memhouse_models.provider_errors import classify, classify_embedded
from memhouse_models.proxies import proxy_for
from memhouse_models.trusted_certificates import tls_context
from memhouse_store.clock import Clock, system_clock
from memhouse_store.fair_slots import FairSlots

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_RETRY_AFTER_SECONDS = 3600
MAX_ROUTES = 1000
GATEWAY_TIMEOUTS = (504, 524)  # a reverse proxy in front of the server stopped waiting


def compact(value: object) -> str:
    """JSON with no spaces and no ASCII escapes, as it is sent to a model."""
    try:
        return to_json(value).decode()
    except PydanticSerializationError:  # a lone surrogate, which is refused when it is sent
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


@dataclass(frozen=True, slots=True)
class _Route:
    url: str
    proxy: str | None
    tls: ssl.SSLContext | bool
    concurrency: ConcurrencyLimit


class Transport:
    """The HTTP connection pool for all model endpoints. A failed request raises ModelFailure."""

    def __init__(self, pool_size: int, timeout_seconds: float, clock: Clock = system_clock) -> None:
        self._pool_size = pool_size
        self._timeout_seconds = timeout_seconds
        self._clock = clock
        self._routes: LRUCache[str, _Route] = LRUCache(MAX_ROUTES)
        self._connections = FairSlots(pool_size)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # its own limit is first come, first served
            timeout=aiohttp.ClientTimeout(sock_connect=10),  # ConcurrencyLimit times the rest
            cookie_jar=aiohttp.DummyCookieJar(),  # Accounts share the pool
        )

    def concurrency(self, endpoint: Endpoint, path: str) -> ConcurrencyLimit:
        """The limit that all roles, models and Accounts share for this URL."""
        return self._route(endpoint, path).concurrency

    async def post(
        self,
        endpoint: Endpoint,
        path: str,
        body: object,
        deadline: float | None = None,
        account_id: UUID | None = None,
    ) -> dict[str, Any]:
        route = self._route(endpoint, path)
        try:
            async with (
                nullcontext() if deadline is None else asyncio.timeout_at(deadline),
                route.concurrency.timed(),
                self._connections.taken_by(account_id),
            ):
                text = await self._send(route, endpoint.api_key, body)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _connection_failure(error) from None
        try:
            answer = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise TransientFailure("malformed_response")
        if answer.get("error"):
            raise classify_embedded(answer["error"])
        return answer

    async def _send(self, route: _Route, api_key: str, body: object) -> str:
        async with self._session.post(
            route.url,
            data=aiohttp.BytesPayload(to_json(body), content_type="application/json"),
            headers=key_header(route.url, api_key),
            allow_redirects=False,  # a redirect would lead to a host that nobody configured
            proxy=route.proxy,
            ssl=route.tls,
        ) as response:
            text = await _read_body(response)
        if response.status in GATEWAY_TIMEOUTS:
            raise TimeoutError
        if response.status != 200:
            retry_seconds = retry_after(response.headers.get("Retry-After", ""), self._clock())
            raise classify(response.status, text, retry_seconds)
        return text

    def _route(self, endpoint: Endpoint, path: str) -> _Route:
        url = request_url(endpoint.base_url, path)
        if (route := self._routes.get(url)) is None:
            proxy = proxy_for(url)
            uses_tls = any(each.startswith("https:") for each in (url, proxy or ""))
            concurrency = ConcurrencyLimit(self._pool_size, self._timeout_seconds)
            route = _Route(url, proxy, self._tls_context if uses_tls else True, concurrency)
            self._routes[url] = route
        return route

    @cached_property
    def _tls_context(self) -> ssl.SSLContext:
        return tls_context()  # on first use, as reading the certificates takes tens of milliseconds

    async def close(self) -> None:
        await self._session.close()


def _connection_failure(error: Exception) -> ModelFailure:
    match error:
        case TimeoutError():
            return TransientFailure("provider_timeout")
        case aiohttp.ClientConnectorCertificateError():
            return RepairableFailure("certificate")
        case aiohttp.ClientProxyConnectionError():
            return TransientFailure("proxy_unreachable")
        case aiohttp.ClientHttpProxyError(status=401 | 403 | 407):
            return RepairableFailure("proxy_refused")
        case ValueError():
            return RepairableFailure("configuration")
    return TransientFailure("provider_unreachable")


async def _read_body(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_RESPONSE_BYTES:
            raise TransientFailure("malformed_response")
    return body.decode(errors="replace")
