import pytest

from tests.support.team import Team


@pytest.fixture
def team_with(site, model):
    """A team on a deployment with these lanes and settings."""

    async def start(**settings):
        await site.start(**settings)
        return await Team.of(site, model, await site.account())

    return start
