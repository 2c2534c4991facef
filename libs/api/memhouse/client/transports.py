"""One attempt at an RPC, by gRPC or through the gateway.

Each transport has a blocking form, whose coroutines never suspend.
"""

import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, Protocol
from urllib.parse import quote

import grpc
import httpx2
from google.protobuf.message import Message

from memhouse import errors
from memhouse.client.discovery import Address
from memhouse.wire import status
from memhouse.wire.catalogue import METHODS, Method
from memhouse.wire.json_codec import Json, request_of, to_json
from memhouse.wire.routes import ROUTES
from memhouse.wire.tls import Tls, open_channel

CONNECT_SECONDS = 5
UPLOAD_PART_BYTES = 2**20
LOOPBACK = ("127.0.0.1", "localhost", "::1")
ROUTE_BY_REQUEST = {route.method.request: route for route in ROUTES}


class ConnectionFailed(errors.Unavailable):
    """No connection was made, so the call cannot have had any effect."""


class Transport(Protocol):
    """Sends one attempt of an RPC, and returns its response as JSON values."""

    async def call(self, method: Method, fields: Json, file: BinaryIO | None) -> Json: ...

    async def close(self) -> None: ...


async def maybe_await(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def _as_text(fields: Json) -> Json:
    """In a query string or a form, a list or an object is spelt as JSON."""
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
        for name, value in fields.items()
    }


class RestTransport:
    """Calls the gateway over HTTP."""

    def __init__(self, url: str, key: str, *, blocking: bool) -> None:
        kind = httpx2.Client if blocking else httpx2.AsyncClient
        headers, is_local = {"Authorization": f"Bearer {key}"}, httpx2.URL(url).host in LOOPBACK
        # trust_env=False keeps loopback calls away from any proxy in the environment.
        self._http = kind(base_url=url, headers=headers, trust_env=not is_local)
        self._host = self._http.base_url.netloc.decode()

    async def call(self, method: Method, fields: Json, file: BinaryIO | None) -> Json:
        request_of(method.request, fields)  # refuses what is too large before it is sent
        fields = dict(fields)
        route = ROUTE_BY_REQUEST[method.request]
        in_path = {name: quote(fields.pop(name, ""), safe="") for name in route.path_fields}
        if blank := [name for name, value in in_path.items() if not value.strip(".")]:
            raise errors.InvalidArgument(f"{blank[0]} is required.", blank[0])
        payload: Json = {"json": fields} if route.has_body else {"params": _as_text(fields)}
        if file:
            files = {"file": (fields.get("file_name", "file"), file)}
            payload = {"data": _as_text(fields), "files": files}
        path = route.path.format(**in_path)
        timeout = httpx2.Timeout(method.timeout + CONNECT_SECONDS, connect=CONNECT_SECONDS)
        try:
            response = await maybe_await(
                self._http.request(route.verb, path, timeout=timeout, **payload)
            )
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout) as cause:
            raise ConnectionFailed(
                f"Cannot connect to memhouse at {self._host}. Is it running?"
            ) from cause
        except httpx2.TimeoutException:
            raise errors.DeadlineExceeded(f"{self._host} did not answer in time.") from None
        except httpx2.TransportError:
            raise errors.Unavailable(f"The connection to {self._host} was lost.") from None
        return self._parse_response(response)

    def _parse_response(self, response: httpx2.Response) -> Json:
        with suppress(ValueError, KeyError, TypeError):
            body = response.json()
            if response.is_success:
                return dict(body["data"])
            kind = status.BY_CODE.get(body["code"], errors.MemhouseError)
            if kind is errors.RateLimited:
                seconds = int(response.headers.get("retry-after", 1))
                raise errors.RateLimited.for_seconds(body["error"], seconds)
            raise kind(body["error"], body["field"])
        from_a_proxy = response.status_code in (429, 502, 503, 504)
        raise (errors.Unavailable if from_a_proxy else errors.MemhouseError)(
            f"{self._host} gave status {response.status_code}, and no answer from memhouse."
        )

    async def close(self) -> None:
        if isinstance(self._http, httpx2.Client):
            self._http.close()
        else:
            await self._http.aclose()


class GrpcTransport:
    """Calls the services directly, with one channel for each address."""

    def __init__(
        self, addresses: Mapping[str, str], key: str, tls: Tls | None, *, blocking: bool
    ) -> None:
        self._connect = partial(open_channel, grpc if blocking else grpc.aio, tls=tls)
        self._addresses, self._key = addresses, key
        self._channels: dict[str, Any] = {}  # opened on first use, on the caller's event loop

    async def call(self, method: Method, fields: Json, file: BinaryIO | None) -> Json:
        if not (address := self._addresses.get(method.owner)):
            raise errors.InvalidArgument(f"There is no address for {method.owner}.", "address")
        if address not in self._channels:
            self._channels[address] = self._connect(address)
        channel, request = self._channels[address], request_of(method.request, fields)
        rpc = (channel.stream_unary if file else channel.unary_unary)(
            method.path, method.request.SerializeToString, method.response.FromString
        )
        payload = _upload_messages(request, file) if file else request
        metadata = (("authorization", f"Bearer {self._key}"),)
        try:
            return to_json(
                await maybe_await(rpc(payload, timeout=method.timeout, metadata=metadata))
            )
        except grpc.RpcError as failure:
            raise status.from_grpc(failure, method.owner) from None

    async def close(self) -> None:
        while self._channels:
            await maybe_await(self._channels.popitem()[1].close())


def _upload_messages(first: Any, file: BinaryIO) -> Iterator[Message]:
    yield first
    while part := file.read(UPLOAD_PART_BYTES):
        yield type(first)(file=part)
    yield type(first)(end=True)


def transport_to(address: Address, key: str, tls: Tls | None, *, blocking: bool) -> Transport:
    """Choose the transport for an address."""
    if not (key.isascii() and key.isprintable()):
        raise errors.InvalidArgument("A key has only printable ASCII characters.", "key")
    if not isinstance(address, str):
        return GrpcTransport(address, key, tls, blocking=blocking)
    scheme, _, host = address.partition("://")
    if scheme == "grpc":
        return GrpcTransport(
            {method.owner: host for method in METHODS.values()}, key, tls, blocking=blocking
        )
    if scheme in ("http", "https"):
        if tls:
            raise errors.InvalidArgument("tls is for gRPC. For REST, set SSL_CERT_FILE.", "tls")
        with suppress(httpx2.InvalidURL):
            return RestTransport(address, key, blocking=blocking)
    raise errors.InvalidArgument(
        "An address is http://HOST:PORT, https://HOST or grpc://HOST:PORT.", "address"
    )
