"""The console's content check, its receipts' words, and the removal of people."""

from playwright.async_api import expect

from tests.support.browser import button, follow, press, shows, sign_in
from tests.support.team import first_person


async def test_the_audit_check_names_an_altered_message(console, team):
    message_id = await team.agent.say("Hello")
    page = await console("ada", "operations")
    await press(page, "Check the audit chain")
    await shows(page, "Checked 1 message and 0 document versions.")

    await team.site.pool.execute("UPDATE ingest.messages SET content = 'Goodbye'")
    await press(page, "Check the audit chain")

    await expect(page.locator(".banner.bad")).to_contain_text("does not match the audit chain")
    await expect(page.get_by_role("row").filter(has_text=message_id)).to_contain_text("Differs")


async def test_a_removal_counts_its_keys_and_the_last_admin_is_not_erased(console, team):
    await team.agent.with_key(("/", "member"), peer_key="orla", pinned=True)
    page = await console("ada", "people")

    await button(page.get_by_role("row").filter(has_text="orla"), "Remove").click()
    await press(page, "Remove the sign-in")
    await shows(page, "Revoked 1 key pinned to them.")

    await page.goto("/console/erasures/new?what=peer_key&id=ada")
    await shows(page, "last admin who can sign in")


async def test_a_pending_receipt_stops_refreshing_once_it_shows_words(site, idle_account, new_page):
    ada = await first_person(site, idle_account)
    await ada.call("PUT", "scopes/access", scope_path="/hr", private=True, member_keys=["bram"])
    await idle_account.say("Hello", session_id="own")
    await idle_account.say("Orla is late.", "bram")
    await idle_account.say("Orla is leaving.", "bram", scope_path="/hr")
    erasure_id = (await ada.call("POST", "erasures", peer_key="orla"))["erasure_id"]
    page = await new_page(site.url)
    await page.goto(f"/console/erasures/{erasure_id}")
    await sign_in(page, "ada", idle_account.name)
    await expect(page.locator("[data-live]")).to_have_count(1)

    await follow(page, "Show other people's words")

    for text in ("Orla is late.", "In a private scope", "has recorded that you saw them"):
        await shows(page, text)
    await expect(page.locator("[data-live]")).to_have_count(0)
    content = await page.content()
    assert not [word for word in ("leaving", "/hr") if word in content]
    assert await site.count("ledger.audit_entries WHERE action = 'erasure.words_shown'") == 1
