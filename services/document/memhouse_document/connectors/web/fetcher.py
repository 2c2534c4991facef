"""Makes a crawl's requests: one at a time, to allowed hosts only, and as robots.txt permits."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message

import urllib3
from protego import Protego
from yarl import URL

from memhouse_blobs.http_pool import proxied_pool
from memhouse_document.connectors.source import SourceContext, SourceError
from memhouse_document.connectors.web.urls import normalise
from memhouse_models.transport import retry_after
from memhouse_models.trusted_certificates import tls_context
from memhouse_rpc.allowlist import NotAllowed

USER_AGENT = "memhouse"
HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}
SILENCE_SECONDS = 20
RESPONSE_SECONDS = 120
MAX_WAIT_SECONDS = 120  # between two requests, as a waiting sync occupies a worker
MAX_REDIRECTS = 5
MAX_ROBOTS_BYTES = 500 * 2**10  # RFC 9309 lets a crawler ignore the rest
REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Response:
    """An answer to a GET. Only one with the status 200 has a body."""

    url: URL
    status: int
    headers: Mapping[str, str]
    body: bytes
    is_cut_short: bool  # by the limit on its size

    @property
    def redirect(self) -> URL | None:
        location = self.headers.get("Location") if self.status in REDIRECTS else None
        return normalise(location, self.url) if location else None

    @property
    def content_type(self) -> Message:
        parsed = Message()
        parsed["Content-Type"] = self.headers.get("Content-Type", "application/octet-stream")
        return parsed


class Fetcher:
    """Raises SourceError for a request that it may not make, and OSError for one that fails."""

    def __init__(self, context: SourceContext) -> None:
        self._context = context
        self._pools: dict[URL, urllib3.PoolManager] = {}
        self._robots: dict[URL, Protego] = {}
        self._last_request_at = 0.0
        self._closed = threading.Event()

    def check_host(self, url: URL) -> None:
        try:
            self._context.allowlist.url(str(url.origin()), "location")
        except NotAllowed as refusal:
            raise SourceError(refusal.error_class) from None

    def get(self, url: URL, max_bytes: int, headers: Mapping[str, str] | None = None) -> Response:
        """Request one address. A redirect is returned, not followed."""
        robots = self.robots_of(url)
        if not robots.can_fetch(str(url), USER_AGENT):
            raise SourceError("robots_disallowed")
        self._wait(self._last_request_at + _delay_of(robots) - time.monotonic())
        response = self._request(url, max_bytes, headers)
        wait = retry_after(response.headers.get("Retry-After", ""), self._context.clock())
        if response.status in (429, 503) and 0 < wait <= MAX_WAIT_SECONDS:
            self._wait(max(wait, _delay_of(robots)))
            response = self._request(url, max_bytes, headers)
        return response

    def follow(self, url: URL, max_bytes: int, *, heed_robots: bool = True) -> Response:
        """Request an address, and follow its redirects. Each of them is checked as the first is."""
        for _ in range(MAX_REDIRECTS + 1):
            response = (self.get if heed_robots else self._request)(url, max_bytes)
            if not response.redirect:
                return response
            url = response.redirect
        raise SourceError("redirected")

    def robots_of(self, url: URL) -> Protego:
        """As RFC 9309 has it, a missing file allows everything, and a failing one nothing."""
        if (origin := url.origin()) not in self._robots:
            response = self.follow(origin / "robots.txt", MAX_ROBOTS_BYTES, heed_robots=False)
            if response.status >= 500 or response.status == 429:
                raise ConnectionError
            robots = Protego.parse(response.body.decode("utf-8-sig", errors="replace"))
            if _delay_of(robots) > MAX_WAIT_SECONDS:
                raise SourceError("crawl_delay_too_long")
            self._robots[origin] = robots
        return self._robots[origin]

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise InterruptedError

    def _request(
        self, url: URL, max_bytes: int, headers: Mapping[str, str] | None = None
    ) -> Response:
        self.check_host(url)
        deadline, body = time.monotonic() + RESPONSE_SECONDS, bytearray()
        try:
            with self._pool(url).request(
                "GET",
                str(url),
                headers={**HEADERS, **(headers or {})},
                redirect=False,
                retries=False,
                preload_content=False,
                timeout=SILENCE_SECONDS,
            ) as answer:
                while answer.status == 200 and len(body) <= max_bytes:
                    if time.monotonic() > deadline or self._closed.is_set():
                        raise TimeoutError
                    if not (piece := answer.read1(2**16, decode_content=True)):
                        break
                    body += piece
        except (urllib3.exceptions.HTTPError, ValueError):
            raise ConnectionError from None  # their messages hold the address
        finally:
            self._last_request_at = time.monotonic()
        return Response(url, answer.status, answer.headers, bytes(body), len(body) > max_bytes)

    def _pool(self, url: URL) -> urllib3.PoolManager:
        if (origin := url.origin()) not in self._pools:
            tls = tls_context() if url.scheme == "https" else None
            self._pools[origin] = proxied_pool(str(url), ssl_context=tls)
        return self._pools[origin]

    def close(self) -> None:
        self._closed.set()
        for pool in list(self._pools.values()):
            pool.clear()


def _delay_of(robots: Protego) -> float:
    rate = robots.request_rate(USER_AGENT)
    by_rate = rate.seconds / rate.requests if rate and rate.requests else 0
    return max(robots.crawl_delay(USER_AGENT) or 0, by_rate)
