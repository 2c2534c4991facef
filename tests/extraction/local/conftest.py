"""One extractor for the whole run, since loading its model takes seconds."""

import pytest

from memhouse_extraction.local_provider import load_extractor


@pytest.fixture(scope="session")
async def extractor():
    return await load_extractor()
