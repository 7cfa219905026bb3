"""`turnpike mcp`, `turnpike hook` and `/v1/calls`."""

import json
import subprocess
import threading
from typing import Any

from harness.wait import until
from limits.rig import PATIENCE, Rig
from limits.trial import WHOLE, area, whole_if
from limits.wire import compact, filled, verdict

trial, _ = area("Gates")

WHERE = ("--channel", "chat", "--to", "lobby")
ALLOW = {"tool": "*", "then": "allow"}


class Mcp:
    """A client of `turnpike mcp`. Its server is `cat`, so what passes comes back, and it plays the server too."""

    def __init__(self, rig: Rig, *flags: str, server: tuple[str, ...] = ("cat",)) -> None:
        self._process = rig.spawn("mcp", *WHERE, *flags, "--", *server, stderr=subprocess.DEVNULL)
        self.received: list[dict] = []
        reader = threading.Thread(target=lambda: self.received.extend(map(json.loads, self._process.stdout)))
        reader.start()
        rig.callback(reader.join)
        rig.callback(self._process.terminate)

    def send(self, message: Any) -> None:
        self._process.stdin.write(compact(message) + b"\n")
        self._process.stdin.flush()

    def call(self, number: int, name: str = "tool", **params: Any) -> None:
        self.send({"id": number, "method": "tools/call", "params": {"name": name, **params}})

    def about(self, number: int) -> dict:
        """Waits for that request to come back from the server, or for its response."""
        return until(lambda: [each for each in self.received if each.get("id") == number], "a message", PATIENCE)[0]

    def fate(self, *numbers: int) -> str:
        """WHOLE if all of these requests reach the server, or else the first refusal."""
        refusals = [message for message in map(self.about, numbers) if "method" not in message]
        return whole_if(not refusals, refusals[:1])

    def answer(self, number: int, **result: Any) -> None:
        assert self.fate(number) == WHOLE
        self.send({"id": number, "result": result})
        until(lambda: {"id": number, "result": result} in self.received, "the server's response", PATIENCE)


def serve(rig: Rig, *rules: dict) -> Rig:
    rig.channel["approvals"] = {"rules": list(rules)}
    rig.chat.tell("ping", {})
    return rig


def event(rig: Rig, tool: str, arguments: dict, **more: str) -> dict:
    return {"session_id": "s", "cwd": str(rig.agent.workspace), "tool_name": tool, "tool_input": arguments, **more}


def hook(rig: Rig, given: dict, *flags: str) -> str:
    return rig.run("hook", *WHERE, *flags, "claude", typed=compact(given).decode())


def post(rig: Rig, call: dict, **fields: str) -> str:
    names = {"channel": "chat", "to": "lobby", "session": "s", "scope": "s", "agent": "a", "key": "k"}
    return verdict(rig.api.call("POST", "/calls", {**names, "call": {"tool": "t", **call}, **fields}))


def rows(rig: Rig, **query: str) -> list[dict]:
    return rig.api.all("/interactions", **query)


def approve(rig: Rig, client: Mcp, count: int) -> str:
    """Approves every card, once each of the calls has one or is refused."""
    until(lambda: len(rows(rig, status="pending")) + len(client.received) >= count, "every card", PATIENCE)
    for row in rows(rig, status="pending"):
        rig.api.respond(row, "approve")
    return client.fate(*range(count))


def edit_shown(rig: Rig, text: str, **edit: Any) -> str:
    """WHOLE if the diff of an edit to a file of that text has the file's first line too."""
    (rig.agent.workspace / "f").write_text(text)
    assert hook(serve(rig, ALLOW), event(rig, "Edit", {"file_path": "f", "old_string": "old", **edit})) == WHOLE
    diff = rows(rig)[0]["request"]["diff"]
    return whole_if("\n first\n" in diff, diff[:200])


@trial("The size of the call on one card", "256 KiB", "a card holds 256 KiB")
def card_size(rig: Rig, size: int) -> str:
    client, text = Mcp(serve(rig)), "Q" * (size - len("mcp__cat__tool") - len("text"))
    client.call(0, arguments={"text": text})
    outcome = approve(rig, client, 1)
    assert outcome != WHOLE or client.about(0)["params"]["arguments"] == {"text": text}
    return outcome


@trial("A command, even if a rule allows it", "256 KiB", "413.*over 256 KiB")
def command(rig: Rig, size: int) -> str:
    return hook(serve(rig, ALLOW), event(rig, "Bash", {"command": "echo ".ljust(size, "x")}))


