"""Every page of a lived-in Account, on several screens, through axe-core, and with hostile text."""

from pathlib import Path
from urllib.parse import quote

import pytest
from starlette.routing import compile_path

from memhouse_gateway.console.pages import PAGES
from tests.support.accessibility import set_text_size, violations
from tests.support.browser import button, fill, press, shows
from tests.support.client import listed_grants
from tests.support.dreams import moves
from tests.support.model import error

PHONE = {"width": 360, "height": 740}
# Each screen's size, and that of its text in percent.
SCREENS = {
    "large": (PHONE, 200),
    "narrow": (PHONE, 100),
    "wide": ({"width": 1280, "height": 900}, 100),
}
# Between them, these have every colour and every kind of control.
IN_THE_DARK = ("review", "operations", "dialog")
HOSTILE = '"><img src=x onerror=alert(1)>{{7*7}}</textarea><script>alert(2)</script>' + "W" * 80

USAGE = """
    INSERT INTO ledger.daily_usage
    SELECT $1, current_date - day, 'ingest_extractor', 'openai', 'a-model', NULL, false, NULL, 1,
           (40 + day * 37 % 50) * 1000, (5 + day * 13 % 9) * 1000, now() - day * interval '1 day'
    FROM generate_series(1, 29) day
"""
# What a keyboard or a screen reader could not use, and what does not fit.
ACCESSIBILITY_PROBLEMS = """() => [
    ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter(e => !e.labels.length && !e.ariaLabel).map(e => `no label: ${e.name}`),
    ...[...document.querySelectorAll("[id]")]
        .filter(e => document.getElementById(e.id) !== e).map(e => `twice: ${e.id}`),
    ...[...document.querySelectorAll("main img, body script")].map(e => `markup: ${e.outerHTML}`),
    ...(document.documentElement.scrollWidth > innerWidth ? [`too wide: ${
        [...document.querySelectorAll("body :not(thead *)")]
            .findLast(e => e.getBoundingClientRect().right > innerWidth)?.outerHTML}`] : []),
    ...[...document.querySelectorAll("dialog[open]")]
        .filter(e => e.scrollWidth > e.clientWidth).map(e => `too wide: ${e.id}`),
]"""


async def populate_account(team, folder, more=""):
    """Return the paths of the pages. `more` is added to every kind of text that users give."""
    await moves(team)
    await team.rule("scope", "internal", gate_b="review")
    held = {"subject": None, "sensitivity": "internal", "target": "scope"}
    ships = await team.states(
        f"Quick update from this morning's planning. Releases ship on Tuesdays from now on.{more}",
        "Releases ship on Tuesdays.",
        "bram",
        span="Releases ship on Tuesdays from now on",
        **held,
    )
    ships = (await team.decide(ships, "approve", note=f"Agreed in planning.{more}"))["knowledge_id"]
    await team.states(
        "I am allergic to sesame.",
        "Orla is allergic to sesame.",
        sensitivity="personal",
        target="scope",
    )
    refunds = "Refunds over 500 euros need a second approver."
    team.model.claims(refunds, refunds, **held)
    added = await team.agent.add(
        f"# Refunds\n\n{refunds} Ask in the channel.{more}", "handbook.md", key=f"handbook{more}.md"
    )
    if more:
        edited = await team.decide(
            ships,
            "edit",
            statement=more,
            revision=(await team.cleo.explain(ships))["knowledge"]["revision"],
        )
        ships = edited["knowledge_id"]
        await team.ada.call("PATCH", "peers/orla", name=more)
    await team.ada.call(
        "POST",
        "keys",
        name=f"Support agent{more}",
        peer_key=f"helpdesk{more}",
        grants=listed_grants([("/team", "member"), ("/team/hr", "deny")]),
    )

    folder.mkdir()
    (folder / "hours.txt").write_text("The office opens at nine.")
    place = {"kind": "folder", "location": str(folder), "scope_path": "/team/docs"}
    await team.ada.call("POST", "connectors", name="shared-drive", **place)
    erased = await team.ada.call(
        "POST", "erasures", message_id=await team.agent.say("Forget this.")
    )
    await team.site.settle()
    team.model.replies(error(401))
    await team.agent.extract("This one fails.")
    await team.site.pool.execute(USAGE, team.agent.id)
    await team.ada.call("PUT", "budget", daily_tokens=5000)
    members = {"scope_path": "/hr", "private": True, "member_keys": ["orla", f"new{more}"]}
    await team.ada.call("PUT", "scopes/access", **members)
    hook = (await team.ada.call("POST", "webhooks", url=f"{team.model.url}/hook"))["webhook"]
    note = await team.ada.remember(f"Lock the shed.{more}")
    await team.ada.say(f"Good morning.{more}", session_id="chat")
    return {
        "search": "search?query=when+do+releases+ship",
        "statement": f"knowledge/{ships}",
        "document": f"documents/{added['document_id']}",
        "connector": "connectors/shared-drive",
        "receipt": f"erasures/{erased['erasure_id']}",
        "erase": "erasures/new?what=peer_key&id=orla",
        "start": f"start?knowledge_id={note['id']}",
        "ask": "ask",
        "timeline": "person?person=orla&view=timeline",
        "session": "person/session?scope_path=/team&session_id=chat",
        "peers": "peers",
        "kind": f"peers/kind?kind=person&peer_key={quote('helpdesk' + more)}",
        "scopes": "scopes",
        "scope": "scopes/settings?scope_path=/hr",
        "models": "models",
        "webhooks": "webhooks",
        "webhook": f"webhooks/{hook['id']}",
    } | {
        name: name
        for name in [
            "knowledge",
            "documents",
            "review",
            "rules",
            "preview",
            "erasures",
            "connectors",
            "operations",
            "people",
            "keys",
            "me",
            "person",
        ]
    }


