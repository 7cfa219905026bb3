"""`turnpike mcp`."""

import json
import signal
from contextlib import ExitStack, closing

import pytest

from harness.client import add_ask_token, output_of
from harness.gate import STATELESS, McpClient, thread_under
from harness.slack import BOB, CHANNEL, Thread
from harness.wait import PATIENCE, until


@pytest.fixture
def connect(slack, bridge):
    add_ask_token(bridge)
    with ExitStack() as stack:
        yield lambda *flags, **more: stack.enter_context(closing(McpClient(bridge, *flags, **more)))


@pytest.fixture
def serve_with(serve, bridge):
    def start(*rules, **approvals):
        bridge.config["channels"]["work"]["approvals"] = {"rules": list(rules), **approvals}
        return serve()

    return start


def test_calls_wait_in_one_thread_through_a_crash_and_results_become_outcomes(connect, serve, bridge, slack):
    api = serve()
    client = connect().initialize()
    users, logs = client.call("drop", table="users"), client.call("fail", {"_meta": {"progressToken": "p"}}, of="logs")
    thread = thread_under(slack, "test-client is working in")
    cards = [thread.card(api.row(about)) for about in ("users", "logs")]
    assert cards[0].says("test-client wants to use .?mcp__tables__drop.*table.*users")
    assert client.calls_seen() == []
    until(lambda: any("params" in each for each in client.received), "the gate to say that it waits")

    bridge.restart(signal.SIGKILL)
    thread.click(cards[0], "Always allow")
    thread.click(cards[1], "Approve")
    assert (client.text(users), client.text(logs, failed=True)) == ("did drop", "did fail")
    assert api.row("users", outcome="ran")["result"]["output"] == "did drop"
    api.row("logs", outcome="failed")
    progress = [each["params"]["progress"] for each in client.received if "params" in each]
    assert len(progress) >= 2
    assert progress == sorted(set(progress))

    assert client.text(client.call("drop", table="users")) == "did drop"
    [root] = Thread(slack, CHANNEL, None, BOB).posts()
    Thread(slack, CHANNEL, None, BOB).edited(root, "1 call allowed by an earlier Always allow")
    other = connect().initialize()
    denied = other.call("drop", table="users")
    api.respond(api.row("users", status="pending"), "deny", reason="not on a Friday")
    assert "not on a Friday" in other.text(denied, failed=True)
    assert "tables is starting" in client.err


def test_a_late_approval_serves_one_repeat_even_through_another_gate(connect, api):
    client = connect("--wait", "100ms").initialize()
    for _ in range(2):
        assert "still open" in client.text(client.call("drop", table="users", where="old"), failed=True)
    [row] = api.all("/interactions")
    api.respond(row, "approve")
    assert "still open" in client.text(client.call("drop", table="users", where="new"), failed=True)
    assert client.calls_seen() == []

    client = connect("--wait", "100ms").initialize()
    repeats = [client.call("drop", where="old", table="users") for _ in range(2)]
    assert sorted(client.response(each)["result"]["isError"] for each in repeats) == [False, True]
    [line] = client.calls_seen()
    assert '{"where":"old","table":"users"}' in line
    assert api.get(f"/interactions/{row['id']}")["outcome"] in ("handed_over", "ran")


def test_nothing_is_forwarded_after_a_cancel_or_the_end_of_input(connect, api):
    client = connect().initialize()
    cancelled = client.call("drop", table="users")
    client.call("drop", table="logs")
    rows = [api.row("users"), api.row("logs")]
    client.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": cancelled}})
    assert client.calls_seen() == []
    api.respond(rows[0], "approve")
    client.process.stdin.close()
    assert client.process.wait(30) == 0
    api.respond(rows[1], "approve")
    assert client.journal() == []
    assert [row["outcome"] for row in api.all("/interactions")] == [None, None]
    assert cancelled not in [each.get("id") for each in client.received]


def test_a_cancel_counts_even_in_a_batch(connect, api):
    client = connect().initialize()
    cancelled = client.call("drop", table="users")
    row = api.row("users")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": cancelled}}
    client.write(json.dumps([cancel]).encode())
    assert client.calls_seen() == []
    api.respond(row, "approve")
    client.write({"jsonrpc": "2.0", "id": cancelled, "method": "ping"})
    assert client.response(cancelled)["result"] == {}, "the call is no longer held under that id"
    assert client.journal() == []


def test_half_a_surrogate_pair_leaves_no_request_open(connect, serve_with):
    api = serve_with({"tool": "*", "then": "allow"})
    client = connect().initialize()
    assert "malformed JSON" in client.response(client.call("note", text="\ud83d"))["error"]["message"]
    assert client.text(client.call("cut")) == "\ud83d"
    api.row("mcp__tables__cut", outcome="ran")
    client.write({"jsonrpc": "2.0", "id": "sampling-1", "result": {"content": {"text": "\ud83d"}}})
    [heard] = until(lambda: [each["params"]["data"] for each in client.received if "params" in each], "the server")
    assert (heard["id"], "could not read" in heard["error"]["message"]) == ("sampling-1", True)


