"""Fixtures for the tests of indexing, search and context."""

import pytest


@pytest.fixture
async def local_account(account):
    """One whose embedder knows what words mean."""
    await account.admin.call("PUT", "models/embedder", provider="local")
    return account


@pytest.fixture
async def keyless_account(local_account):
    """One that also extracts with the `local` provider."""
    await local_account.admin.call("PUT", "models/ingest_extractor", provider="local")
    return local_account
