"""The options and fixtures that all tests share.

Real PostgreSQL and NATS run once for each pytest process, and each test gets an empty deployment
on them. Only the model is faked. tests/support has the classes behind these fixtures.
"""

import gc
import os
from contextlib import AsyncExitStack

import pytest

from memhouse_admin.identity import passwords
from tests.support import suites
from tests.support.browser import chromium, pages_of
from tests.support.databases import ReusedDatabase
from tests.support.deployment import deployment_on
from tests.support.model import ScriptedModel
from tests.support.s3 import minio_server, new_bucket
from tests.support.servers import embedded_servers, servers_in_containers
from tests.support.team import Team


def pytest_addoption(parser):
    parser.addoption("--containers", action="store_true", help="run the servers in Docker")
    parser.addoption("--screenshots", metavar="DIR", help="keep the console's screenshots there")
    parser.addoption("--quick", action="store_true", help="run only what `make test-quick` runs")
    parser.addoption("--thorough", action="store_true", help="also run the tests so marked")
    parser.addoption(
        "--transport",
        choices=list(suites.TRANSPORTS),
        help="how services in one process call each other (default: direct; both if marked)",
    )


def pytest_configure(config):
    """Keep the developer's own settings out of the tests, and apply `--transport`."""
    for name in [name for name in os.environ if name.startswith("MEMHOUSE_")]:
        if name not in ("MEMHOUSE_CACHE_DIR", "MEMHOUSE_PROGRAMS_DIR"):
            del os.environ[name]
    for name in [name for name in os.environ if name.startswith(("AWS_", "OTEL_"))]:
        del os.environ[name]
    # No test may find real credentials, or call a cloud's metadata address.
    os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = "http://127.0.0.1:0"
    if transport := config.getoption("--transport"):
        os.environ[suites.DIRECT_CALLS_VARIABLE] = suites.TRANSPORTS[transport]


def _from_root(path, config):
    return path.relative_to(config.rootpath).as_posix()


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--quick") and collection_path.match("test_*.py"):
        path, source = _from_root(collection_path, config), collection_path.read_text("utf-8")
        if not suites.may_have_quick_tests(path, source):
            return True
    return None


def pytest_collectstart(collector):
    is_file = isinstance(collector, pytest.Module)
    if is_file and _from_root(collector.path, collector.config) in suites.BOTH_TRANSPORTS:
        collector.add_marker(pytest.mark.both_transports)


def pytest_generate_tests(metafunc):
    """Run a test marked `both_transports` twice, unless `--transport` has chosen one."""
    is_marked = metafunc.definition.get_closest_marker("both_transports")
    is_chosen = metafunc.config.getoption("--transport")
    if is_marked and not is_chosen and "service_transport" in metafunc.fixturenames:
        metafunc.parametrize("service_transport", list(suites.TRANSPORTS), indirect=True)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        items[:] = [item for item in items if not suites.is_thorough(item)]
    if config.getoption("--quick"):
        items[:] = [item for item in items if suites.is_quick(_from_root(item.path, config), item)]


def pytest_collection_finish():
    """Keep the collector from walking every module and test again and again."""
    gc.freeze()


@pytest.fixture
def service_transport(request, monkeypatch):
    """How services in one process call each other: "direct", as by default, or "grpc"."""
    if transport := getattr(request, "param", None):
        monkeypatch.setenv(suites.DIRECT_CALLS_VARIABLE, suites.TRANSPORTS[transport])
    return transport or request.config.getoption("--transport") or "direct"


@pytest.fixture(scope="session")
async def servers(request, tmp_path_factory):
    """PostgreSQL, with a migrated template database, and NATS."""
    if request.config.getoption("--containers"):
        started = servers_in_containers()
    else:
        started = embedded_servers(tmp_path_factory.mktemp("servers"))
    async with started as found:
        # No test cuts the power, and creating and dropping a database for each is mostly syncing.
        await found.execute(
            "ALTER SYSTEM SET fsync = off",
            "ALTER SYSTEM SET full_page_writes = off",
            "SELECT pg_reload_conf()",
        )
        await found.prepare()
        yield found


@pytest.fixture(scope="session")
async def minio(tmp_path_factory):
    """The address of an S3 server."""
    async with minio_server(tmp_path_factory.mktemp("minio")) as host:
        yield host


@pytest.fixture(scope="session")
async def browser():
    async with chromium() as started:
        yield started


@pytest.fixture
async def new_page(browser):
    """A function that opens a browser page with cookies of its own."""
    async with pages_of(browser) as opener:
        yield opener


@pytest.fixture
async def bucket(minio):
    """An empty S3 bucket."""
    return await new_bucket(minio)


@pytest.fixture
async def model():
    """The fake model provider that `site` uses."""
    async with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def quick_passwords(monkeypatch):
    """Make password hashing cheap: at its real cost it takes a third of many tests' time."""
    monkeypatch.setattr(passwords, "MEMORY_KIB", 64)


@pytest.fixture(scope="session")
async def reused_database(servers):
    yield (database := ReusedDatabase(servers))
    await database.drop()


@pytest.fixture
async def site(
    request, servers, reused_database, model, tmp_path, quick_passwords, service_transport
):
    """An empty, migrated deployment on which nothing runs yet."""
    async with AsyncExitStack() as stack:
        path, database = _from_root(request.path, request.config), None
        if not path.startswith(suites.NEW_DATABASE):
            database = await stack.enter_async_context(reused_database.borrowed())
        deployment = await deployment_on(servers, model, stack, tmp_path, database)
        deployment.settings["refresh_when_idle"] = path.startswith(suites.REFRESH_WHEN_IDLE)
        yield deployment
        model.release()


@pytest.fixture
async def account(site):
    """An Account on a deployment that runs every service and every lane."""
    await site.start()
    return await site.account()


@pytest.fixture
async def idle_account(site):
    """An Account on a deployment that runs no background job."""
    await site.start(lanes=())
    return await site.account()


@pytest.fixture
async def team(site, model, account):
    """The `account`, with an admin, a curator and two members signed in."""
    return await Team.of(site, model, account)
