"""Small files share transactions on their way, and each still succeeds or fails alone."""

from collections import Counter

from memhouse_document.connectors.file_submission import BATCH_FILES
from tests.support.connectors import connect, synced
from tests.support.waiting import eventually

FILES = BATCH_FILES + 2
FOOTER = "The roundup ships Thursday."


async def transactions(site, table):
    return await site.pool.fetchval(f"SELECT count(DISTINCT xmin::text) FROM {table}")


async def test_a_syncs_files_share_transactions_and_fail_alone(site, model, folder, allowed):
    model.claims(FOOTER, FOOTER)
    await site.start(lanes=("connector",), **allowed)
    account = await site.account()
    for number in range(FILES):
        folder.write(f"{number:02}.txt", f"Depot {number}\n\n{FOOTER}")
    folder.write("30.pdf", "%PDF-1.7 and no more")
    await connect(account, folder)
    await synced(account)
    assert await transactions(site, "ingest.versions") == 2

    await site.break_writes("ingest.versions", "NEW.file_name = '40.txt'", "UPDATE")
    await site.start(**allowed)

    async def statuses():
        return Counter(each["status"] for each in await account.documents(page_size=100))

    async def has_committed_the_rest():
        return (await statuses())["completed"] == FILES - 1

    await eventually(has_committed_the_rest, 30)
    assert await transactions(site, "document.parses") < FILES * 3 / 4
    assert await site.rows(
        "SELECT file_name FROM ingest.versions WHERE state = 'pending' ORDER BY 1"
    ) == [("30.pdf",), ("40.txt",)]
    assert await site.rows(
        "SELECT statement, cardinality(document_ids) FROM governance.knowledge"
    ) == [(FOOTER, FILES - 1)]
    await eventually(lambda: site.count("governance.staged_sections"))  # kept for its retry
