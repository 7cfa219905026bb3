"""An AG-UI agent that streams too much, or too late."""

import base64
import json
import time

from harness import web
from limits.rig import PATIENCE, Rig
from limits.trial import area, pinned, whole_if
from limits.wire import compact, filled

trial, timeout = area("AG-UI agents")

FINISHED = {"type": "RUN_FINISHED"}

pinned("AG-UI agents: Connecting, for a message", "AguiLimits.ConnectingForAMessage")
pinned("AG-UI agents: Connecting, for a resume", "Resuming.WaitsForARestartButNeverRepeatsWhatMayHaveArrived")
pinned("AG-UI agents: Silence in a stream; a comment breaks it", "AguiLimits.SilenceInAStream")
pinned("AG-UI agents: Waiting for one of `max_runs`", "AguiLimits.WaitingForAPlace")
pinned("AG-UI agents: Cancelling open interrupts after a stop", "AguiLimits.CancellingAfterAStop")
pinned("AG-UI agents: Cancelling them before a message", "AguiLimits.CancellingBeforeAMessage")


def remote(rig: Rig, *first_run: dict, delay: float = 0) -> list[dict]:
    """Serves these events, and then empty runs. Returns the list that each run's input is added to."""
    inputs = []

    def respond(request: web.Request) -> web.Response:
        inputs.append(json.loads(request.body))
        time.sleep(delay)
        events = first_run if len(inputs) == 1 else [FINISHED]
        stream = b"".join(b"data: %s\n\n" % compact(event) for event in events)
        return web.Response(200, stream, {"Content-Type": "text/event-stream"})

    rig.config["agents"]["coder"] = {"type": "ag-ui", "url": rig.own(web.Server(respond)).url}
    return inputs


@timeout("Waiting for the response's headers", "^interrupted", margin=2)
def headers(rig: Rig, seconds: float) -> str:
    remote(rig, FINISHED, delay=seconds)
    return rig.ending(rig.begin(), PATIENCE + seconds)


@trial("One event", "^failed.*limit", peak=256)
def event(rig: Rig, size: int) -> str:
    remote(rig, filled(size - len("data: "), lambda pad: {"type": "CUSTOM", "name": "big", "value": pad}), FINISHED)
    return rig.ending(rig.begin())


@trial("A thread's messages and state", "^failed.*!new", margin=1000, peak=200)
def thread_size(rig: Rig, size: int) -> str:
    inputs = remote(rig, {"type": "STATE_SNAPSHOT", "snapshot": {"big": "x" * size}}, FINISHED)
    thread = rig.begin()
    ending = rig.ending(thread)
    thread.say("Again")
    assert rig.turn(2)["state"] == "completed"
    return whole_if(inputs[1]["state"] == {"big": "x" * size}, ending)


@trial("A file's part that the thread keeps", "too large to keep", margin=200)
def kept_part(rig: Rig, size: int) -> str:
    inputs = remote(rig, FINISHED)
    content = base64.b64encode(b"\xff" * (size // 4 * 3)).decode()
    rig.play(files=[{"name": "a.png", "type": "image/png", "content": content}]).say("Again")
    rig.turn(2)
    first, second = map(json.dumps, inputs)
    assert content in first
    return whole_if(content in second, second)


@trial("Interrupts in one run", "^failed.*limit of 100")
def interrupts(rig: Rig, count: int) -> str:
    """A rule allows them, since fewer cards than that can wait."""
    names = [f"call{number}" for number in range(count)]
    calls = [{"type": "TOOL_CALL_CHUNK", "toolCallId": name, "toolCallName": "read", "delta": "{}"} for name in names]
    asked = [{"id": name, "reason": "tool_call", "toolCallId": name} for name in names]
    inputs = remote(rig, *calls, {**FINISHED, "outcome": {"type": "interrupt", "interrupts": asked}})
    rig.channel["approvals"] = {"rules": [{"tool": "read", "then": "allow"}]}
    ending = rig.ending(rig.begin())
    return whole_if(len(inputs[-1].get("resume", [])) == count, ending)
