"""The official MCP SDKs and the reference server through `turnpike mcp`, and real agents through `turnpike hook`."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from harness import web
from harness.bridge import binary, environment, run
from harness.client import ASK_TOKEN, add_ask_token
from harness.gate import thread_under, where
from harness.model import ToolCall
from harness.peers import AGENT_PATH, AGENT_PROGRAMS, MCP_PEERS
from harness.real_agents import SLOW_START, Claude, Codex, GeminiCli, QwenCode, write_settings
from harness.wait import until

HARNESS = Path(__file__).parents[1] / "harness"
EVERYTHING = [str(MCP_PEERS / "node_modules/.bin/mcp-server-everything"), "stdio"]
CLIENTS = {
    "typescript": ["node", str(HARNESS / "mcp_peers.mjs"), "client"],
    "python": [str(MCP_PEERS / "venv/bin/python"), str(HARNESS / "mcp_client_program.py")],
}

# By revision: a server, and its calls. The last one asks the client a question.
SERVERS = {
    "2025-11-25": (
        EVERYTHING,
        [
            ("echo", {"message": "héllo\n"}),
            ("get-tiny-image", {}),
            ("get-sum", {"a": "not a number"}),
            ("trigger-long-running-operation", {"duration": 0.2, "steps": 2}),
            ("trigger-elicitation-request", {}),
        ],
    ),
    "2026-07-28": (
        ["node", str(HARNESS / "mcp_peers.mjs"), "server"],
        [("echo", {"message": "héllo\n"}), ("confirm", {"message": "deploy"})],
    ),
}

pytestmark = pytest.mark.skipif(not MCP_PEERS.exists(), reason="the MCP SDKs are not installed: they need Node 22")


def end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def launch():
    with ExitStack() as stack:

        def start(command, **more):
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, process_group=0, **more
            )
            stack.callback(end, process)
            return process

        yield start


@pytest.mark.parametrize("revision", SERVERS)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_gets_what_it_gets_without_the_gate(client, revision, serve, bridge, launch, tmp_path):
    server, calls = SERVERS[revision]
    held = calls[-1][0]
    tools = [f"mcp__{name}__{tool}" for name in ("modern", "mcp-servers_everything") for tool, _ in calls[:-1]]
    bridge.config["channels"]["work"]["approvals"] = {"rules": [{"tool": tools, "then": "allow"}]}
    add_ask_token(bridge)
    api = serve()
    env = environment(tmp_path, PATH=AGENT_PATH, MCP_PEERS=str(MCP_PEERS), CALLS=json.dumps(calls))
    direct = launch([*CLIENTS[client], *server], env=env)
    gate = [binary(), "mcp", *where(bridge), "--"]
    gated = launch([*CLIENTS[client], *gate, *server], env={**env, "TURNPIKE_TOKEN": ASK_TOKEN})
    api.respond(api.row(held, SLOW_START, status="pending"), "approve")

    expected, seen = (json.loads(each.communicate(timeout=SLOW_START)[0]) for each in (direct, gated))
    assert seen == expected
    assert (seen["revision"], "Alice" in json.dumps(seen["results"][-1])) == (revision, True)
    api.row(held, outcome="ran")
    assert len(api.all("/interactions")) == len(calls)


def headless(agent, cue, bridge):
    """With the agent's own prompts off, but for Claude Code's, which the hook's approval must stand in for."""
    if agent.name == "claude":
        program = next(AGENT_PROGRAMS.parent.glob("@anthropic-ai/claude-agent-sdk-*/claude"))
        gate = {"command": binary(), "args": ["mcp", *where(bridge), "--name", "gated", "--", *EVERYTHING]}
        servers = json.dumps({"mcpServers": {"everything": gate}})
        return [program, "--print", cue, "--permission-mode", "default", "--mcp-config", servers]
    if agent.name == "codex":
        trusted = "--dangerously-bypass-hook-trust"
        return ["codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", trusted, cue]
    if agent.name == "gemini":
        file = agent.home / ".gemini/settings.json"
        write_settings(file, {**json.loads(file.read_text()), "security": {"auth": {"selectedType": "gemini-api-key"}}})
        write_settings(agent.home / ".gemini/trustedFolders.json", {str(agent.workspace): "TRUST_FOLDER"})
    return [agent.name, "--yolo", "--prompt", cue]


