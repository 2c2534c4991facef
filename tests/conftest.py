"""Real PostgreSQL and NATS for the whole run, and a fresh deployment on them for each test."""

import os
from contextlib import AsyncExitStack

import pytest

from memhouse_admin.identity import passwords
from tests.support.browser import chromium, pages_of
from tests.support.deployment import deployment_on
from tests.support.model import ScriptedModel
from tests.support.s3 import minio_server, new_bucket
from tests.support.servers import embedded_servers, servers_in_containers
from tests.support.team import Team


def pytest_addoption(parser):
    parser.addoption("--containers", action="store_true", help="run the servers in Docker")
    parser.addoption("--screenshots", metavar="DIR", help="keep the console's screenshots there")


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("MEMHOUSE_")]:
        if name != "MEMHOUSE_CACHE_DIR":
            del os.environ[name]


@pytest.fixture(scope="session")
async def servers(request, tmp_path_factory):
    if request.config.getoption("--containers"):
        started = servers_in_containers()
    else:
        started = embedded_servers(tmp_path_factory.mktemp("servers"))
    async with started as found:
        await found.prepare()
        yield found


@pytest.fixture(scope="session")
async def minio(tmp_path_factory):
    async with minio_server(tmp_path_factory.mktemp("minio")) as host:
        yield host


@pytest.fixture(scope="session")
async def browser():
    async with chromium() as started:
        yield started


@pytest.fixture
async def new_page(browser):
    async with pages_of(browser) as opener:
        yield opener


@pytest.fixture
async def bucket(minio):
    return await new_bucket(minio)


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def quick_passwords(monkeypatch):
    """At their real cost, sign-ins would take a third of many tests' time."""
    monkeypatch.setattr(passwords, "MEMORY_KIB", 64)


@pytest.fixture
async def site(servers, model, tmp_path, quick_passwords):
    """An empty, migrated deployment on which nothing runs yet."""
    async with AsyncExitStack() as stack:
        yield await deployment_on(servers, model, stack, tmp_path)
        model.release()


@pytest.fixture
async def account(site):
    """An Account on a deployment that runs every service and every lane."""
    await site.start()
    return await site.account()


@pytest.fixture
async def idle_account(site):
    """An Account on a deployment that works no lane."""
    await site.start(lanes=())
    return await site.account()


@pytest.fixture
async def team(site, model, account):
    return await Team.of(site, model, account)
