"""Small files share transactions on their way, and each still succeeds or fails alone."""

import asyncio
from collections import Counter

from memhouse_document import parse_job
from memhouse_document.connectors.file_submission import BATCH_FILES
from memhouse_document.parsing.pool import ParserProcess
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


async def test_a_slow_file_does_not_keep_the_others_of_its_job(site, folder, allowed, monkeypatch):
    parsing = []

    async def hang(process, header, content):
        parsing.append(header["name"])
        await asyncio.Event().wait()

    monkeypatch.setattr(ParserProcess, "send", hang)
    monkeypatch.setattr(parse_job, "TIME_SLICE_SECONDS", 0.2)
    await site.start(lanes=("connector",), drain_seconds=0.01, **allowed)
    account = await site.account()
    for number in range(BATCH_FILES):
        folder.write(f"{number:02}.txt", f"Depot {number}")
    await connect(account, folder)

    async def only_it_and_the_leader_are_held():
        runs = "ledger.runs WHERE kind = 'document' AND"
        return await site.count(f"{runs} snoozes > 0") and (
            await site.count(f"{runs} state = 'running'") == 2
        )

    await eventually(only_it_and_the_leader_are_held, 10)
    await eventually(lambda: len(parsing) == 1)
