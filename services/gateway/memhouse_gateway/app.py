"""REST, MCP and the console. A REST route is one gRPC call, with the caller's own credential."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memhouse import errors
from memhouse.wire.json_codec import to_json
from memhouse.wire.routes import ROUTES, RestRoute
from memhouse_gateway import openapi, streams, uploads
from memhouse_gateway.console import routing
from memhouse_gateway.error_responses import failure
from memhouse_gateway.mcp import endpoint
from memhouse_gateway.requests import message_of
from memhouse_gateway.telemetry import Observing
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.channels import Channels
from memhouse_rpc.throttling import ConcurrencyLimit

log = logging.getLogger(__name__)

Endpoint = Callable[[Request], Awaitable[Response]]


async def _call(
    route: RestRoute, channels: Channels, slots: ConcurrencyLimit, request: Request
) -> Response:
    method, authorization = route.method, request.headers.get("authorization", "")
    credential = "" if method.is_public else bearer_credential(authorization)
    if method.descriptor.client_streaming:
        messages = uploads.messages_of(request, method.request)
        sent = (method.request, messages, method.response, credential)
        if method.descriptor.server_streaming:
            wants_each = streams.LINES in request.headers.get("accept", "")
            respond = streams.each_answer if wants_each else streams.last_answer
            return await respond(channels.exchange(*sent))
        answer = await channels.send(*sent)
    else:
        asked = (await message_of(request, route), method.response, credential)
        if method.descriptor.server_streaming:
            return await streams.download(channels.receive(*asked))
        # Only now that the body is here, or callers who stall with any key could fill them.
        with slots.taken_by(credential):
            answer = await channels.call(*asked)
    return JSONResponse({"data": to_json(answer)}, route.status)


def _relay(route: RestRoute, channels: Channels, slots: ConcurrencyLimit) -> Endpoint:
    async def relay(request: Request) -> Response:
        try:
            return await _call(route, channels, slots, request)
        except errors.MemhouseError as error:
            return failure(error)
        except asyncio.CancelledError:  # the server is stopping, and has waited long enough
            return failure(errors.Unavailable("The gateway is stopping. Try again."))
        except ClientDisconnect:
            return failure(errors.InvalidArgument("The request was cut off."))
        except Exception:
            log.exception("A request failed", extra={"route": f"{route.verb} {route.path}"})
            return failure(errors.MemhouseError("The call failed inside the gateway. See its log."))

    return relay


async def _no_route(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405:
        message = "This route does not take that method."
        body = {"error": message, "code": "method_not_allowed", "field": None}
        return JSONResponse(body, 405, error.headers)
    return failure(errors.NotFound(f"There is no such route. {openapi.PATH} lists them."))


def build(channels: Channels, account: str | None, most_calls: int) -> Starlette:
    """`account` is the name that the sign-in form offers. `most_calls` is for each route."""
    document, mcp = openapi.document(), endpoint.McpEndpoint(channels)

    async def health(_: Request) -> Response:
        return JSONResponse({"data": {"status": "ok"}})

    async def ready(_: Request) -> Response:
        if waiting := await channels.not_serving():
            return failure(errors.Unavailable(f"Not serving yet: {', '.join(waiting)}."))
        return JSONResponse({"data": {"status": "ok"}})

    async def describe(_: Request) -> Response:
        return JSONResponse(document)

    return Starlette(
        routes=[
            *(
                Route(
                    r.pattern, _relay(r, channels, ConcurrencyLimit(most_calls)), methods=[r.verb]
                )
                for r in ROUTES
            ),
            Route("/api/health", health),
            Route("/api/ready", ready),
            Route(openapi.PATH, describe),
            Route(endpoint.PATH, mcp, methods=["POST"]),
            *routing.routes(channels, account),
        ],
        middleware=[Middleware(Observing)],
        exception_handlers={HTTPException: _no_route},
        lifespan=lambda _: mcp.sessions.run(),
    )
