"""`turnpike hook`. The events have the fields that the real agents send."""

import json
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest

from harness.bridge import binary, environment, run
from harness.client import ASK_TOKEN, add_ask_token
from harness.gate import Hook, thread_under, where
from harness.slack import ALICE, BOB, CHANNEL, Thread


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/prod").mkdir(parents=True)
    (tmp_path / "project/notes.txt").write_text("one\ntwo\nthree\n")
    return tmp_path / "project"


def event_of(folder, tool, arguments, agent="claude", **more):
    name = "BeforeTool" if agent == "gemini" else "PreToolUse"
    event = {"session_id": "s1", "cwd": str(folder), "hook_event_name": name}
    return {**event, "tool_name": tool, "tool_input": arguments, **more}


@pytest.fixture
def hook(slack, bridge, project):
    add_ask_token(bridge)
    with ExitStack() as stack:

        def start(tool, arguments, *flags, agent="claude", env=None, **more):
            process = Hook(bridge, "hook", *where(bridge), *flags, agent, cwd=project, **(env or {}))
            event = arguments if tool is None else event_of(project, tool, arguments, agent, **more)
            return stack.enter_context(closing(process)).give(event)

        yield start


def test_a_session_has_one_thread_with_its_cards_its_grants_and_one_line(hook, serve, bridge, slack, project):
    bridge.config["channels"]["work"]["approvals"] = {"rules": [{"name": "no-rm", "command": "rm *", "then": "deny"}]}
    api = serve()
    room = Thread(slack, CHANNEL, None, BOB)
    edit = hook("Edit", {"file_path": str(project / "notes.txt"), "old_string": "two", "new_string": "2"})
    thread = thread_under(slack, "Claude Code is working in")
    assert thread.card(api.row("notes.txt")).says(r"Claude Code wants to edit .?notes.txt.* one\n-two\n\+2\n three")
    thread.say("approve")
    assert edit.finish() == 0
    assert json.loads(edit.out)["hookSpecificOutput"]["permissionDecision"] == "allow"

    make = hook("Bash", {"command": "make deploy"})
    row = api.row("make deploy")
    card = thread.card(row)
    bridge.restart()
    thread.click(card, "Always allow")
    assert (make.finish(), hook("Bash", {"command": "make deploy"}).finish()) == (0, 0)
    assert hook("Bash", {"command": "rm -r data"}).finish() == 2
    [root] = room.posts()
    room.edited(root, "1 call allowed by an earlier Always allow.*rm -r data.*denied by rule:no-rm")
    assert hook("Bash", {"command": "make deploy"}, "--wait", "100ms", session_id="s2").finish() == 2

    with thread.notice("Always allowed: .?make deploy"):
        thread.say("!status")
    with thread.notice("runs elsewhere, so that did not reach it"):
        thread.say("!steer go left")
    with thread.notice("Forgot one thing"):
        thread.say("!forget")
    stopped = hook("Bash", {"command": "make deploy"})
    thread.card(api.row("make deploy", status="pending"))
    thread.say("stop")
    assert (stopped.finish(), "Stopped by" in stopped.err) == (2, True)
    with thread.notice("closed"):
        thread.say("!close")
    assert hook("Bash", {"command": "rm x"}).finish() == 2
    assert [each["state"] for each in api.all("/sessions")] == ["closed", "open", "open"]


