import pytest

from tests.support.browser import sign_in


@pytest.fixture
def console(new_page, team):
    """Open a page of the console as one of the team, who signs in on the way to it."""

    async def open_as(peer, path, **options):
        page = await new_page(team.site.url, **options)
        await page.goto(f"/console/{path}")
        await sign_in(page, peer, team.agent.name)
        return page

    return open_as
