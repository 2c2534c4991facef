"""The client behind a proxy that loses answers and refuses calls."""

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from memhouse import AsyncClient, errors

BUSY = {"error": "Slow down.", "code": "rate_limited", "field": None}


class Proxy:
    """Sits between the client and the gateway. Each entry of `faults` makes one call fail."""

    def __init__(self, site):
        self.site, self.faults, self.calls = site, [], 0

    async def relay(self, request):
        self.calls += 1
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, int):
            return web.json_response(BUSY, status=429, headers={"Retry-After": str(fault)})
        headers = {n: request.headers.get(n, "") for n in ("Authorization", "Content-Type")}
        sent = {"data": await request.read(), "headers": headers}
        async with self.site.http.request(
            request.method, self.site.url + request.raw_path, **sent
        ) as answer:
            body = await answer.read()
        if fault == "lose":
            request.transport.abort()
        if fault == "html":
            return web.Response(text="<h1>Bad gateway</h1>", status=502)
        return web.Response(body=body, status=answer.status)


@pytest.fixture
async def proxy(site, idle_account):
    proxy = Proxy(site)
    async with RawTestServer(proxy.relay) as server:
        url = str(server.make_url(""))
        async with AsyncClient(url, idle_account.admin_key, retry_seconds=120) as proxy.client:
            proxy.server = server
            yield proxy


async def test_a_repeated_write_is_stored_once(site, proxy):
    for write in (
        lambda: proxy.client.ingest("One", session_id="s"),
        lambda: proxy.client.ingest_batch([{"content": "Same", "session_id": "s"}] * 2),
        lambda: proxy.client.add_document(b"Some text", key="a.txt"),
    ):
        proxy.faults = ["lose", "html", 0]
        await write()
    assert proxy.calls == 12
    assert await site.value("SELECT count(*) FROM ingest.messages") == 3
    assert await site.rows("SELECT size FROM ingest.versions") == [(9,)]


async def test_a_call_that_may_have_had_its_effect_is_not_repeated(proxy):
    proxy.faults = [0, "lose"]
    with pytest.raises(errors.Unavailable):
        await proxy.client.call(
            "CreateKey", name="k", grants=[{"scope_path": "/", "role": "reader"}]
        )
    assert [key["name"] async for key in proxy.client.each("ListKeys")].count("k") == 1


async def test_it_gives_up_rather_than_wait_too_long(proxy):
    proxy.faults = [3600]
    with pytest.raises(errors.RateLimited) as raised:
        await proxy.client.context()
    assert (raised.value.retry_after, proxy.calls) == (3600, 1)

    await proxy.server.close()
    proxy.client.retry_seconds = 0.2
    with pytest.raises(errors.Unavailable, match="Cannot connect"):
        await proxy.client.context()
