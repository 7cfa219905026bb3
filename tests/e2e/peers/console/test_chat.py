"""The web chat."""

import base64
from contextlib import closing

import pytest

pytest.importorskip("playwright", reason="Playwright is not installed")

from playwright.sync_api import expect

from harness.agent import share_file, share_image
from harness.browser import Console, button
from harness.terminal import Terminal

from .samples import MARKUP

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def test_the_chat_shows_a_picture_and_downloads_a_file(agent, api, console):
    cue = agent.cue(share_image(PIXEL, "image/gif"), share_file("a.html", MARKUP, "text/html"))
    api.call("POST", "/chats/web/messages", {"text": cue})
    page = console.open("/chat")
    expect(page.locator(".attachment img")).to_have_js_property("naturalWidth", 1)
    expect(page.get_by_text("a.html")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="a.html").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("a.html", MARKUP)


def test_the_link_from_try_leads_to_a_chat_with_a_card(browser, tmp_path):
    with closing(Terminal(tmp_path)) as terminal:
        url, address = terminal.shows(r"(http://([^/]+)/#code=\S+)\n").groups()
        with closing(Console(browser, address)) as console:
            page = console.visit(url)
            page.get_by_label("Message", exact=True).fill("write hello.txt")
            page.keyboard.press("Enter")
            button(page, "Approve").click()
            expect(page.get_by_role("log")).to_contain_text("It ran")
            expect(button(page, "Approve")).to_have_count(0)
            expect(page.get_by_label("Message", exact=True)).to_have_value("")
        assert (terminal.scratch_folder() / "hello.txt").exists()
