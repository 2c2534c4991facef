"""A pytest plugin that starts the oldest PostgreSQL that memhouse allows, in place of the usual."""

from functools import partial

import pytest

from memhouse_deploy.connections import MIN_POSTGRESQL_VERSION as OLDEST
from memhouse_deploy.embedded import postgres
from memhouse_models.downloads import conda_environment

postgres.OPTIONS.pop("io_method")  # new in version 18
postgres.programs = partial(
    conda_environment,
    f"postgresql-{OLDEST}",
    f"PostgreSQL {OLDEST} and pgvector",
    f"postgresql={OLDEST}",
    "pgvector",
)


@pytest.fixture(scope="session", autouse=True)
async def the_server_is_the_oldest(servers):
    await servers.execute(
        f"DO $$ BEGIN ASSERT current_setting('server_version_num')::int / 10000 = {OLDEST}; END $$"
    )
