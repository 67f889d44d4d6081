import asyncio
import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def chromium():
    """One for the whole process, with the event loop that Playwright keeps running for it."""
    sync_api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not (program and shutil.which("pdftotext")) and not os.environ.get("REQUIRE_BROWSER"):
        pytest.skip("needs Chromium and pdftotext on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_api.sync_playwright() as playwright:
        loop = asyncio.get_running_loop()
        yield playwright.chromium.launch(executable_path=program, args=flags), loop
        asyncio._set_running_loop(loop)


@pytest.fixture(scope="module")
def browser(chromium):
    """Other files' tests must not see Playwright's loop, or they could not start one of their own."""
    browser, loop = chromium
    asyncio._set_running_loop(loop)
    yield browser
    asyncio._set_running_loop(None)


@pytest.fixture(scope="module")
def tabs(browser):
    """With scripts and without. A new tab costs more than most tests do."""
    tabs = {}
    yield tabs
    for tab in tabs.values():
        tab.context.close()


@pytest.fixture
def visit(browser, tabs):
    """Opens a page, or a folder's report.html, in place of the last. A script's error or any request fails the test."""
    errors = []

    def visit(path, width=1200, media="screen", scripts=True):
        if scripts not in tabs:
            tab = tabs[scripts] = browser.new_page(java_script_enabled=scripts)
            tab.set_default_timeout(20_000)
            tab.errors = []
            tab.on("pageerror", lambda error: tab.errors.append(error))
            tab.on("request", lambda it: it.is_navigation_request() or tab.errors.append(it.url))
        page, path = tabs[scripts], Path(path).absolute()
        errors.append(page.errors)
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(media=media if media == "print" else "null")
        # A new address each time, or the browser would keep what the last test had opened and ticked.
        page.visits = getattr(page, "visits", 0) + 1
        page.goto(f"{(path / 'report.html' if path.is_dir() else path).as_uri()}?{page.visits}")
        return page

    yield visit
    found = [each.pop() for each in errors for _ in list(each)]
    assert found == []