@trial("Any other call that a rule allows", "1,000,000 bytes", "over 1000000 bytes", margin=600)
def call_size(rig: Rig, size: int) -> str:
    """The margin is for what the gate adds, such as the names of folders."""
    return hook(serve(rig, ALLOW), event(rig, "Write", {"file_path": "f", "content": "x" * size}))


@trial("Nesting in a call's arguments", "62 levels", "deeper than 64.*\n.*(deeper than 64|JSON)")
def depth(rig: Rig, levels: int) -> str:
    """The envelope takes two more. The card must work too, although the API shows the arguments deeper still."""
    client, arguments = Mcp(serve(rig, {"tool": "nest", "then": "allow"})), {}
    for _ in range(levels - 1):
        arguments = {"a": arguments}
    client.call(0, arguments=arguments)
    outcomes = approve(rig, client, 1), hook(rig, event(rig, "nest", arguments))
    assert rig.run("pending") == WHOLE
    return whole_if(set(outcomes) == {WHOLE}, "\n".join(outcomes))


@trial("Cards waiting in a session", "64", "64 requests are waiting already")
def cards(rig: Rig, count: int) -> str:
    client = Mcp(serve(rig))
    for number in range(count):
        client.call(number, arguments={"number": number})
    return approve(rig, client, count)


@trial("Calls of a session whose answer or outcome is still due", "128", "^unknown$")
def unfinished(rig: Rig, count: int) -> str:
    client = Mcp(serve(rig, ALLOW))
    for number in range(count):
        client.call(number, f"tool{number}.")
        assert client.fate(number) == WHOLE
    client.answer(0)
    outcome = until(lambda: {rig.api.row("tool0.")["outcome"]} - {"handed_over"}, "the outcome").pop()
    return whole_if(outcome == "ran", outcome)


@trial("A tool's name, with any `mcp__SERVER__`", "255 bytes", "at most 255 bytes")
def tool_name(rig: Rig, size: int) -> str:
    client = Mcp(serve(rig, ALLOW))
    client.call(0, "t" * (size - len("mcp__cat__")))
    return client.fate(0)


@trial("An MCP server's name", "64 bytes", "^mcp__s{64}__tool$")
def server_name(rig: Rig, size: int) -> str:
    Mcp(serve(rig, ALLOW), "--name", "s" * size).call(0)
    tool = rig.api.row("mcp__")["request"]["tool"]
    return whole_if("s" * size in tool, tool)


@trial("An agent's name", "40 bytes", "^a{40}$")
def agent_name(rig: Rig, size: int) -> str:
    assert post(serve(rig, ALLOW), {}, agent="a" * size) == WHOLE
    [session] = rig.api.all("/sessions")
    return whole_if(session["outside_agent"] == "a" * size, session["outside_agent"])


@trial("A call's `to`, `session`, `scope`, `agent`, `key` or `kind`", "255 bytes", "^400$")
def short_fields(rig: Rig, size: int) -> str:
    outcomes = [post(serve(rig, ALLOW), {"kind": "k" * size}, key="kind")]
    outcomes += [
        post(rig, {}, **{"key": name, name: "n" * size}) for name in ("to", "session", "scope", "agent", "key")
    ]
    return " or ".join({"400" if "at most 255 bytes" in each else each for each in outcomes})


@trial("A call's `cwd` or `home`", "4,096 bytes", "^400$")
def folders(rig: Rig, size: int) -> str:
    serve(rig, ALLOW)
    outcomes = [post(rig, {name: "/".ljust(size, "f")}, key=name) for name in ("cwd", "home")]
    return " or ".join({"400" if "at most 4096 bytes" in each else each for each in outcomes})


@trial("`--wait`", "24 h", "at most 24h")
def wait(rig: Rig, seconds: int) -> str:
    return hook(serve(rig, ALLOW), event(rig, "Bash", {"command": "make"}), "--wait", f"{seconds}s")


@trial("A hook's input", "16 MiB", "over 16 MiB", peak=128)
def hook_input(rig: Rig, size: int) -> str:
    return hook(serve(rig, ALLOW), filled(size, lambda pad: event(rig, "Bash", {"command": "make"}, other=pad)))


@trial("A file in which a hook shows an edit", "4 MiB", r"@@\n-old\n", margin=1)
def edited_file(rig: Rig, size: int) -> str:
    return edit_shown(rig, "first\nold\n\n\n\n".ljust(size, "x"), new_string="new")


@trial("The diff of an edit in its file", "200 KiB", r"@@\n-old\n")
def diff_in_file(rig: Rig, size: int) -> str:
    rest = "--- f\n+++ f\n@@ -1,2 +1,2 @@\n first\n-old\n+\n"
    return edit_shown(rig, "first\nold\n", new_string="x" * (size - len(rest)))


