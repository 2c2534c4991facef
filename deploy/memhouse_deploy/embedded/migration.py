"""Migrates the embedded stack's database in a child process, which runs this module.

Python cannot unload a module, so a stack that had imported Alembic and SQLAlchemy itself would keep
their memory for as long as it ran.
"""

import asyncio
import os
import sys
from contextlib import suppress

import asyncpg

from memhouse.errors import MemhouseError
from memhouse_deploy import connections
from memhouse_deploy.embedded.child import last_line
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings, variable
from memhouse_store import schema


async def migrate(settings: Settings) -> None:
    """Like `connections.migrate`. Only a schema that is out of date needs the child."""
    if await _is_up_to_date(settings):
        await connections.migrate(settings)
    else:
        await _migrate_in_child(settings)


async def _is_up_to_date(settings: Settings) -> bool:
    async with connections.postgresql(settings) as pool, pool.acquire() as connection:
        with suppress(asyncpg.UndefinedTableError):
            return bool(
                await connection.fetchval(schema.STORED_REVISION.sql) == schema.revisions()[-1]
            )
    return False


async def _migrate_in_child(settings: Settings) -> None:
    """If this process is killed, PostgreSQL stops, and that ends the child."""
    urls = {variable(name): getattr(settings, name) for name in ("database_url", "nats_url")}
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        env=os.environ | urls,
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,  # Ctrl-C must reach only this process, which then kills the child
    )
    try:
        _, complaint = await child.communicate()
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    if child.returncode:
        cause = complaint.decode(errors="replace").strip()
        raise CommandFailed(
            f"{last_line(cause or 'The migration was killed, and is safe to run again')}."
        )


if __name__ == "__main__":
    try:
        asyncio.run(connections.migrate(Settings()))
    except (CommandFailed, MemhouseError) as failure:
        sys.exit(str(failure))
