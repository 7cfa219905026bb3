"""What keeps an agent in its place without a second account. peers/test_accounts.py has the rest."""

import os
import signal
from pathlib import Path

from harness.agent import work
from harness.bridge import run
from harness.processes import is_running
from harness.wait import until


def test_check_and_serve_warn_of_an_agent_under_the_same_account(bridge, api):
    warning = "agent coder runs under the bridge's account"
    done = run("check", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env)
    assert done.returncode == 0
    assert f"{bridge.config_file}: warning: {warning}" in done.stdout
    assert f"Z warning {warning}" in bridge.log


def test_an_account_that_cannot_be_used_fails_the_turn(slack, agent, serve):
    api = serve(user="no-such-account")
    slack.mention("hello").shows("no-such-account")
    api.turns_become("failed")
    assert not agent.journal("start")


def test_a_child_with_no_environment_is_ended_after_a_crash(slack, bridge, agent, serve):
    wrapper = 'env -i sleep 120 </dev/null >/dev/null 2>&1 & echo $! >child; exec "$@"'
    serve(command=["sh", "-c", wrapper, "sh", *agent.command])
    slack.mention(agent.cue(work()))
    leader = agent.notes("working")["pid"]
    child = int((agent.workspace / "child").read_text())
    bridge.stop(signal.SIGKILL)
    until(lambda: not is_running(leader), "the agent to see its input close")
    assert is_running(child)

    bridge.start()
    if Path("/proc/self/autogroup").exists():
        until(lambda: not is_running(child), "the orphan to end")
    else:  # With its leader gone, nothing tells the group from a stranger's.
        assert is_running(child)
        os.kill(child, signal.SIGKILL)