@trial("Paths that look secret, in a folder that a call searches", "8 KiB", "Nobody decided", margin=128)
def found_paths(rig: Rig, size: int) -> str:
    """Templates are found with the secret files, and do not count as such."""
    for number in range(size // 128):
        folder = rig.agent.workspace / str(number).ljust(128 - len(f"{rig.agent.workspace}//.env.example"), "f")
        folder.mkdir()
        (folder / ".env.example").touch()
    return hook(serve(rig), event(rig, "Grep", {"pattern": "x"}), "--presets", "read-only", "--wait", "1s")


@trial("A message from an MCP client", "64 MiB", "Turnpike: a line is longer than the limit", peak=800)
def client_line(rig: Rig, size: int) -> str:
    client, message = Mcp(rig), filled(size, lambda pad: {"method": "note", "params": pad})
    client.send(message)
    [received] = until(lambda: client.received, "the message or an error", PATIENCE)
    return whole_if(received == message, received.get("error"))


@trial("A message from an MCP server", "64 MiB", "server was ended, as a line is longer than the limit", peak=800)
def server_line(rig: Rig, size: int) -> str:
    response = filled(size, lambda pad: {"id": 0, "result": pad})
    (rig.folder / "response").write_bytes(compact(response) + b"\n")
    client = Mcp(rig, server=("sh", "-c", 'read -r _ && exec cat "$0" -', str(rig.folder / "response")))
    client.send({"id": 0, "method": "ping"})
    return whole_if(client.about(0) == response, client.about(0).get("error"))


@trial("Input that an MCP server has not read", "128 MiB", "not reading its input", margin=200_000, peak=400)
def unread(rig: Rig, size: int) -> str:
    """The margin is for what the pipe holds. The gate itself answers the last line, after any refusal."""
    client = Mcp(rig, server=("sleep", "60"))
    for number in range(128):
        client.send(filled(size // 128 - 1, lambda pad, number=number: {"id": number, "method": "ping", "params": pad}))
    client.send({"id": -1, "method": ""})
    client.about(-1)
    return whole_if(len(client.received) == 1, client.received[0])


@trial("Open requests to an MCP server", "1,024", "Too many requests are open")
def open_requests(rig: Rig, count: int) -> str:
    client = Mcp(rig)
    for number in range(count):
        client.send({"id": number, "method": "ping"})
    return client.fate(*range(count))


@trial("MCP calls held at once", "128", "Too many calls are waiting")
def held_calls(rig: Rig, count: int) -> str:
    """They are all held until the server says what its name is."""
    client = Mcp(serve(rig, ALLOW))
    client.send({"id": -1, "method": "initialize"})
    for number in range(count):
        client.call(number, arguments={"number": number})
    client.answer(-1, serverInfo={"name": "db"})
    return client.fate(*range(count))


@trial("MCP calls that wait for input, or run as tasks", "128", "^decided anew$")
def followed_calls(rig: Rig, count: int) -> str:
    client = Mcp(serve(rig, ALLOW))
    for number in range(count):
        client.call(number)
        client.answer(number, resultType="input_required", requestState=str(number))
    client.call(count, requestState="0")
    assert client.fate(count) == WHOLE
    return whole_if(len(rows(rig)) == count, "decided anew")


@trial("An MCP server's tools with `readOnlyHint`", "10,000", "still open")
def hints(rig: Rig, count: int) -> str:
    client = Mcp(serve(rig, {"tool": "mcp__cat__*", "read_only_hint": True, "then": "allow"}), "--wait", "1s")
    client.send({"id": 0, "method": "tools/list"})
    client.answer(0, tools=[{"name": f"t{number}", "annotations": {"readOnlyHint": True}} for number in range(count)])
    client.call(1, f"t{count - 1}")
    return client.fate(1)


@trial("Requests in a batch that each get an error", "1,000", "^1000 errors$")
def batch(rig: Rig, count: int) -> str:
    client = Mcp(rig)
    client.send([{"id": number, "method": "ping"} for number in range(count)])
    client.send({"id": -1, "method": "ping"})
    client.about(-1)
    errors = sum("error" in each for each in client.received)
    return whole_if(errors == count, f"{errors} errors")


@trial("The output that is kept of an MCP call", "8 KiB", "^last$")
def output(rig: Rig, size: int) -> str:
    client, text = Mcp(serve(rig, ALLOW)), "\nlast".rjust(size, "Q")
    client.call(0)
    client.answer(0, content=[{"type": "text", "text": text}])
    kept = rig.api.row("mcp__", outcome="ran")["result"]["output"]
    return whole_if(kept == text, kept)
