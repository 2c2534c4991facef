"""An OTLP collector on loopback, and a scrape of a process's metrics."""

from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from memhouse_deploy.embedded.child import free_port


def labels_of(scraped, name):
    """The labels of each of a metric's samples."""
    families = text_string_to_metric_families(scraped)
    return [each.labels for family in families for each in family.samples if each.name == name]


def total_of(scraped, name, **labels):
    """The sum of a metric's samples that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(scraped)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


class Observer:
    """Collects the spans of a process that is started with `settings`, and scrapes its metrics."""

    def __init__(self):
        self.spans, self.exported = [], b""
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/traces", self._collect)
        self._server = TestServer(app)
        self._listen = f"127.0.0.1:{free_port()}"

    async def __aenter__(self):
        await self._server.start_server()
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    @property
    def settings(self):
        return {"otlp_url": str(self._server.make_url("/")), "metrics_listen": self._listen}

    async def _collect(self, request):
        self.exported += (body := await request.read())
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")

    async def scrape(self, http):
        async with http.get(f"http://{self._listen}/metrics") as response:
            return await response.text()

    async def total(self, http, name, **labels):
        return total_of(await self.scrape(http), name, **labels)
