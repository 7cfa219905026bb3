"""Playwright is imported late, so that the tests can skip where it is missing."""

from contextlib import closing

import pytest

from .samples import VIEWER_TOKEN


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: while Playwright's event loop runs, no other test can start one."""
    from playwright.sync_api import sync_playwright

    from harness.browser import CHROMIUM, launch

    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, closing(launch(playwright)) as chromium:
        yield chromium


@pytest.fixture
def bridge(bridge):
    """With a web chat, and a token that only reads."""
    bridge.config["channels"]["web"] = {"type": "web", "agent": "coder", "allow": ["api:admin"]}
    bridge.config["admin"]["tokens"] = {"viewer": {"token": VIEWER_TOKEN, "scopes": ["read"]}}
    return bridge


@pytest.fixture
def console(browser, bridge):
    from harness.browser import Console

    with closing(Console(browser, bridge.admin.address)) as profile:
        yield profile
