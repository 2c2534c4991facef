"""What the command loads before it begins, and what it says when it cannot load a model."""

import sys

import pytest

from tests.support.commands import memhouse, run
from tests.support.deployment import SIGNING_KEY


@pytest.mark.parametrize("commands", ["memory", "knowledge", "documents", "review", "backfill"])
async def test_a_command_that_only_calls_loads_no_server(commands):
    code = (
        f"import sys, memhouse_deploy.cli, memhouse_deploy.commands.{commands}; print(*sys.modules)"
    )
    loaded = set((await run(sys.executable, "-c", code)).out.split())

    assert "grpc" in loaded
    assert loaded.isdisjoint({"sqlalchemy", "nats", "starlette", "numpy"})


@pytest.mark.parametrize(("service", "title"), [("extraction", "spaCy"), ("projection", "MiniLM")])
async def test_a_model_that_cannot_be_downloaded_is_named(site, tmp_path, service, title):
    (in_the_way := tmp_path / "cache").touch()

    ended = await memhouse(
        *("serve", service),
        **{name: site.settings[name] for name in ("database_url", "nats_url", "grpc_listen")},
        **{f"{name}_address": "127.0.0.1:1" for name in ("governance", "projection", "document")},
        signing_key=SIGNING_KEY,
        model_provider="local",
        cache_dir=in_the_way,
    )

    assert ended.code == 1
    assert ended.err.startswith("memhouse: Could not download ")
    assert title in ended.err
