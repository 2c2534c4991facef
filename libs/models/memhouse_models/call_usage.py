"""The tokens that one model call used, and the call's span and metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from opentelemetry.trace import SpanKind
from prometheus_client import Counter, Histogram

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import ModelFailure
from memhouse_models.transport import compact
from memhouse_telemetry import metrics, tracing

MAX_CALL_TOKENS = 10**9


@dataclass
class CallUsage:
    """One call's token counts, which the caller fills in when the response arrives."""

    model: str
    input_tokens: int = 0
    output_tokens: int = 0

    def count(self, reported_usage: object, sent: object, received: object = "") -> None:
        """Use the counts that the endpoint reported, or else estimate four characters a token."""
        reported = reported_usage if isinstance(reported_usage, dict) else {}

        def tokens(name: str, content: object) -> int:
            value = reported.get(name)
            if isinstance(value, int) and 0 <= value <= MAX_CALL_TOKENS:
                return int(value)
            return len(content if isinstance(content, str) else compact(content)) // 4

        self.input_tokens = tokens("prompt_tokens", sent)
        self.output_tokens = tokens("completion_tokens", received)


@cache
def _series(role: str, provider: str, outcome: str) -> tuple[Counter, Counter, Counter, Histogram]:
    """Finding a series by its labels costs more than recording in it."""
    return (
        metrics.MODEL_TOKENS.labels(role, "input"),
        metrics.MODEL_TOKENS.labels(role, "output"),
        metrics.MODEL_CALLS.labels(role, provider, outcome),
        metrics.MODEL_SECONDS.labels(role),
    )


@contextmanager
def instrumented(endpoint: Endpoint, usage: CallUsage) -> Iterator[None]:
    """Trace and measure a call. The model's name is left out: an Account may have chosen it."""
    role, started, outcome = endpoint.role.value, time.perf_counter(), "cancelled"
    with tracing.span(f"model {role}", SpanKind.CLIENT) as span:
        try:
            yield
            outcome = "ok"
        except ModelFailure as failure:
            tracing.fail(span, outcome := failure.error_class)
            raise
        finally:
            span.set_attribute("gen_ai.provider.name", endpoint.provider)
            span.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", usage.output_tokens)
            tokens_in, tokens_out, calls, seconds = _series(role, endpoint.provider, outcome)
            tokens_in.inc(usage.input_tokens)
            tokens_out.inc(usage.output_tokens)
            calls.inc()
            seconds.observe(time.perf_counter() - started)
