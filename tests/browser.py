"""Real Chromium for tests. Import the `browser` fixture into a test module or its conftest."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP = {"width": 1200, "height": 900}
PHONE = {"width": 390, "height": 844}

_NAMES = ("chromium", "chromium-browser")


@contextmanager
def chromium():
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip("chromium is not on PATH; install it to run the browser tests")

    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def browser():
    """Closed with its module, since Playwright's event loop upsets tests that start their own."""
    with chromium() as launched:
        yield launched


@contextmanager
def offline_page(browser, file, viewport=DESKTOP):
    """Opens a file, and fails on any console error, dialog or request for other than a file."""
    faults = []
    with browser.new_context(viewport=viewport, offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        # A download ends the navigation that began it.
        page.on("requestfailed", lambda r: r.url.endswith(".csv") or faults.append(r))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(file.as_uri())
        page.wait_for_function(
            "[...document.querySelectorAll('.chart')].every(c => c.querySelector('.trace, .hm'))"
        )
        yield page
    assert not faults
