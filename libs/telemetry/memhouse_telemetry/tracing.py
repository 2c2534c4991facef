"""Spans, and the W3C `traceparent` that carries a trace through gRPC, the outbox and NATS.

The tracer is private to this module, not OpenTelemetry's global one. So other libraries' spans,
which may quote users' text, are never exported.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from opentelemetry import trace
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.export import SpanExporter

HEADER = "traceparent"

_PROPAGATOR = TraceContextTextMapPropagator()
_NO_SPAN = nullcontext(trace.INVALID_SPAN)
_tracer: Tracer | None = None


@contextmanager
def exporting(exporter: "SpanExporter", service_name: str) -> Iterator[None]:
    """Record and export spans. The SDK reads the variables for sampling, batches and limits."""
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    global _tracer
    defaults = Resource.create({"service.namespace": "memhouse", "service.name": service_name})
    resource = defaults.merge(OTELResourceDetector().detect())  # such as OTEL_SERVICE_NAME
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    _tracer = provider.get_tracer("memhouse")
    try:
        yield
    finally:
        _tracer = None
        provider.shutdown()


def is_on() -> bool:
    return _tracer is not None


def span(
    name: str, kind: SpanKind = SpanKind.INTERNAL, parent: str | None = None
) -> AbstractContextManager[Span]:
    """A child of the `traceparent` that is given, or else of the current span."""
    if _tracer is None:
        return _NO_SPAN
    context = _PROPAGATOR.extract({HEADER: parent}) if parent else None
    # An exception's text may quote users' words.
    return _tracer.start_as_current_span(
        name, context, kind, record_exception=False, set_status_on_exception=False
    )


def fail(failed: Span, error_class: str) -> None:
    """Mark a span as failed, with an error class in place of a message."""
    failed.set_attribute("error.type", error_class)
    failed.set_status(StatusCode.ERROR)


def traceparent() -> str | None:
    """The current span's `traceparent`, or None if tracing is off."""
    if _tracer is None:
        return None
    carrier: dict[str, str] = {}
    _PROPAGATOR.inject(carrier)
    return carrier.get(HEADER)


def headers() -> dict[str, str]:
    return {HEADER: current} if (current := traceparent()) else {}
