"""The gateway's ASGI app: REST, MCP and the web console.

Each REST route is one gRPC call, made with the caller's own credential.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import cache

from google.protobuf.message import Message
from pydantic_core import to_json as json_bytes
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from memhouse import errors
from memhouse.wire.json_codec import to_json
from memhouse.wire.routes import ROUTES, RestRoute
from memhouse_gateway import openapi, secret_fields, stream_responses, uploads
from memhouse_gateway.console import routing
from memhouse_gateway.error_responses import error_response
from memhouse_gateway.exact_routes import ExactRoutesMiddleware
from memhouse_gateway.lingering_close import LingeringCloseMiddleware
from memhouse_gateway.mcp import endpoint
from memhouse_gateway.request_parsing import header, parse_request
from memhouse_gateway.telemetry import TelemetryMiddleware
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.channels import Channels
from memhouse_rpc.throttling import ConcurrencyLimit

log = logging.getLogger(__name__)

Endpoint = Callable[[Request], Awaitable[Response]]


class _DataResponse(Response):
    """An RPC's response, as `{"data": ...}`."""

    def __init__(self, message: Message, status: int) -> None:
        self.status_code, self.background = status, None
        self.body = json_bytes({"data": to_json(message)}, inf_nan_mode="null")
        self.raw_headers = [
            (b"content-length", b"%d" % len(self.body)),
            (b"content-type", b"application/json"),
        ]


async def _call_streaming(
    route: RestRoute, channels: Channels, request: Request, credential: str
) -> Response:
    method = route.method
    if not method.descriptor.client_streaming:
        asked = await parse_request(request, route)
        parts = channels.receive(asked, method.response, credential)
        return await stream_responses.download(secret_fields.encrypted_as_asked(asked, parts))
    messages = uploads.parse_upload(request, method.request)
    arguments = (method.request, messages, method.response, credential)
    if not method.descriptor.server_streaming:
        return _DataResponse(await channels.send(*arguments), route.status)
    wants_ndjson = stream_responses.NDJSON in request.headers.get("accept", "")
    respond = stream_responses.all_as_ndjson if wants_ndjson else stream_responses.last_as_json
    return await respond(channels.exchange(*arguments))


def _endpoint(route: RestRoute, channels: Channels, slots: ConcurrencyLimit) -> Endpoint:
    method, is_public, status = route.method, route.method.is_public, route.status
    is_streaming = method.descriptor.client_streaming or method.descriptor.server_streaming

    async def handle(request: Request) -> Response:
        try:
            credential = "" if is_public else bearer_credential(header(request, b"authorization"))
            if is_streaming:
                return await _call_streaming(route, channels, request, credential)
            asked = await parse_request(request, route)
            # Only after reading the body, or slow callers with any key could hold every slot.
            with slots.taken_by(credential):
                answer = await channels.call(asked, method.response, credential)
            return _DataResponse(answer, status)
        except errors.MemhouseError as error:
            return error_response(error)
        except asyncio.CancelledError:  # the server is stopping, and has waited long enough
            return error_response(errors.Unavailable("The gateway is stopping. Try again."))
        except ClientDisconnect:
            return error_response(errors.InvalidArgument("The request was cut off."))
        except Exception:
            log.exception("A request failed", extra={"route": f"{route.verb} {route.path}"})
            return error_response(
                errors.MemhouseError("The call failed inside the gateway. See its log.")
            )

    return handle


async def _no_route(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405:
        message = "This route does not take that method."
        body = {"error": message, "code": "method_not_allowed", "field": None}
        return JSONResponse(body, 405, error.headers)
    return error_response(errors.NotFound(f"There is no such route. {openapi.PATH} lists them."))


def build(channels: Channels, account: str | None, max_calls: int) -> ASGIApp:
    """Build the app.

    `account` prefills the console's sign-in form. `max_calls` limits the concurrent calls of each
    REST route.
    """
    document, mcp = cache(openapi.document), endpoint.McpEndpoint(channels)

    async def health(_: Request) -> Response:
        return JSONResponse({"data": {"status": "ok"}})

    async def ready(_: Request) -> Response:
        if waiting := await channels.not_serving():
            return error_response(errors.Unavailable(f"Not serving: {', '.join(waiting)}."))
        return JSONResponse({"data": {"status": "ok"}})

    async def openapi_document(_: Request) -> Response:
        return JSONResponse(document())

    rest = [
        Route(r.pattern, _endpoint(r, channels, ConcurrencyLimit(max_calls)), methods=[r.verb])
        for r in ROUTES
    ]
    app = Starlette(
        routes=[
            *rest,
            Route("/api/health", health),
            Route("/api/ready", ready),
            Route(openapi.PATH, openapi_document),
            Route(endpoint.PATH, mcp, methods=["POST"]),
            *routing.routes(channels, account),
        ],
        exception_handlers={HTTPException: _no_route},
        lifespan=lambda _: mcp.running(),
    )
    return LingeringCloseMiddleware(TelemetryMiddleware(ExactRoutesMiddleware(app, rest)))
