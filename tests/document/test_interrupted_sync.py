"""A connector that is killed at any step of a page ends as an undisturbed one does."""

import pytest

from memhouse_document.connectors.sync_job import PAGE_FILES
from tests.support.commands import started
from tests.support.connectors import VERSIONS, connect, keys, synced
from tests.support.waiting import eventually

# Each step is a write, at which a trigger holds the process until it has been killed.
STEPS = {
    "noting the page": ("INSERT", "document.connector_files", "NEW.path = 'added.txt'"),
    "reserving a blob": ("INSERT", "document.blobs", "true"),
    "recording a version": ("INSERT", "ingest.versions", "NEW.file_name = 'changed.txt'"),
    "settling the page": ("UPDATE OF error_class", "document.connector_files", "true"),
    "advancing the cursor": ("UPDATE", "document.connectors", "NEW.cursor IS NOT NULL"),
    "deleting a document": ("UPDATE", "ingest.versions", "NEW.state = 'deleted'"),
    "forgetting its file": ("DELETE", "document.connector_files", "true"),
    "finishing": ("UPDATE OF synced_at", "document.connectors", "true"),
}
HOLD = """
    CREATE FUNCTION public.fault() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN coalesce(NEW, OLD); END $$;
    CREATE TRIGGER hold BEFORE {} ON {} FOR EACH ROW WHEN ({}) EXECUTE FUNCTION public.fault()
"""
SERVE = ("serve", "document", "ingest", "governance", "--lanes", "connector")


async def kill_at(step, site, settings, log):
    async with site.pool.acquire() as holder, holder.transaction():
        await holder.execute("SELECT pg_advisory_xact_lock(1)")
        await site.pool.execute(HOLD.format(*STEPS[step]))
        async with started(log, "Serving", *SERVE, **site.settings | settings) as process:
            await eventually(lambda: site.count("pg_locks WHERE objid = 1 AND NOT granted"))
            process.kill()
    await site.mend_writes()
    await site.pool.execute("UPDATE ledger.outbox SET due_at = now() WHERE state = 'leased'")


async def first_sync(site, account, folder, allowed):
    worker = await site.start(["document"], **allowed)
    await connect(account, folder)
    await synced(account)
    await worker.aclose()


@pytest.mark.parametrize("step", STEPS)
async def test_killed_at_each_step(site, folder, allowed, tmp_path, step):
    await site.start(lanes=(), **allowed)
    disturbed, undisturbed = await site.account(), await site.account()
    for name in ("kept", "changed", "deleted"):
        folder.write(f"{name}.txt", name)
    for account in (disturbed, undisturbed):
        await first_sync(site, account, folder, allowed)
    folder.write("added.txt", "added")
    folder.write("changed.txt", "altered")
    folder.remove("deleted.txt")

    await disturbed.admin.call("POST", "connectors/files/sync")
    await kill_at(step, site, allowed, tmp_path / "log")
    await undisturbed.admin.call("POST", "connectors/files/sync")
    await site.start(["document"], **allowed)
    await site.settle("connector")

    assert await keys(disturbed) == ["added.txt", "changed.txt", "kept.txt"]
    assert await site.rows(VERSIONS, disturbed.id) == await site.rows(VERSIONS, undisturbed.id)


async def test_a_file_that_goes_while_its_page_is_unfinished_is_deleted(
    site, folder, allowed, tmp_path
):
    await site.start(lanes=(), **allowed)
    account = await site.account()
    for n in range(PAGE_FILES + 1):
        folder.write(f"{n:03}.txt", "Heron")
    await connect(account, folder)
    await kill_at("settling the page", site, allowed, tmp_path / "log")

    folder.remove("000.txt")
    await site.start(["document"], **allowed)
    await site.settle("connector")

    assert len(await account.documents(page_size=1000)) == PAGE_FILES
    assert [each["key"] for each in await account.documents(status="deleted")] == ["files/000.txt"]
