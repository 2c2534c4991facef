from pathlib import Path

import pytest

from tests.support.deployment import deployment_on


@pytest.fixture
def version_1():
    """An export with a record of every kind. It stays as it is, whatever the format becomes."""
    return Path(__file__).with_name("version-1.zip").read_bytes()


@pytest.fixture
def version_2():
    """The same, with a shared scope, a group, and one person's own session and document."""
    return Path(__file__).with_name("version-2.zip").read_bytes()


@pytest.fixture
async def next_deployment(site, servers, model, tmp_path):
    """Stops a replica of `site`, whose streams the next deployment takes, and gives that one."""

    async def other_site(replica):
        await replica.aclose()
        return await deployment_on(servers, model, site.stack, tmp_path / "other")

    return other_site
