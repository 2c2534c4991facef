"""Writing a note, correcting, forgetting, and marking a statement as replaced, in the console."""

from playwright.async_api import expect

from tests.support.browser import button, fill, follow, press, shows
from tests.support.client import listed_grants


async def test_a_person_and_a_curator_change_statements(console, team):
    bees = await team.bees()
    page = await console("orla", "me")
    await button(page, "Add a note").click()
    await fill(page, {"Note": "The hives are sold.", "Scope": "/team"})
    await press(page, "Save")
    await follow(page, "The hives are sold.")
    await shows(page, "A note by orla")
    old_wording = page.url
    await button(page, "Correct").click()
    await fill(page, {"As it should be": "The hives are empty."})
    await press(page, "Save")
    await expect(page.get_by_label("How it changed")).to_contain_text("The hives are sold.")

    curators = await console("cleo", f"knowledge/{bees}")
    await button(curators, "Mark as replaced").click()
    await fill(curators, {"The statement that takes over": page.url.rpartition("/")[2]})
    await expect(curators.locator("[name=successor_id]")).not_to_have_value("")
    await press(curators, "Mark it")
    assert await team.state(bees) == "superseded"

    new_wording = page.url
    await page.goto(old_wording)
    await shows(page, "superseded")
    await expect(button(page, "Forget")).to_have_count(0)
    await page.goto(f"/console/knowledge/{bees}")
    await expect(button(page, "Forget")).to_be_visible()
    await page.goto(new_wording)
    await button(page, "Forget").click()
    await press(page, "Forget it")
    await shows(page, "Orla keeps bees.")
    await expect(page.get_by_role("main")).not_to_contain_text("hives")


async def test_the_buttons_follow_the_viewers_grants(console, team):
    private = await team.bees(sensitivity="personal")
    text = "Releases ship on Tuesdays."
    shared = await team.states(text, text, subject=None, sensitivity="internal", target="scope")
    grants = listed_grants([("/team", "reader"), ("/lab", "curator")])
    await team.ada.call("PATCH", "people/orla", grants=grants)
    page = await console("orla", f"knowledge/{shared}")

    await expect(button(page, "Forget")).to_be_visible()
    await expect(button(page, "Correct")).to_have_count(0)
    await page.goto(f"/console/knowledge/{private}")
    await expect(button(page, "Correct")).to_be_visible()

    await page.goto("/console/person?person=bram")
    await press(page, "Preview as them")
    await expect(page.locator("[name=scope_path]")).to_have_value("/lab")


async def test_a_receipt_links_only_to_statements_that_the_admin_can_open(console, team):
    await team.states("I fear Orla.", "Bram fears Orla.", "bram", sensitivity="personal")
    text = "The Orla room is closed."
    await team.states(text, text, "bram", subject=None, sensitivity="internal", target="scope")
    erased = await team.ada.call("POST", "erasures", peer_key="orla")
    page = await console("ada", f"erasures/{erased['erasure_id']}")

    await shows(page, "Only those who may read it can open it")
    await follow(page, "Open")
    await shows(page, text)
