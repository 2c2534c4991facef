"""A release's audit entries named no change feed. What they recorded must still be indexed."""

import pytest

from tests.support.archives import records


@pytest.mark.parametrize(
    ("kind", "feed"),
    [("messages", "sources"), ("versions", "versions"), ("knowledge", "knowledge")],
)
async def test_what_a_release_stored_is_on_its_feed(upgraded, kind, feed):
    files = upgraded.filled.files
    stored = {
        row["id"] for row in records(files, kind) if kind != "versions" or row["state"] == "current"
    }
    last_of_release = max(entry["seq"] for entry in records(files, "audit_entries"))

    on_feed = await upgraded.stack.rows(
        "SELECT resource_id::text FROM ledger.audit_rows WHERE feed = $1 AND arrival <= $2",
        feed,
        last_of_release,
    )

    assert stored
    assert stored <= {resource_id for (resource_id,) in on_feed}


async def test_every_index_has_read_the_feeds_to_their_end(upgraded):
    await upgraded.stack.settle()

    indexes = (await upgraded.agent.admin.call("GET", "operations/indexes"))["indexes"]

    assert indexes
    assert [each for each in indexes if not 0 < each["done"] == each["total"]] == []
