"""The database that tests share gives each of them what a new one would."""

from contextlib import AsyncExitStack

from tests.support.databases import ReusedDatabase
from tests.support.deployment import deployment_on


async def test_rows_are_deleted_and_a_changed_schema_is_replaced(servers, model, tmp_path):
    reused, urls = ReusedDatabase(servers), []
    for turn in ("adds rows", "changes the schema", "only looks"):
        async with reused.borrowed() as database, AsyncExitStack() as stack:
            site = await deployment_on(servers, model, stack, tmp_path, database)
            urls.append(database.url)
            assert [table for table in await site.tables() if await site.count(table)] == []
            if turn == "adds rows":
                await site.start()
                await site.account()
            elif turn == "changes the schema":
                await site.break_writes("ledger.runs")
    await reused.drop()

    assert urls[0] == urls[1] != urls[2]
