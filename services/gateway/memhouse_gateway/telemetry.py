"""Tracing and metrics for HTTP requests."""

import time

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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PROBES:
            return await self._app(scope, receive, send)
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
        return None


def _route(scope: Scope) -> str:
    route = scope.get("route")
    if route and scope["method"] in (getattr(route, "methods", None) or ("GET",)):
        return f"{scope['method']} {route.path_format}"
    return "other"
