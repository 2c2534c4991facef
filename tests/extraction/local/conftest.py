"""One extractor for the whole run, since loading its model takes seconds."""

import pytest

from memhouse_extraction.local import LocalExtractor
from memhouse_models.downloads import spacy_model


@pytest.fixture(scope="session")
async def extractor():
    return LocalExtractor(await spacy_model())