@pytest.mark.parametrize("leave", [lambda gate: gate.stdin.close(), lambda gate: gate.terminate()], ids=["eof", "term"])
def test_a_server_that_stays_is_asked_to_end_before_it_is_killed(connect, leave):
    script = """trap 'echo saved >"$JOURNAL"; exit' TERM; echo '{"id": 0}'; while sleep 0.1; do :; done; wait"""
    client = connect(server=["sh", "-c", script])
    client.response(0)
    leave(client.process)
    client.process.wait(PATIENCE)
    assert client.journal() == ["saved"]


def test_what_a_server_might_misread_never_reaches_it(connect, serve_with):
    api = serve_with({"tool": "mcp__tables__list", "then": "allow"}, {"tool": "*drop", "then": "deny"})
    client = connect().initialize()
    call = '"method":"tools/call","params":{"name":"drop"}'
    refused = [
        f'{{"id":90,{call}',
        f'[{{"id":91,{call}}}]',
        f"{{{call}}}",
        f'{{"id":92,"method":"ping"}}\0{{"id":93,{call}}}',
        '{"id":94,"method":"ping","Method":"tools/call","params":{"name":"drop"}}',
        '{"id":95,"method":"tools/call","params":{"name":"list","NAME":"drop"}}',
        '{"id":96,"method":["tools/call"],"params":{"name":"drop"}}',
    ]
    for line in refused:
        client.write(line.encode())
    client.write(f'{{"id":97,"method":"ping","params":\r{{"id":98,{call}}}\r}}'.encode())
    client.write(b'{"id":99,"method":"tools/call","params":{"name":"drop","name":"list"}}')
    assert client.text(99) == "did list"
    assert len([each for each in client.received if "error" in each]) == len(refused)
    assert "batch" in client.response(91)["error"]["message"]

    for size in (300_000, 2_000_000):
        assert "too long to show" in client.text(client.call("note", text="x" * size), failed=True)
    assert ["drop" in line for line in client.calls_seen()] == [False]
    assert api.all("/interactions", status="pending") == []


def test_a_read_only_hint_counts_only_where_a_rule_trusts_it(connect, serve_with, bridge):
    trusting = {"tool": "mcp__trusted__*", "read_only_hint": True, "then": "allow"}
    serve_with({"tool": "read", "then": "allow"}, trusting)
    for name, tool, runs in (("trusted", "list", True), ("trusted", "drop", False), ("other", "list", False)):
        client = connect("--name", name, "--wait", "100ms").initialize()
        client.response(client.send("tools/list"))
        assert client.response(client.call(tool))["result"]["isError"] != runs
    explain = ("explain", "--outside", "--tool", "mcp__trusted__list")
    assert "Result: ask" in output_of(bridge, *explain)
    assert "Result: allow" in output_of(bridge, *explain, "--read-only-hint")


def test_a_servers_question_and_its_task_belong_to_the_approval(connect, serve_with):
    api = serve_with({"tool": ["mcp__tables__research", "mcp__tables__env"], "then": "allow"})
    client = connect()
    assert client.text(client.call("env", {"_meta": STATELESS})) == "no token"
    first = client.call("confirm", {"_meta": STATELESS}, step="deploy")
    api.respond(api.row("deploy"), "approve")
    assert client.response(first)["result"]["resultType"] == "input_required"
    answered = {"_meta": STATELESS, "requestState": "round-1", "inputResponses": {"sure": True}}
    assert client.text(client.call("confirm", answered, step="deploy")) == "did confirm"
    api.row("deploy", outcome="ran")

    replayed = client.call("confirm", answered, step="deploy")
    api.respond(api.row("round-1", status="pending"), "deny")
    assert client.response(replayed)["result"].items() >= {"isError": True, "resultType": "complete"}.items()

    client.response(client.call("research", {"task": {}}))
    api.row("research", outcome="handed_over")
    client.response(client.send("tasks/get", taskId="task-1"))
    client.response(client.send("tasks/result", taskId="task-1"))
    assert api.row("research", outcome="failed")["result"]["output"] == "found nothing"


def test_the_model_is_told_of_a_dead_bridge_a_bad_token_and_a_dead_server(connect, serve_with):
    client = connect("--wait", "100ms").initialize()
    assert "check that the bridge is running" in client.text(client.call("drop"), failed=True)
    api = serve_with({"tool": "*die", "then": "allow"})
    client = connect(TURNPIKE_TOKEN="not-the-token").initialize()
    assert "does not know this token" in client.text(client.call("drop"), failed=True)
    assert client.calls_seen() == []

    client = connect().initialize()
    held = client.call("drop", table="users")
    api.row("users", status="pending")
    assert "unknown whether this call ran. The MCP server exited with status 3" in client.text(client.call("die"), True)
    assert "did not run this call. The MCP server exited" in client.text(held, failed=True)
    assert client.process.wait(30) == 3
    api.row("users", status="retired")
    api.row("mcp__tables__die", outcome="unknown")

    missing = connect(server=["no-such-server"])
    until(lambda: "cannot start no-such-server" in missing.err, "the cause")
    assert missing.process.wait(30) == 127
    assert [json.loads(line)["params"]["name"] for line in client.journal()] == ["die"]
