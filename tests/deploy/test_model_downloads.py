"""What `serve` says when it cannot download a local model."""

import pytest

from tests.support.commands import memhouse
from tests.support.deployment import SIGNING_KEY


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
