"""What a database's schema looks like, and what its migrators are doing."""

import secrets

from memhouse_deploy.embedded.postgres import programs
from tests.support.commands import run

REVISION = "SELECT version_num FROM alembic_version"
INVALID_INDEXES = "SELECT array_agg(indexrelid::regclass::text) FROM pg_index WHERE NOT indisvalid"
BLOCKED = """SELECT query FROM pg_stat_activity
             WHERE wait_event_type = 'Lock' AND datname = current_database()"""

# Lets a transactional revision run all of its SQL, and stops it as it records its number.
HOLD_COMMIT = "LOCK alembic_version IN SHARE MODE"
# A writer's lock. A concurrent build waits for it after committing its index as INVALID.
HOLD_INDEX = "LOCK projection.vectors IN ROW EXCLUSIVE MODE"

RESTRICT_KEY = secrets.token_hex(8)  # or each dump has a random line


async def schema_of(url):
    dump = await programs() / "pg_dump"
    ended = await run(dump, "--schema-only", f"--restrict-key={RESTRICT_KEY}", url)
    assert ended.code == 0, ended.err
    return ended.out
