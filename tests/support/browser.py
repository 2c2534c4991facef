"""Drives the web console in real Chromium, through Playwright."""

import shutil
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.team import PASSWORD

PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
TIMEOUT_MS = 60_000  # it only keeps a failing test from hanging


@asynccontextmanager
async def chromium():
    """Launch the installed Chromium, able to reach loopback only. Without one, skip the test."""
    if not (program := next(filter(None, map(shutil.which, PROGRAMS)), None)):
        pytest.skip("The console's tests need chromium on the PATH.")
    expect.set_options(timeout=TIMEOUT_MS)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        yield browser


@asynccontextmanager
async def pages_of(browser):
    """Yield a function that opens a page.

    A script error, a breach of the content security policy, a server error or a request to
    another origin fails the test.
    """
    faults = []

    def logged(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def answered(response):
        if response.status >= 500 or ("/static/" in response.url and response.status >= 400):
            faults.append(f"{response.status} {response.url}")

    async def new_page(url, **options):
        context = await stack.enter_async_context(
            await browser.new_context(base_url=url, **options)
        )
        context.set_default_timeout(TIMEOUT_MS)
        page = await context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url)
        )
        page.on("response", answered)
        return page

    async with AsyncExitStack() as stack:
        yield new_page
    assert not faults, faults


async def fill(page, fields):
    """Fill in form controls by their labels, within the open dialog if there is one."""
    dialog = page.get_by_role("dialog")
    within = dialog if await dialog.count() else page.get_by_role("main")
    for label, value in fields.items():
        control = within.get_by_label(label).filter(visible=True).first
        if await control.evaluate("control => control.tagName") == "SELECT":
            await control.select_option(value)
        else:
            await control.fill(value)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def press(page, name, within=None):
    """Click a button, and wait until the page that it leads to has loaded."""
    dialog = page.get_by_role("dialog")
    within = within or (dialog if await dialog.count() else page)
    async with page.expect_navigation():
        await button(within, name).click()


async def follow(page, name):
    """Click a link, and wait until its page has loaded."""
    async with page.expect_navigation():
        await page.get_by_role("link", name=name, exact=True).first.click()


async def sign_in(page, peer, account=None, password=PASSWORD):
    await fill(page, {"Account": account} if account else {})
    await fill(page, {"User name": peer, "Password": password})
    await press(page, "Sign in")


async def shows(page, text):
    """Assert that the page's main area has this text."""
    await expect(page.get_by_role("main")).to_contain_text(text, use_inner_text=True)


async def reports(page, tone, *texts):
    """Assert that an action's outcome is in view, with this tone and these texts."""
    outcome = page.locator(f".outcome.{tone}")
    await expect(outcome).to_be_in_viewport(ratio=1)
    for text in texts:
        await expect(outcome.get_by_role("status" if tone == "good" else "alert")).to_contain_text(
            text
        )
