"""What is indexed depends on the feed that an audit entry names, and not on its action."""

from uuid import UUID

import pytest

from memhouse_projection.indexing.backlog import SELECT_FEEDS
from memhouse_projection.indexing.change_feeds import SELECT_ENTRIES, FeedRange, read_changes
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.sql import Query


@pytest.mark.parametrize(
    ("action", "feed", "indexed"),
    [
        ("message.reworded", ChangeFeed.SOURCES, 1),
        ("message.reworded", None, 0),
        ("message.accepted", None, 0),
    ],
)
async def test_an_entry_is_indexed_only_if_it_names_a_feed(site, account, action, feed, indexed):
    await account.say("I keep bees.")
    await site.settle()
    ((message_id, scope_id),) = await site.rows(
        "UPDATE ingest.messages SET content = 'I keep wasps.' RETURNING id, scope_id"
    )

    async with site.store("ingest").unit_of_work(UUID(str(account.id))) as uow:
        uow.audit(AuditEntry("test", action, message_id, scope_id, feed=feed))
        await uow.commit()
    await account.say("Hello")  # queues the scope's refresh
    await site.settle()

    assert await site.count("projection.postings WHERE term = 'wasp'") == indexed


async def test_a_feed_is_read_from_its_index_and_not_from_the_whole_chain(site, idle_account):
    scope_id, feed = UUID(int=1), ChangeFeed.KNOWLEDGE
    store, account_id = site.store("projection"), UUID(str(idle_account.id))
    async with store.unit_of_work(account_id) as uow:
        for n in range(3000):
            changed_in = UUID(int=2) if n % 100 else scope_id
            uow.audit(AuditEntry("test", "any", UUID(int=n), changed_in, feed=feed))
        await uow.commit()
    await site.pool.execute("ANALYZE ledger.audit_rows")

    async with store.unit_of_work(account_id) as uow:
        changes = await read_changes(uow, [FeedRange(scope_id, feed, 0, ("keywords",))], 4)
        for query in (SELECT_ENTRIES, SELECT_FEEDS):
            plan = await uow.rows(
                Query(str, f"EXPLAIN {query.sql}"),
                scope_ids=[scope_id],
                feeds=[feed],
                afters=[0],
                size=3,
            )
            scans = [line for line in plan if "on audit_rows" in line]
            assert scans
            assert all("using audit_arrivals" in line for line in scans), plan

    assert [change.resource_id.int for change in changes] == [0, 100, 200, 300]