def test_every_ending_but_an_approval_blocks_with_its_reason(hook, serve):
    def blocked(process):
        assert (process.finish(), process.out) == (2, "")
        return process.err

    make = ("Bash", {"command": "make"})
    assert "check that the bridge is running" in blocked(hook(*make, "--wait", "100ms"))
    api = serve()
    assert "does not know this token" in blocked(hook(*make, env={"TURNPIKE_TOKEN": "not-the-token"}))
    assert "malformed JSON" in blocked(hook(None, b"{"))
    assert "needs a session_id" in blocked(hook(None, b"[]"))
    assert "for the event PreToolUse" in blocked(hook(*make, hook_event_name="PostToolUse"))

    waiting = hook("Bash", {"command": "make check"})
    api.row("make check", status="pending")
    assert "timed out" in blocked(hook("Bash", {"command": "make all"}, "--wait", "100ms"))
    api.row("make all", status="retired")
    api.row("make check", status="pending")
    waiting.process.terminate()
    assert "interrupted" in blocked(waiting)
    api.row("make check", status="retired")

    signalled = hook("Bash", {"command": "make docs"})
    api.row("make docs", status="pending")
    signalled.process.send_signal(signal.SIGUSR1)
    assert "interrupted" in blocked(signalled)

    # These come last, since a sanitized build is slow to list such rows.
    assert "too long to show" in blocked(hook("Bash", {"command": "echo " + "x" * 300_000}))
    assert "too long to show" in blocked(hook("Write", {"file_path": "big", "content": ("x" * 99 + "\n") * 3_000}))


def test_presets_and_rules_go_by_the_project_and_its_disk(hook, serve, bridge, project, tmp_path):
    rules = [{"path": "prod/**", "then": "deny"}, {"tool": "mcp__my_db__drop", "then": "deny"}]
    bridge.config["channels"]["work"]["approvals"] = {"rules": rules}
    api = serve()
    (tmp_path / "private").write_text("secret")
    (project / "link").symlink_to(tmp_path / "private")
    (project / "src").mkdir()
    (project / ".env").write_text("KEY=1")

    def fate(tool, arguments, presets="read-only", **more):
        process = hook(tool, arguments, "--presets", presets, "--wait", "100ms", **more)
        return "allow" if process.finish() == 0 else "deny" if "Denied by rule" in process.err else "ask"

    notes = {"file_path": str(project / "notes.txt")}
    assert (fate("Read", notes), fate("Read", notes, "none")) == ("allow", "ask")
    assert fate("Read", {"file_path": str(project / "link")}) == "ask"
    assert fate("Grep", {"pattern": "KEY", "path": "src"}) == "allow"
    assert fate("Grep", {"pattern": "KEY"}) != "allow"
    assert fate("run_shell_command", {"command": "cat notes.txt"}, agent="qwen") == "allow"
    assert fate("Bash", {"command": "cat private"}, agent="codex", cwd=str(tmp_path)) == "ask"
    inside = {"cwd": str(project / "prod"), "env": {"CLAUDE_PROJECT_DIR": str(project)}}
    assert fate("Write", {"file_path": "keys", "content": ""}, **inside) == "deny"
    patch = "*** Begin Patch\n*** Update File: notes.txt\n*** Move to: prod/notes.txt\n@@\n-two\n+2\n*** End Patch"
    assert fate("apply_patch", {"command": patch}, agent="codex") == "deny"
    assert api.row("prod/notes.txt")["request"]["diff"] == "--- notes.txt\n+++ prod/notes.txt\n@@\n-two\n+2\n"
    server = {"server_name": "my_db", "tool_name": "drop"}
    assert fate("mcp_my_db_drop", {}, agent="gemini", mcp_context=server) == "deny"


def test_a_name_that_an_agent_rewrites_does_not_get_past_a_rule(hook, serve, bridge, project):
    denied = [{"path": "prod/**", "then": "deny"}, {"tool": "mcp__prod-db__drop.*", "then": "deny"}]
    allowed = [{"tool": "edit", "path": "**/*.txt", "then": "allow"}, {"tool": "mcp__*", "then": "allow"}]
    bridge.config["channels"]["work"]["approvals"] = {"rules": denied + allowed}
    serve()

    def complaint(agent, tool, **arguments):
        process = hook(tool, arguments, "--presets", "read-only", "--wait", "100ms", agent=agent)
        return process.err if process.finish() else None

    edit = {"old_string": "two", "new_string": "2"}
    assert complaint("gemini", "replace", file_path="notes.txt", **edit) is None
    assert complaint("gemini", "write_file", file_path="100%.txt", content="") is None
    assert "another file" in complaint("gemini", "replace", file_path="elsewhere.txt", **edit)
    for path in ("src/%2E%2E/prod/a.txt", "@prod/a.txt"):
        assert "another file" in complaint("gemini", "write_file", file_path=path, content="")
        assert "Nobody decided" in complaint("claude", "Write", file_path=path, content="")
    assert "Nobody decided" in complaint("claude", "Read", file_path="%2Eenv")
    assert "Denied by rule" in complaint("codex", "mcp__prod_db__drop_table")
    assert complaint("codex", "mcp__prod_db__list") is None


