"""Real Chromium, for the tests of pages.

`page` is a Playwright page that fails its test on a console error or on a request that would leave the machine.
`page.show(html)` opens a string as a file. A test that expects an error, such as a 404, clears `page.problems`.
"""

import os
import shutil
from urllib.parse import urlsplit

import pytest

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


# Not for the whole session: Playwright keeps an event loop running, which would break asyncio.run in other modules.
@pytest.fixture(scope="module")
def browser():
    executable = find_chromium()
    if executable is None:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, tmp_path):
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    tab = context.new_page()
    tab.problems = []

    def guard(route):
        address = urlsplit(route.request.url)
        is_own_file = address.scheme == "file" and route.request.is_navigation_request()
        if is_own_file or address.hostname in LOOPBACK:
            route.continue_()
        else:
            tab.problems.append(f"a request for {route.request.url}")
            route.abort()

    def show(html, fragment=""):
        path = tmp_path / "shown.html"
        path.write_text(html, encoding="utf-8")
        tab.goto("about:blank")
        tab.goto(path.as_uri() + fragment)

    context.route("**/*", guard)
    tab.on("console", lambda message: message.type == "error" and tab.problems.append(message.text))
    tab.on("pageerror", lambda error: tab.problems.append(str(error)))
    tab.show = show
    yield tab
    context.close()
    assert tab.problems == []
