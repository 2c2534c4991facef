"""What one model call spent, and its span and metrics."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from opentelemetry.trace import SpanKind

from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import ModelFailure
from memhouse_telemetry import metrics, tracing

MAX_CALL_TOKENS = 10**9


@dataclass
class CallUsage:
    model: str
    input_tokens: int = 0
    output_tokens: int = 0

    def count(self, usage: object, sent: int, received: int = 0) -> None:
        """Take the endpoint's own figures. Without them, a token is four characters."""
        reported = usage if isinstance(usage, Mapping) else {}

        def tokens(name: str, characters: int) -> int:
            figure = reported.get(name)
            sound = isinstance(figure, int) and 0 <= figure <= MAX_CALL_TOKENS
            return int(reported[name]) if sound else characters // 4

        self.input_tokens = tokens("prompt_tokens", sent)
        self.output_tokens = tokens("completion_tokens", received)


@contextmanager
def observed(endpoint: Endpoint, tally: CallUsage) -> Iterator[None]:
    """The model's name is left out, as an Account may have chosen it."""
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
            for direction, spent in (
                ("input", tally.input_tokens),
                ("output", tally.output_tokens),
            ):
                span.set_attribute(f"gen_ai.usage.{direction}_tokens", spent)
                metrics.MODEL_TOKENS.labels(role, direction).inc(spent)
            metrics.MODEL_CALLS.labels(role, endpoint.provider, outcome).inc()
            metrics.MODEL_SECONDS.labels(role).observe(time.perf_counter() - started)
