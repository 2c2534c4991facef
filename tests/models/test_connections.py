"""Reaching an endpoint: Azure's addresses, proxies and private certificate authorities."""

import asyncio
import os
import ssl
from contextlib import asynccontextmanager, suppress

import pytest
import trustme
from aiohttp import encode_basic_auth

from memhouse_deploy.settings import Settings
from memhouse_models.endpoint_urls import request_url
from memhouse_models.failures import ModelFailure
from memhouse_models.proxies import proxy_for
from memhouse_models.trusted_certificates import CA_VARIABLES
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from tests.models.endpoint import Caller, serving

DEPLOYMENT, VERSION = "/openai/deployments/north", "?api-version=2025-01-01-preview"
HOST = "model.test"  # only ever sent to a test's own proxy


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in CA_VARIABLES:
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
async def tls_server(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", HOST).configure_cert(context)
    async with serving(ssl=context) as server:
        yield server


@pytest.fixture
def ca_file(authority, tmp_path):
    authority.cert_pem.write_to_path(path := tmp_path / "ca.crt")
    return path


@asynccontextmanager
async def tunnel_to(port, status=200):
    """A proxy that answers any CONNECT with a tunnel to one loopback port."""
    heads = []

    async def copy(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
        writer.close()

    async def connect(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(f"HTTP/1.1 {status} Status\r\n\r\n".encode())
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, to_server), copy(from_server, writer))

    async with asyncio.TaskGroup() as tunnels:

        def accept(*streams):
            tunnels.create_task(connect(*streams))

        async with await asyncio.start_server(accept, "127.0.0.1") as proxy:
            yield f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}", heads


@pytest.mark.parametrize("pasted", ["", "/", "/chat/completions", "/embeddings"])
async def test_azures_classic_address(pasted):
    async with serving() as server, Caller() as caller:
        url = f"http://127.0.0.1:{server.port}{DEPLOYMENT}{pasted}{VERSION}"
        await caller.chat(url)
        await caller.embed(url)

    assert [request.path_qs for request in server.requests] == [
        f"{DEPLOYMENT}/chat/completions{VERSION}",
        f"{DEPLOYMENT}/embeddings{VERSION}",
    ]
    for request in server.requests:
        assert request.headers["api-key"] == "the-key"
        assert "Authorization" not in request.headers


def test_a_deployment_may_be_named_embeddings():
    base = f"https://{HOST}/openai/deployments/embeddings"

    assert request_url(base + VERSION, "embeddings") == f"{base}/embeddings{VERSION}"


def test_the_settings_and_the_allowlist_take_an_api_version_but_no_key():
    url, allowlist = f"https://{HOST}{DEPLOYMENT}{VERSION}", Allowlist(hosts=frozenset([HOST]))

    assert (
        Settings(model_provider="openai", model_base_url=url, model_ingest="m").model_base_url
        == url
    )
    assert allowlist.url(url, "base_url") == url
    with pytest.raises(NotAllowed):
        allowlist.url(f"{url}&api-key=secret", "base_url")


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_proxied"),
    [
        ("", HOST, True),
        ("", "localhost:11434", False),
        ("", "127.0.0.2", False),
        ("", "[::1]:8080", False),
        ("*", HOST, False),
        ("other.test, .MODEL.test", f"eu.{HOST}", False),
        ("*.model.test", f"eu.{HOST}", False),
        (HOST, f"not{HOST}", True),
        (f"{HOST}:443", HOST, False),
        (f"{HOST}:8443", HOST, True),
        ("192.0.2.0/24", "192.0.2.7:8000", False),
        ("192.0.2.0/24", "198.51.100.7", True),
        ("2001:db8::1:443", "[2001:db8::1:443]", False),
        ("2001:db8::1:443", "[2001:db8::1]", True),
        ("[2001:db8::1]:443", "[2001:db8::1]", False),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, host, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)

    assert proxy_for(f"https://{host}/v1") == ("http://proxy.test:3128" if is_proxied else None)


async def test_http_proxy_is_used_without_netrc_and_not_for_loopback(monkeypatch, tmp_path):
    (netrc := tmp_path / "netrc").write_text("default login someone password secret")
    monkeypatch.setenv("NETRC", str(netrc))
    async with serving() as proxy, serving() as local, Caller() as caller:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        await caller.chat(f"http://{HOST}/v1")
        await caller.chat(local.url)

    (proxied,), (direct,) = proxy.requests, local.requests
    assert proxied.host == HOST
    assert "Proxy-Authorization" not in proxied.headers
    assert proxied.headers["Authorization"] == direct.headers["Authorization"] == "Bearer the-key"


async def test_https_proxy_gets_its_own_password_and_not_the_key(monkeypatch, tls_server, ca_file):
    monkeypatch.setenv("SSL_CERT_FILE", str(ca_file))
    async with tunnel_to(tls_server.port) as (address, heads), Caller() as caller:
        monkeypatch.setenv("HTTPS_PROXY", f"http://orla:p%40ss@{address}")
        await caller.chat(f"https://{HOST}/v1")

    (head,), (request,) = heads, tls_server.requests
    assert head.startswith(f"CONNECT {HOST}:443")
    assert encode_basic_auth("orla", "p@ss") in head
    assert "the-key" not in head
    assert "Proxy-Authorization" not in request.headers


async def test_a_proxys_faults_have_their_own_classes(monkeypatch, tls_server):
    async with Caller() as caller:
        async with tunnel_to(tls_server.port, 407) as (address, _):
            monkeypatch.setenv("HTTPS_PROXY", address)
            with pytest.raises(ModelFailure, match="proxy_refused"):
                await caller.chat(f"https://{HOST}/v1")
        with pytest.raises(ModelFailure, match="proxy_unreachable"):
            await caller.chat(f"https://{HOST}/v1")


@pytest.mark.parametrize("variable", CA_VARIABLES)
async def test_a_private_authority(monkeypatch, tls_server, ca_file, variable):
    for stale in CA_VARIABLES:
        monkeypatch.setenv(stale, str(ca_file.parent / "missing"))
    monkeypatch.setenv(variable, str(ca_file.parent if variable == "SSL_CERT_DIR" else ca_file))

    async with Caller() as caller:
        assert await caller.chat(tls_server.url)


async def test_an_unknown_authority_is_not_trusted(tls_server):
    async with Caller() as caller:
        with pytest.raises(ModelFailure, match="certificate"):
            await caller.chat(tls_server.url)

    assert tls_server.requests == []
