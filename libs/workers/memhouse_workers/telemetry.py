"""Records the span, the metrics and the log line of a job's attempt."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.trace import SpanKind

from memhouse_jobs.leases import Lease
from memhouse_telemetry import metrics, tracing
from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze

log = logging.getLogger(__name__)

OUTCOME_LABELS = {Retry: "retry", LimitedRetry: "strike", Snooze: "snooze", GiveUp: "give_up"}


def log_fields(lease: Lease) -> dict[str, str | int]:
    return {
        "account_id": str(lease.account_id),
        "run_id": str(lease.run_id),
        "kind": lease.kind.value,
        "attempt": lease.attempt,
    }


@contextmanager
def observe_attempt(
    lease: Lease, traceparent: str | None
) -> Iterator[Callable[[JobFailure | None], None]]:
    """Yield a callback that takes the attempt's failure, or None if it completed.

    If that is never called, the outcome is "interrupted".
    """
    started, outcome, error_class = time.perf_counter(), "interrupted", ""

    def report(failure: JobFailure | None) -> None:
        nonlocal outcome, error_class
        outcome = OUTCOME_LABELS[type(failure)] if failure else "completed"
        error_class = (failure and failure.error_class) or ""
        if failure and not isinstance(failure, Snooze):
            tracing.fail(span, error_class)
            fields = log_fields(lease) | {"error_class": error_class}
            log.warning("An attempt ended with a %s", outcome, extra=fields)

    with tracing.span(f"run {lease.kind}", SpanKind.CONSUMER, traceparent) as span:
        try:
            yield report
        finally:
            if span.is_recording():
                fields = log_fields(lease) | {"outcome": outcome}
                span.set_attributes({f"memhouse.{name}": value for name, value in fields.items()})
            metrics.ATTEMPTS.labels(lease.kind, outcome, error_class).inc()
            metrics.ATTEMPT_SECONDS.labels(lease.kind).observe(time.perf_counter() - started)
