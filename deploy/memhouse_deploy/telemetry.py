"""Serves this process's metrics and exports its spans, if the settings turn them on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from memhouse_deploy.failures import cannot_listen
from memhouse_deploy.settings import Settings
from memhouse_telemetry import metrics, tracing
from memhouse_telemetry.span_export import configured_exporter


@contextmanager
def exporting(settings: Settings, service_name: str) -> Iterator[None]:
    with ExitStack() as stack:
        if settings.metrics_listen:
            host, _, port = settings.metrics_listen.rpartition(":")
            try:
                stack.enter_context(metrics.serving(host.strip("[]"), int(port)))
            except OSError:
                raise cannot_listen(settings.metrics_listen, "metrics_listen") from None
        if exporter := configured_exporter(settings.otlp_url):
            stack.enter_context(tracing.exporting(exporter, service_name))
        yield
