"""Chromium, driven by Playwright. A test fails if its page reports an error."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

# The console is silent about some violations, such as an `eval` whose error is caught.
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`))
"""


@pytest.fixture(scope="module")
def browser():
    """Closed after each module: while it is open, `asyncio.run` fails in this thread."""
    if not (program := shutil.which("chromium-headless-shell")):
        pytest.skip("those that need a browser. To run them: apt install chromium-headless-shell")
    options = {"executable_path": program, "args": ["--disable-gpu"]}  # or it emulates one
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as it:
        yield it


@pytest.fixture
def page(browser):
    """A page with cookies of its own.

    `page.allow_errors("status of 401")` lets through the errors that match any of its patterns.
    Chromium counts every 4xx or 5xx answer as an error.
    """
    errors, allowed = [], []

    def note(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    with browser.new_context(locale="en-GB", timezone_id="UTC") as context:
        context.set_default_timeout(15_000)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", note)
        context.on("weberror", lambda thrown: errors.append(f"Uncaught {thrown.error}"))
        page = context.new_page()
        page.allow_errors = lambda *patterns: allowed.extend(patterns)
        yield page
        if not page.is_closed():
            page.wait_for_timeout(20)  # Events reach Python only during a call.
    unexpected = [text for text in errors if not any(re.search(p, text) for p in allowed)]
    assert not unexpected, "\n".join(unexpected)


def assert_accessible(page):
    """Fail on axe's serious and critical findings."""
    # Preloading fetches style sheets, which a strict policy counts as a violation.
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    grave = [
        results.generate_report(violation["id"])
        for violation in results.response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
    assert not grave, "\n".join(grave)
