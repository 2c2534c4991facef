from contextlib import contextmanager

import pytest

from memhouse_rpc import normalisation


@pytest.fixture
def as_in_0_1_0(monkeypatch):
    """Within it, the services store every path, key and name as it is sent."""

    @contextmanager
    def unnormalised():
        with monkeypatch.context() as patch:
            patch.setattr(normalisation, "unnormalised_fields", lambda request: ())
            yield

    return unnormalised
