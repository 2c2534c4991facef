"""What an admin does in the console."""

from dataclasses import replace

from playwright.async_api import expect

from memhouse_gateway.console import page_request
from tests.support.browser import button, fill, follow, press, shows
from tests.support.client import refused_soon, turn
from tests.support.model import error
from tests.support.team import PASSWORD, signed_in
from tests.support.unchecked import three_unchecked
from tests.support.waiting import eventually


async def test_a_folder_is_uploaded_and_a_document_gets_a_version(console, team, tmp_path):
    folder = tmp_path / "Büro"
    (folder / ".git").mkdir(parents=True)
    for name in ("hours.txt", 'the "plan".md', ".git/HEAD", "~$plan.docx"):
        (folder / name).write_text(f"This is {name}.")
    page = await console("orla", "documents")

    await button(page, "Add files").click()
    await fill(page, {"Scope": "/team"})
    await page.get_by_label("Only me").check()
    await page.get_by_label("whole folder").set_input_files(folder)
    await press(page, "Upload")
    await expect(page.get_by_role("table").get_by_text("completed")).to_have_count(2)
    keys = sorted(document["key"] for document in await team.agent.documents(peer_key="orla"))
    assert keys == ["Büro/hours.txt", 'Büro/the "plan".md']

    await follow(page, "Büro/hours.txt")
    await button(page, "Upload a new version").click()
    await page.get_by_role("dialog").get_by_label("File").set_input_files(folder / 'the "plan".md')
    await press(page, "Upload")
    await expect(page.get_by_role("table")).to_contain_text("superseded")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download").click()
    file = await download.value
    assert file.suggested_filename == "the _plan_.md"  # the version's own, as Chromium saves it
    assert (await file.path()).read_text() == 'This is the "plan".md.'
    await button(page, "Delete").click()
    await press(page, "Delete the document")
    assert len(await team.agent.documents(peer_key="orla")) == 1


async def test_a_connector_is_made_synced_and_paused(console, team, tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / "hours.txt").write_text("The office opens at nine.")
    page = await console("ada", "connectors")

    await button(page, "New connector").click()
    await fill(page, {"Name": "drive", "Location": str(tmp_path), "Scope": "/team"})
    await press(page, "Create and sync")
    await expect(page.get_by_role("dialog").locator(".banner")).to_contain_text("ALLOWED_FOLDERS")
    await fill(page, {"Location": str(folder)})
    await press(page, "Create and sync")
    await expect(page.get_by_role("table")).to_contain_text("in step")
    assert [document["key"] for document in await team.agent.documents()] == ["drive/hours.txt"]

    (other := folder / "other").mkdir()
    await follow(page, "drive")
    await button(page, "Edit").click()
    await fill(page, {"Location": str(other)})
    await press(page, "Save")
    await expect(page.get_by_role("table")).to_contain_text("Source changed")
    await button(page, "Delete unseen").click()
    await press(page, "Sync and delete")
    await expect(page.locator(".statement")).to_contain_text("in step")
    assert await team.agent.documents() == []

    folder.rename(tmp_path / "away")
    await press(page, "Sync now")
    await shows(page, "failing")
    await shows(page, "The last sync failed")
    await press(page, "Pause")
    assert (await team.ada.call("GET", "connectors/drive"))["connector"]["paused"]
    await press(page, "Resume")
    await button(page, "Remove").click()
    await press(page, "Remove the connector")
    await shows(page, "No connectors")


async def test_a_failed_run_is_requeued_and_the_chain_is_checked(console, team):
    team.model.replies(error(401))
    failed = await team.agent.extract("A note")
    page = await console("ada", "operations")

    await press(page, "Requeue all")
    await shows(page, "Queued 1 run again.")
    assert (await team.agent.status(failed["message_id"], wait=60))["status"] == "completed"
    await press(page, "Check the audit chain")
    await shows(page, "The audit chain holds")

    await team.site.pool.execute("""
        SET LOCAL session_replication_role = replica;
        UPDATE ledger.audit_rows SET actor = 'somebody' WHERE seq = 2
    """)
    await press(page, "Check the audit chain")
    await shows(page, "Entry 2 is the first")


async def test_unchecked_statements_are_counted_and_then_verified(console, team):
    cancer = await three_unchecked(team)
    page = await console("ada", "operations")

    await press(page, "Count and estimate")
    await shows(page, "Estimate of 3 statements")
    assert team.model.chats == []
    await press(page, "Verify them")
    await team.site.settle("dream")

    await shows(page, "Verification of 3 statements")
    page = await console("orla", f"knowledge/{cancer}")
    await shows(page, "It does not follow from its source")


async def test_an_outage_shows_as_an_open_circuit_and_an_ageing_lane(console, team):
    team.model.on_chat = lambda _: error(503)
    await team.agent.batch([turn(f"Hello {n}", session_id=str(n)) for n in range(20)])

    async def is_open():
        circuits = (await team.ada.call("GET", "operations/circuits"))["circuits"]
        return [c["role"] for c in circuits if c["state"] != "closed"] == ["ingest_extractor"]

    await eventually(is_open)
    await team.site.pool.execute("""UPDATE ledger.outbox SET first_due_at = now() - interval '3 h'
                                    WHERE run_id = (SELECT id FROM ingest.messages LIMIT 1)""")
    page = await console("ada", "operations")

    await expect(page.get_by_role("region", name="Circuits")).to_contain_text("open")
    await expect(page.get_by_role("row").filter(has_text="3 h")).to_contain_text("ingest")


async def test_people_and_their_grants(console, team):
    async def grants():
        person = (await (await signed_in(team.agent, "dana")).call("GET", "me"))["person"]
        return {grant["scope_path"]: grant["role"] for grant in person["grants"]}

    page = await console("ada", "people")
    row = page.get_by_role("row").filter(has_text="dana")
    await button(page, "New person").click()
    await fill(page, {"User name": "dana", "Password": PASSWORD, "Role of grant 1": "curator"})
    await fill(page, {"Scope of grant 2": "/hr", "Role of grant 2": "deny"})
    await press(page, "Create the sign-in")
    assert await grants() == {"/": "curator", "/hr": None}

    await button(row, "Edit").click()
    await fill(page, {"Scope of grant 1": "/team"})
    await press(page, "Save")
    listed = (await team.ada.call("GET", "people"))["people"]
    (dana,) = [person for person in listed if person["peer_key"] == "dana"]
    assert {g["scope_path"]: g["role"] for g in dana["grants"]} == {"/team": "curator", "/hr": None}

    await button(row, "Remove").click()
    await press(page, "Remove the sign-in")
    await expect(row).to_have_count(0)


async def test_a_key_is_shown_once_rotated_and_revoked(console, team, monkeypatch):
    monkeypatch.setattr(page_request, "PAGE_SIZE", 2)
    page = await console("ada", "keys")
    await button(page, "New key").click()
    await fill(page, {"Name": "helpdesk"})
    await press(page, "Create the key")
    first = replace(team.agent, key=await page.inner_text(".secret"))
    assert await first.knowledge() == []
    await page.reload()
    await expect(page.locator(".secret")).to_have_count(0)

    await follow(page, "Next page")
    await button(page, "Rotate").click()
    await press(page, "Rotate the key")
    second = replace(team.agent, key=await page.inner_text(".secret"))
    assert await second.knowledge() == []
    await button(page, "Revoke").click()
    await press(page, "Revoke the key")
    for key in (first, second):
        assert (await refused_soon(key.knowledge)).status == 401
