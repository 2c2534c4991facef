"""A test that takes `reader` is named after a page, sets up the data that the page assumes, and
fails if it leaves one of the page's code blocks unused.
"""

import pytest

from tests.support.manual import PAGES, Reader


@pytest.fixture
def reader(request, tmp_path):
    reader = Reader(PAGES[request.node.name], tmp_path)
    yield reader
    assert reader.left == []


@pytest.fixture
def team(team, reader):
    reader.connect(team.site, team.agent)
    return team
