"""Tracing and metrics for HTTP requests."""

import time
from collections.abc import Awaitable

from opentelemetry.trace import SpanKind
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhouse_telemetry import metrics, tracing

PROBES = ("/api/health", "/api/ready")


class TelemetryMiddleware:
    """Records a span and metrics for each request.

    They are labelled with the route's pattern, because the URL may contain users' text.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        is_on = tracing.is_on() or metrics.are_served()
        if is_on and scope["type"] == "http" and scope["path"] not in PROBES:
            return self._observe(scope, receive, send)
        return self._app(scope, receive, send)

    async def _observe(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        parent = Headers(scope=scope).get(tracing.HEADER) if tracing.is_on() else None
        with tracing.span("HTTP", SpanKind.SERVER, parent) as span:
            try:
                await self._app(scope, receive, note_status)
            finally:
                route = _route(scope)
                if span.is_recording():
                    span.update_name(route)
                    span.set_attribute("http.response.status_code", status)
                    if status >= 500:
                        tracing.fail(span, str(status))
                metrics.record_request(route, status, time.perf_counter() - started)


def _route(scope: Scope) -> str:
    route = scope.get("route")
    if route and scope["method"] in (getattr(route, "methods", None) or ("GET",)):
        return f"{scope['method']} {route.path_format}"
    return "other"
