"""The list of sessions, and a transcript."""

import pytest

pytest.importorskip("playwright", reason="Playwright is not installed")

from playwright.sync_api import expect

from harness.agent import command, say, work
from harness.browser import button, card
from harness.wait import until


def test_after_a_reload_a_cancelled_request_is_inert_and_the_live_one_in_view(park, agent, api, console):
    thread, _ = park("make old")
    page = console.open(f"/sessions/{api.row('make old')['session_id']}")
    button(page, "Stop").click()
    api.turns_become("cancelled")
    thread.say(agent.cue(say("A long preamble.\n" * 80), command("make new")))
    expect(button(card(page, "make new"), "Approve")).to_be_attached()

    page.evaluate("scrollTo(0, 0)")
    page.reload()
    expect(button(card(page, "make new"), "Approve")).to_be_in_viewport(ratio=1)
    expect(card(page, "make old")).to_contain_text("Stopped by api:admin")
    expect(card(page, "make old").get_by_role("button")).to_have_count(0)
    button(page, "Approve").click()
    until(agent.ran, "the command to run")
    assert agent.ran() == ["make new"]


def test_a_stop_and_a_deadline_look_different_and_only_one_continues(slack, agent, api, console):
    thread = slack.mention(f"count the stars {agent.cue(work())}")
    api.turns_become("running")
    thread.say("stop")
    api.turns_become("cancelled")
    page = console.open("/sessions")
    page.get_by_label("State").select_option("closed")
    expect(page.get_by_text("No sessions")).to_be_visible()
    page.get_by_label("State").select_option("open")
    page.get_by_role("link", name="count the stars").click()
    expect(page.locator(".ending.cancelled")).to_contain_text("Stopped by")
    expect(button(page, "Continue")).to_have_count(0)

    thread.say(agent.cue(work()))
    api.turns_become("cancelled", "running")
    [session] = api.all("/sessions")
    api.call("POST", f"/sessions/{session['id']}/cancel", {"cause": "turn_deadline"})
    expect(page.locator(".ending.interrupted")).to_contain_text("deadline")
    looks = page.locator(".ending").evaluate_all("(all) => all.map((one) => getComputedStyle(one).backgroundColor)")
    assert len(set(looks)) == 2
    button(page, "Continue").click()
    assert until(lambda: api.turns()[2:], "a third turn")[0]["continues"]
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Close").click()
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()
