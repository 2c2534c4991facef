"""What is indexed depends on the feed that an audit entry names, and not on its action."""

from uuid import UUID

import pytest

from memhouse_store.audit import AuditEntry, ChangeFeed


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
