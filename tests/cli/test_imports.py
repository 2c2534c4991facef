"""Help and client commands start quickly, because they import no server code."""

import sys

import pytest

from memhouse_deploy.settings import SERVICES
from tests.support.commands import run

SERVER_LIBRARIES = {"sqlalchemy", "asyncpg", "nats", "starlette", "numpy", "spacy", "mcp"}
SERVICE_PACKAGES = {f"memhouse_{name}" for name in SERVICES}


async def modules_after(code):
    ended = await run(sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)")
    assert ended.code == 0, ended.err
    return set(ended.out.splitlines()[-1].split())


@pytest.mark.parametrize("option", ["--help", "--version"])
async def test_help_and_version_import_only_click(option):
    loaded = await modules_after(
        f"from memhouse_cli.main import main; sys.argv[1:] = [{option!r}]; main()"
    )

    assert "click" in loaded
    assert loaded.isdisjoint({"grpc", "pydantic", "asyncio", "memhouse", "memhouse_deploy"})


async def test_no_commands_module_imports_a_server():
    loaded = await modules_after(
        "import click, memhouse_cli.runner\n"
        "from memhouse_cli.command_tree import ENTRIES, memhouse\n"
        "for name in ENTRIES: memhouse.get_command(click.Context(memhouse), name)"
    )

    assert "grpc" in loaded
    # `backfill` checks scope paths with the store's module, which uses the driver's UUID class.
    assert loaded & (SERVER_LIBRARIES | SERVICE_PACKAGES) <= {"asyncpg"}


async def test_a_server_imports_what_few_starts_need_only_when_it_is_needed():
    services = [f"memhouse_{name}.service" for name in SERVICES if name != "gateway"]
    loaded = await modules_after(
        "import memhouse_deploy.embedded.stack, memhouse_deploy.blob_store, memhouse_gateway.app, "
        f"memhouse_extraction.local, {', '.join(services)}"
    )

    assert "starlette" in loaded
    assert loaded.isdisjoint({"sqlalchemy", "alembic", "mcp", "minio", "spacy", "rattler", "PIL"})
