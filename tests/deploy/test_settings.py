"""Settings are checked at start."""

import re

import pytest

from memhouse_deploy import settings
from memhouse_deploy.failures import CommandFailed
from tests.support.commands import memhouse


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"INGEST_QUEUE_LIMIT": "ten"}, "MEMHOUSE_INGEST_QUEUE_LIMIT is not valid"),
        ({"INGEST_QUEUE_LIMIT": "0"}, "MEMHOUSE_INGEST_QUEUE_LIMIT is not valid"),
        ({"MODEL_STREAM_POOL_SIZE": "9"}, "(9) must be at least MEMHOUSE_INGEST_QUEUE_LIMIT (10)"),
        ({"MODEL_PROVIDER": "mock"}, "'openai' or 'local'"),
        ({"MODEL_PROVIDER": "openai"}, "needs MEMHOUSE_MODEL_BASE_URL"),
        ({"MODEL_BASE_URL": "http://localhost/v1"}, "set MEMHOUSE_MODEL_PROVIDER=openai"),
        ({"EMBEDDING_MODEL": "m"}, "set MEMHOUSE_EMBEDDING_PROVIDER=openai"),
        ({"DATABASE_URL": "mysql://u:secret@h/d"}, "a postgresql:// URL"),
        ({"SIGNING_KEY": "secret"}, "at least 32"),
        ({"EXPERIMENTAL_EXTRACTION_BATCHING": "maybe"}, "boolean"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(monkeypatch, variables, complaint):
    for name, value in variables.items():
        monkeypatch.setenv(f"MEMHOUSE_{name}", value)

    with pytest.raises(CommandFailed, match=re.escape(complaint)) as failure:
        settings.load()

    assert "secret" not in str(failure.value)


async def test_serve_has_no_default_provider():
    ended = await memhouse("serve", "extraction")

    assert ended.err == "memhouse: Set MEMHOUSE_MODEL_PROVIDER: it is either openai or local.\n"


def test_the_experiments_and_synthesis_are_off_by_default():
    switches = [name for name in settings.Settings.model_fields if name.startswith("experimental_")]

    assert [getattr(settings.Settings(), name) for name in (*switches, "dream_synthesis")] == [
        False
    ] * 4
