"""What a curator and a subject do in the console."""

from playwright.async_api import expect

from tests.support.browser import button, fill, follow, press, shows, sign_in
from tests.support.dreams import CORK, LEEDS, moves
from tests.support.team import EVERYBODY, PASSWORD


async def held(team, count):
    await team.rule("scope", "internal", gate_b="review")
    claim = {"subject": None, "sensitivity": "internal", "target": "scope"}
    texts = [f"Room {number} has a projector." for number in range(count)]
    return [await team.states(text, text, **claim) for text in texts]


async def decide_by(page, key):
    async with page.expect_navigation():
        await page.keyboard.press(key)


async def test_the_queue_is_worked_by_keyboard_alone(console, team):
    ids = await held(team, 5)
    page = await console("cleo", "review")

    await page.keyboard.press("a")  # nothing has the focus yet, so nothing is decided
    for key in "jjjk":
        await page.keyboard.press(key)
    for key in "ard":
        await decide_by(page, key)
    await page.keyboard.press("e")
    await page.keyboard.press("Control+a")
    await page.keyboard.type("Room 4 has a dark screen.")
    for _ in range(2):
        await page.keyboard.press("Tab")
    await decide_by(page, "Enter")

    states = [await team.state(each) for each in ids]
    assert states == ["held", "active", "rejected", "held", "superseded"]
    assert [each["knowledge"]["id"] for each in await team.queue(deferred="true")] == [ids[3]]
    assert "Room 4 has a dark screen." in await team.agent.found("screen")


async def test_a_contradiction_is_shown_side_by_side_and_settled(console, team):
    cork, leeds = await moves(team)
    page = await console("cleo", "review")

    earlier, later = [await page.get_by_role("link", name=t).bounding_box() for t in (CORK, LEEDS)]
    assert (earlier["y"], earlier["x"] < later["x"]) == (later["y"], True)
    await page.get_by_label("Select all").click()
    await expect(button(page, "Approve selected")).to_be_disabled()
    await press(page, "The later one holds")

    assert (await team.state(cork), await team.state(leeds)) == ("superseded", "active")


async def test_a_source_is_shown_whole_only_to_those_who_may_read_it(console, team):
    await team.rule("peer", "internal", gate_b="review")
    text = "Über 🐝: I keep bees. Tell nobody."
    bees = await team.states(text, "Orla keeps bees.", span="I keep bees")

    for peer, quoted in (("orla", text), ("cleo", "I keep bees")):
        page = await console(peer, f"knowledge/{bees}")
        await expect(page.locator("mark")).to_have_text("I keep bees")
        await expect(page.locator("blockquote")).to_have_text(quoted)

    await press(page, "Approve")
    await shows(page, "By cleo")
    await expect(page.locator("blockquote")).to_have_count(0)
    await button(page, "Promote").click()
    await press(page, "Promote")
    await shows(page, "Scope level")


async def test_a_statement_that_leaves_the_curators_sight_leads_back_to_the_queue(console, team):
    page = await console("cleo", f"knowledge/{await team.hearsay(sensitivity='personal')}")
    await press(page, "Approve")
    await shows(page, "Approved.")
    await shows(page, "Nothing waits for you")


async def test_a_rule_is_written_changed_and_retired(console, team):
    async def own_rules():
        rules = (await team.cleo.call("GET", "rules"))["rules"]
        return [
            (r["gate_b"], r["expire_days"], r["auto_supersede"]) for r in rules if r["scope_path"]
        ]

    page = await console("cleo", "rules")
    row = page.get_by_role("row").filter(has_text="/team")
    await button(page, "New rule").click()
    await fill(page, {"Scope": "team", "Days until it expires": "30"})
    await page.get_by_role("dialog").get_by_label("without review").check()
    await press(page, "Save the rule")
    await expect(page.get_by_role("dialog")).to_contain_text("The scope must")
    await expect(page.locator("[aria-invalid]:focus")).to_have_value("team")
    await fill(page, {"Scope": "/team"})
    await press(page, "Save the rule")
    assert await own_rules() == [("review", 30, True)]

    await button(row, "Edit").click()
    await fill(page, {"Gate B": "auto_place"})
    await page.get_by_role("dialog").get_by_label("without review").uncheck()
    await press(page, "Save the rule")
    assert await own_rules() == [("auto_place", 30, False)]

    await button(row, "Retire").click()
    await press(page, "Retire the rule")
    assert await own_rules() == []


async def test_a_preview_shows_what_the_curators_own_search_does_not(console, team):
    await team.bees(sensitivity="personal")
    page = await console("cleo", "search?query=bees")
    await shows(page, "Nothing found")

    await follow(page, "Reader preview")
    await fill(page, {"Reader": "orla", "Scope": "/team", "Search": "bees"})
    await press(page, "Preview")

    await expect(page.get_by_label("Results")).to_contain_text("Orla keeps bees.")


async def test_a_subject_consents_contests_redacts_and_erases(console, team):
    bees = await team.bees(sensitivity="personal", target="scope")
    await team.decide(bees, "approve")
    page = await console("orla", "me")

    await press(page, "Consent to share with this scope")
    await team.site.settle()
    assert await team.readers(bees) == EVERYBODY
    await follow(page, "Give or withdraw consent")
    await press(page, "Withdraw consent for this scope")
    assert "bram" not in await team.readers(bees)
    await press(page, "Consent to share with the whole Account")
    await expect(button(page, "Withdraw consent for the whole Account")).to_be_visible()
    await button(page, "Contest").click()
    await fill(page, {"What is wrong": "They are wasps.\nAsk me."})
    await press(page, "Contest")
    assert (await team.queue())[0]["note"] == "They are wasps.\nAsk me."
    await button(page, "Redact").click()
    await press(page, "Redact for good")
    assert await team.state(bees) == "redacted"

    await follow(page, "About me")
    await button(page, "Change password").click()
    await fill(page, {"Current password": PASSWORD, "New password": "another long password"})
    await press(page, "Change it")
    await sign_in(page, "orla", password="another long password")
    await follow(page, "About me")
    await follow(page, "Erase me")
    await page.get_by_label("cannot be undone").check()
    await press(page, "Erase for good")
    await shows(page, "You are erased")
    await team.site.settle()
    assert await team.site.value("SELECT count(*) FROM ingest.peers WHERE key = 'orla'") == 0