@pytest.mark.parametrize("more", ["", HOSTILE], ids=["plain", "hostile"])
async def test_every_page_fits_and_keeps_text_as_text(console, team, tmp_path, request, more):
    paths = await populate_account(team, tmp_path / "files", more)
    toured = ["/" + path.partition("?")[0] for path in paths.values()]
    assert [p.path for p in PAGES if not any(map(compile_path(p.path)[0].match, toured))] == []
    kept = not more and request.config.getoption("--screenshots")
    admin, subject = await console("ada", "search"), await console("orla", "me")
    seen, problems = "", []
    skipped = "large" if more else "narrow"  # one phone for each run is enough

    async def look(page, name):
        nonlocal seen
        seen += await page.inner_text("body")
        for screen, (size, text_size) in SCREENS.items():
            if screen == skipped and not (kept or name in IN_THE_DARK):
                continue
            await page.set_viewport_size(size)
            await set_text_size(page, text_size)
            found = await page.evaluate(ACCESSIBILITY_PROBLEMS)
            if screen == "narrow" and name in IN_THE_DARK and not more:
                await page.emulate_media(color_scheme="dark")
                found += await violations(page, ["color-contrast", "target-size"])
                await page.emulate_media(color_scheme="light")
            if screen == "wide" and not more:
                found += await violations(page)
            problems.extend(f"{name}, {screen}: {each}" for each in found)
            if kept:
                await page.screenshot(path=Path(kept, f"{name}-{screen}.png"), full_page=True)

    for name, path in paths.items():
        page = subject if name in ("me", "person") else admin
        assert (await page.goto(f"/console/{path}")).status == 200, name
        if name == "preview":
            await fill(page, {"Reader": "orla", "Scope": "/team", "Search": f"sesame{more}"})
            await press(page, "Preview")
        if name == "ask":
            team.model.answers(f"In Leeds.{more}", "Orla lives in Leeds.")
            await fill(page, {"Question": "Where does Orla live?"})
            await press(page, "Ask")
        await look(page, name)
    await admin.goto("/console/keys")
    await button(admin, "New key").click()
    await look(admin, "dialog")
    assert not problems, "\n".join(problems)
    assert not more or seen.count(more) >= 6


async def test_an_empty_account_says_what_to_do_on_each_page(console):
    page = await console("ada", "search")
    for path, words in {
        "search": "Ask what your agents would ask",
        "search?query=bees": "Nothing found",
        "knowledge": "No statements here",
        "documents": "Add files or a folder",
        "review": "Nothing waits for you",
        "connectors": "No connectors",
        "erasures": "Nothing has been erased",
        "operations": "All are closed",
        "me": "No statement is about you",
        "knowledge/nonsense": "There is no such statement.",
        "search?query=bees&scope_path=team": "The scope must",
        "nowhere": "There is no such page.",
    }.items():
        await page.goto(f"/console/{path}")
        await shows(page, words)
