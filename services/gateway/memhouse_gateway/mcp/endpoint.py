"""MCP over HTTP. It keeps no state, so any replica can answer any request.

The MCP SDK takes a second to import and 25 MB to keep, so the first MCP client loads it.
"""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from cachetools import TTLCache
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from memhouse.errors import InvalidArgument, MemhouseError, PermissionDenied
from memhouse_gateway.error_responses import error_response
from memhouse_gateway.mcp.connection import McpConnection
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.channels import Channels
from memhouse_rpc.hosts import host_of

PATH = "/mcp"
PARAMETERS = ("scope_path", "peer_key", "peer_name", "session_id", "group")
MAX_BODY_BYTES = 7 * 2**20  # a message of 1 MiB, with every byte escaped
VERIFIED_TTL_SECONDS = 60


def _is_same_site(origin: str, host_header: str) -> bool:
    """TLS may end at a proxy, so only the origin tells which port the header leaves out."""
    site, scheme = host_of(origin), origin.partition(":")[0]
    return site is not None and site == host_of(f"{scheme}://{host_header}")


class McpEndpoint:
    """The ASGI app at /mcp. It reads the connection's settings from the URL's query."""

    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._verified: TTLCache[tuple[str, str, str | None], bool] = TTLCache(
            1000, VERIFIED_TTL_SECONDS
        )
        self._is_wanted = asyncio.Event()
        self._handler = asyncio.Future[ASGIApp]()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It answers requests for the length of this block."""
        task = asyncio.create_task(self._run_once_wanted())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _run_once_wanted(self) -> None:
        await self._is_wanted.wait()
        try:
            await asyncio.to_thread(importlib.import_module, "memhouse_gateway.mcp.server")
        except Exception as error:  # or the requests would wait for ever
            self._handler.set_exception(error)
            return
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from memhouse_gateway.mcp import server

        sessions = StreamableHTTPSessionManager(
            server.build(lambda context: self._link(context.request)),
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_BODY_BYTES,
        )
        async with sessions.run():
            self._handler.set_result(sessions.handle_request)
            await asyncio.Event().wait()

    def _link(self, request: Request | None) -> McpConnection:
        assert request is not None
        credential = bearer_credential(request.headers.get("authorization", ""))
        fixed = dict(request.query_params)
        if not set(fixed) <= set(PARAMETERS) or not all(fixed.values()):
            raise InvalidArgument(f"{PATH} takes only {', '.join(PARAMETERS)}, and none empty.")
        group = fixed.pop("group", "false").lower()
        if group not in ("true", "false"):
            raise InvalidArgument("group must be true or false.", "group")
        if group == "true" and "session_id" not in fixed:
            raise InvalidArgument("group needs session_id, which its members share.", "session_id")
        ask = partial(self._channels.ask, credential)
        return McpConnection(ask, credential, **fixed, group=group == "true")

    async def _check_connection(self, request: Request) -> None:
        """Refuse a wrong key or scope at connection time. Each tool's RPC is still authorised."""
        origin = request.headers.get("origin")
        if origin and not _is_same_site(origin, request.headers.get("host", "")):
            raise PermissionDenied("A web page of another site cannot call this.")
        link = self._link(request)
        if (cache_key := (link.credential, link.scope_path, link.peer_key)) not in self._verified:
            await link.ask("ListKnowledge", page_size=1)
            self._verified[cache_key] = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._check_connection(Request(scope))
        except MemhouseError as error:
            await error_response(error)(scope, receive, send)
        else:
            self._is_wanted.set()
            handle = await asyncio.shield(self._handler)
            await handle(scope, receive, send)
