"""Staying up to date: in hidden tabs, in many tabs, and across a restart."""

import signal

import pytest

pytest.importorskip("playwright", reason="Playwright is not installed")

from playwright.sync_api import expect

from harness.browser import button, card

from .samples import ask

SET_HIDDEN = """(value) => {
  Object.defineProperty(document, "hidden", {value, configurable: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_hidden_tab_holds_no_poll_and_catches_up_when_shown(api, console):
    first = ask(api, "make first")
    page = console.open()
    expect(button(page, "Approve")).to_be_visible()
    with page.expect_request(lambda call: "/events?after" in call.url and "wait" not in call.url):
        page.evaluate(SET_HIDDEN, True)
    api.respond(first, "deny")
    ask(api, "make second")
    page.evaluate(SET_HIDDEN, False)
    expect(page.locator(".card.pending .command")).to_have_text(["make second"])


def test_more_tabs_than_connections_all_stay_live(api, console):
    """A chat has two polls, so these tabs would hold all six connections."""
    tabs = [console.open("/chat") for _ in range(3)]
    for tab in tabs:
        expect(tab.get_by_text("Nothing has been said")).to_be_visible()
    tabs[0].get_by_label("Message", exact=True).fill("hello")
    button(tabs[0], "Send").click()
    for tab in tabs:
        expect(tab.get_by_text("Noted.")).to_be_visible()


def test_a_restart_is_shown_and_the_page_catches_up(api, bridge, console):
    missed = ask(api, "make first")
    page = console.open()
    expect(button(page, "Approve")).to_be_visible()
    bridge.stop(signal.SIGKILL)
    expect(page.get_by_text("Connection lost")).to_be_visible()
    button(page, "Approve").click()
    expect(card(page, "make first").get_by_role("alert")).to_contain_text("Not confirmed")

    console.context.set_offline(True)
    bridge.start()
    api.respond(missed, "deny")
    ask(api, "make second")
    console.context.set_offline(False)
    expect(card(page, "make first")).to_contain_text("Denied by")
    expect(page.get_by_text("Connection lost")).to_be_hidden()
    button(card(page, "make second"), "Approve").click()
    api.row("make second", decision="approve")