def test_a_persons_token_asks_as_that_person(hook, serve, bridge, slack):
    bridge.config["people"] = {"alice": {"ids": {"work": ALICE}, "tokens": ["ci"]}}
    api = serve()
    process = hook("Bash", {"command": "make"}, agent="codex")
    thread = thread_under(slack, "Codex is working")
    row = api.row("make")
    assert (row["tally"]["anyone"], row["tally"]["awaited"]) == (False, [ALICE])
    card = thread.card(row)
    with thread.notice("Only the person who asked"):
        thread.click(card, "Approve", by=BOB)
    thread.click(card, "Approve", by=ALICE)
    assert (process.finish(), process.out) == (0, "")
    assert [each["person"] for each in api.all("/events") if each["type"] == "request"] == ["alice"]


@pytest.mark.parametrize(
    ("name", "file", "event", "timeouts"),
    [
        ("claude", ".claude/settings.json", "PreToolUse", (570, 3630)),
        ("codex", ".codex/hooks.json", "PreToolUse", (570, 3630)),
        ("gemini", ".gemini/settings.json", "BeforeTool", (570_000, 3_630_000)),
        ("qwen", ".qwen/settings.json", "PreToolUse", (70_000, 70_000)),
    ],
)
def test_install_keeps_what_is_there_and_fails_closed(bridge, project, name, file, event, timeouts):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
    file = project / file
    file.parent.mkdir()
    file.write_text(json.dumps({"zoom": 1.5, "hooks": {event: [theirs]}, "art": "é"}))
    file.chmod(0o600)
    install = ["hook", name, "--install", *where(bridge)[:-1], "it's; here"]
    for flags, timeout in zip(([], ["--wait", "1h"]), timeouts, strict=True):
        done = run(*install, *flags, cwd=project)
        assert (done.returncode, "trust" in done.stdout) == (0, True)
        settings = json.loads(file.read_text())
        kept, ours = settings["hooks"][event]
        assert (list(settings), kept, ours["hooks"][0]["timeout"]) == (["zoom", "hooks", "art"], theirs, timeout)
    assert file.stat().st_mode & 0o777 == 0o600

    command = ours["hooks"][0]["command"]
    env = environment(project, TURNPIKE_TOKEN=ASK_TOKEN)
    for line, why in ((command, "malformed JSON"), (command.replace(binary(), "is-gone"), "Its hook failed")):
        done = subprocess.run(line, shell=True, env=env, input="{", capture_output=True, text=True)
        assert (done.returncode, why in done.stderr) == (2, True)

    file.write_text("// Mine\n{}")
    takes_comments = name in ("gemini", "qwen")
    assert run(*install, cwd=project).returncode == (0 if takes_comments else 2)
    assert (file.read_text().startswith("// Mine\n{"), event in file.read_text()) == (True, takes_comments)


def test_install_writes_through_a_link_to_a_file_that_is_not_there_yet(bridge, project):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    assert run("hook", "claude", "--install", *where(bridge), cwd=project).returncode == 0
    assert "PreToolUse" in (project / "dotfiles/claude.json").read_text()


def test_install_follows_a_moved_gemini_home(bridge, project):
    env = {"HOME": str(project), "GEMINI_CLI_HOME": str(project / "moved")}
    assert run("hook", "gemini", "--install", "--user", *where(bridge), cwd=project, env=env).returncode == 0
    assert "BeforeTool" in (project / "moved/.gemini/settings.json").read_text()
