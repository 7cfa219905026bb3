"""The health view."""

import math
import re

import pytest

pytest.importorskip("playwright", reason="Playwright is not installed")

from playwright.sync_api import expect

from harness.agent import say
from harness.browser import button
from harness.slack_api import refuse
from harness.wait import until

from .samples import ask


def test_health_shows_loops_and_decisions_and_retries_a_dead_letter(slack, agent, api, console):
    api.respond(ask(api, "make deploy"), "approve")
    slack.mention("!loop every 1h check the build")
    slack.api.inject(refuse("msg_too_long"), containing="Unwanted", times=math.inf)
    thread = slack.mention(agent.cue(say("Unwanted.")))
    until(lambda: api.get("/outbox")["outputs"], "a dead letter")
    page = console.open("/health")
    expect(page.get_by_role("region", name="Channels")).to_contain_text(re.compile("work.*slack.*OK"))
    expect(page.get_by_role("region", name="Loops")).to_contain_text(re.compile(r"every 1h.*in \d+ (min|h)"))
    expect(page.get_by_role("img", name=re.compile(r"Decisions by time taken.*: 1\b"))).to_be_visible()
    expect(page.get_by_role("region", name="Dead letters")).to_contain_text("msg_too_long")
    slack.api.heal()
    button(page, "Retry").click()
    thread.shows("Unwanted")
    expect(button(page, "Retry")).to_have_count(0)
