"""The gateway's ASGI app: REST, MCP and the web console.

Each REST route is one gRPC call, made with the caller's own credential.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import cache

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


async def _call_rpc(
    route: RestRoute, channels: Channels, slots: ConcurrencyLimit, request: Request
) -> Response:
    method, authorization = route.method, header(request, b"authorization")
    credential = "" if method.is_public else bearer_credential(authorization)
    if method.descriptor.client_streaming:
        messages = uploads.parse_upload(request, method.request)
        stream_arguments = (method.request, messages, method.response, credential)
        if method.descriptor.server_streaming:
            wants_ndjson = stream_responses.NDJSON in request.headers.get("accept", "")
            respond = (
                stream_responses.all_as_ndjson if wants_ndjson else stream_responses.last_as_json
            )
            return await respond(channels.exchange(*stream_arguments))
        response = await channels.send(*stream_arguments)
    else:
        arguments = (await parse_request(request, route), method.response, credential)
        if method.descriptor.server_streaming:
            parts = secret_fields.encrypted_as_asked(arguments[0], channels.receive(*arguments))
            return await stream_responses.download(parts)
        # Take a slot only after reading the body, or slow callers with any key could hold them all.
        with slots.taken_by(credential):
            response = await channels.call(*arguments)
    body = json_bytes({"data": to_json(response)}, inf_nan_mode="null")
    return Response(body, route.status, media_type=JSONResponse.media_type)


def _endpoint(route: RestRoute, channels: Channels, slots: ConcurrencyLimit) -> Endpoint:
    async def handle(request: Request) -> Response:
        try:
            return await _call_rpc(route, channels, slots, request)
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