def install(agent, bridge, flags_of_calls):
    """Installs the hook, and has each of its runs take the next of these addresses and waits."""
    scope = ["--user"] if agent.name == "codex" else []
    arguments = ["hook", agent.name, "--install", *scope, *where(bridge)]
    assert run(*arguments, cwd=agent.workspace, env={"HOME": str(agent.home)}).returncode == 0
    [file] = (agent.home if scope else agent.workspace).glob(f".{agent.name}/*.json")
    flags = agent.home / "flags"
    flags.write_text("".join(f"--url http://{port.address} --wait {wait}\n" for port, wait in flags_of_calls))
    settings = file.read_text().replace(f"--url http://{bridge.admin.address}", "")
    file.write_text(re.sub(r"--wait \w+", f"$(head -n 1 {flags}; sed -i 1d {flags})", settings))


@pytest.mark.parametrize("real_agent", [Claude, Codex, GeminiCli, QwenCode], ids=lambda kind: kind.name, indirect=True)
def test_only_an_approval_runs_an_agents_tool(real_agent, model, serve, bridge, slack, launch):
    agent, up = real_agent, bridge.admin
    bridge.config["channels"]["work"]["approvals"] = {"rules": [{"tool": "mcp__everything__*", "then": "allow"}]}
    add_ask_token(bridge)
    api = serve()
    touch = [agent.shell(f"touch {name}") for name in ("denied", "late", "unreached")]
    if agent.name == "codex":
        touch = [ToolCall(call.name, {"cmd": call.arguments["cmd"]}) for call in touch]
    mcp = [ToolCall("mcp__everything__echo", {"message": "through the gate"})] if agent.name == "claude" else []
    cue = model.cue(agent.write(agent.workspace / "approved", "hello\n"), *touch, *mcp, "Finished.")
    with closing(web.Port()) as down:
        install(agent, bridge, [(up, "9m"), (up, "9m"), (up, "100ms"), (down, "100ms"), (up, "9m")])
        env = environment(agent.home, **agent.plain()["env"], PATH=AGENT_PATH, TURNPIKE_TOKEN=ASK_TOKEN)
        launch(headless(agent, cue, bridge), cwd=agent.workspace, env=env)

        row = api.row("hello", SLOW_START, status="pending")
        thread = thread_under(slack, "is working in")
        assert thread.card(row).says(r"\n\+hello")
        assert not (agent.workspace / "approved").exists()
        thread.click(thread.card(row), "Approve")
        api.respond(api.row("touch denied", SLOW_START, status="pending"), "deny", reason="not on a Friday")
        if mcp:
            api.respond(api.row("mcp__gated__echo", SLOW_START, status="pending"), "approve")
        # Not its exit, as Qwen Code sometimes hangs there.
        last = "Echo: through the gate" if mcp else "check that the bridge is running"
        until(lambda: last in model.heard[-1], "the last call's result", SLOW_START)

    assert [file.name for file in agent.workspace.glob("[!.]*")] == ["approved"]
    for why in ("not on a Friday", "the wait timed out", "check that the bridge is running"):
        assert why in model.heard[-1]


@pytest.mark.parametrize("real_agent", [QwenCode], ids=["qwen"], indirect=True)
def test_the_hook_blocks_before_qwen_code_gives_up_on_it(real_agent, model, serve, bridge, slack, launch):
    """After a minute Qwen Code runs the call, whatever its settings say."""
    agent = real_agent
    add_ask_token(bridge)
    api = serve()
    install(agent, bridge, [(bridge.admin, "9m")])
    env = environment(agent.home, **agent.plain()["env"], PATH=AGENT_PATH, TURNPIKE_TOKEN=ASK_TOKEN)
    launch(headless(agent, model.cue(agent.shell("touch ran"), "Finished."), bridge), cwd=agent.workspace, env=env)
    api.row("touch ran", SLOW_START, status="pending")
    ran = agent.workspace / "ran"
    until(lambda: ran.exists() or "the wait timed out" in model.heard[-1], "the call's end", 120)
    assert not ran.exists()
