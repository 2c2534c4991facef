"""An attempt's span, its metrics, and its line in the log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.trace import SpanKind

from memhouse_jobs.leases import Lease
from memhouse_telemetry import metrics, tracing
from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze

log = logging.getLogger(__name__)

OUTCOMES = {Retry: "retry", LimitedRetry: "strike", Snooze: "snooze", GiveUp: "give_up"}


def fields_of(lease: Lease) -> dict[str, str | int]:
    return {
        "account_id": str(lease.account_id),
        "run_id": str(lease.run_id),
        "kind": lease.kind.value,
        "attempt": lease.attempt,
    }


@contextmanager
def observed(
    lease: Lease, traceparent: str | None
) -> Iterator[Callable[[JobFailure | None], None]]:
    """Yield what to call with the setback, or None, once the attempt's end has been recorded."""
    started, outcome, error_class = time.perf_counter(), "interrupted", ""

    def report(setback: JobFailure | None) -> None:
        nonlocal outcome, error_class
        outcome = OUTCOMES[type(setback)] if setback else "completed"
        error_class = (setback and setback.error_class) or ""
        if setback and not isinstance(setback, Snooze):
            tracing.fail(span, error_class)
            fields = fields_of(lease) | {"error_class": error_class}
            log.warning("An attempt ended with a %s", outcome, extra=fields)

    with tracing.span(f"run {lease.kind}", SpanKind.CONSUMER, traceparent) as span:
        try:
            yield report
        finally:
            if span.is_recording():
                fields = fields_of(lease) | {"outcome": outcome}
                span.set_attributes({f"memhouse.{name}": value for name, value in fields.items()})
            metrics.ATTEMPTS.labels(lease.kind, outcome, error_class).inc()
            metrics.ATTEMPT_SECONDS.labels(lease.kind).observe(time.perf_counter() - started)
