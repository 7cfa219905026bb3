"""One side of a trial: a bridge or a command under caps on memory and time, and the stand-ins around it."""

import json
import re
import signal
import subprocess
import threading
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from harness import processes, web, web_chat
from harness.agent import ScriptedAgent, Step
from harness.api import Api
from harness.bridge import Bridge, binary, environment
from harness.chat import Conversation
from harness.slack import Slack
from harness.telegram import Telegram
from harness.wait import until
from harness.webhook import Adapter
from limits.trial import WHOLE

T = TypeVar("T")

MEMORY_CAP_MEGABYTES = 1024
PATIENCE = 45
OPEN_FILES = 4096

_OPEN_STATES = ("queued", "running")
_starting = threading.Lock()


class Rig(ExitStack):
    """Change `config`, `coder` and the like first. The bridge starts when `api` or a platform is first used."""

    def __init__(self, folder: Path, peak: int, seconds: float) -> None:
        super().__init__()
        self.folder = folder
        self.agent = ScriptedAgent(folder / "agent")
        self.bridge = Bridge(folder / "bridge", shows_log=False)
        self.config = self.bridge.config
        self.coder = self.config["agents"]["coder"] = self.agent.settings()
        self.channel: dict[str, Any] = {}  # More settings for the channel.
        self.launcher: list[str] = []  # What a command is run through.
        self._started = False
        self._peak = peak
        self._seconds = seconds

    def own(self, resource: T) -> T:
        return self.enter_context(closing(resource))

    @property
    def api(self) -> Api:
        return self.start().api

    def start(self) -> Bridge:
        if self._started:
            return self.bridge
        self._started = True
        self.config["agents"]["spare"] = ScriptedAgent(self.folder / "spare").settings()
        self.config["channels"]["aside"] = {"type": "web", "agent": "spare", "allow": ["api:admin"]}
        self.bridge.launcher = ["prlimit", f"--data={MEMORY_CAP_MEGABYTES << 20}", f"--nofile={OPEN_FILES}"]
        with _starting:
            self.own(self.bridge).launch()
            cap = threading.Timer(self._seconds, self.bridge.send, [signal.SIGKILL])
            self.callback(cap.cancel)
            cap.start()
            until(lambda: web.answers(self.bridge.admin, "/healthz"), "the bridge to listen")
        self.bridge.wait_until_ready()
        return self.bridge

    @cached_property
    def chat(self) -> Adapter:
        return self.serve(Adapter())

    @cached_property
    def slack(self) -> Slack:
        return self.serve(Slack())

    @cached_property
    def telegram(self) -> Telegram:
        return self.serve(Telegram())

    @cached_property
    def room(self) -> web_chat.Room:
        web_chat.install(self.bridge)
        return web_chat.Room(self.api)

    def serve(self, platform: T) -> T:
        self.own(platform).install(self.bridge, **self.channel)
        self.start()
        return platform

    def begin(self, *steps: Step, **fields: Any) -> Conversation:
        """Starts a turn on the webhook channel."""
        return self.chat.mention(self.agent.cue(*steps), **fields)

    def play(self, *steps: Step, **fields: Any) -> Conversation:
        """Runs a turn until it ends or parks, and all that it had to say is posted."""
        thread = self.begin(*steps, **fields)
        self.turn()
        return thread

    def turn(self, number: int = 1, seconds: float = PATIENCE) -> dict:
        """Waits for that turn to end or park, and for all that it had to say to be posted."""

        def resting() -> list[dict]:
            return [turn for turn in self.api.turns()[number - 1 : number] if turn["state"] not in _OPEN_STATES]

        [turn] = until(resting, f"turn {number} to end or park", seconds)
        self.drain()
        return turn

    def ending(self, thread: Conversation, seconds: float = PATIENCE) -> str:
        """WHOLE if the first turn completes, or else how it ended and what the chat was told."""
        turn = self.turn(seconds=seconds)
        return WHOLE if turn["state"] == "completed" else f"{turn['state']} {turn['cause']}: {thread.text()[-600:]}"

    def drain(self) -> None:
        def is_quiet() -> bool:
            backlogs = [channel["backlog"] for channel in self.api.get("/status")["channels"].values()]
            return not any(backlog["unhandled"] or backlog["undelivered"] for backlog in backlogs)

        until(is_quiet, "every message to be handled and posted", PATIENCE)

    def catch_up(self) -> None:
        """Returns once the bridge has read all that was sent to it."""
        for _ in range(3):
            until(lambda: processes.state(self.bridge.pid) == "S", "the bridge to idle")

    def answer(self, thread: Conversation, text: str) -> str:
        """Says something, and returns what the bot posts or whispers in return."""
        seen = {post.id for post in thread.posts() + thread.whispers()}
        thread.say(text)
        self.drain()
        return "\n".join(post.text for post in thread.posts() + thread.whispers() if post.id not in seen)

    def spawn(self, *arguments: str, **more: Any) -> subprocess.Popen:
        """A command's peak cannot be read after its end, so the kernel holds it to that."""
        capped = ["timeout", "--signal=KILL", str(self._seconds), "prlimit", f"--data={self._peak << 20}"]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        env = environment(self.bridge.folder, **self.bridge.env)
        command = [*self.launcher, *capped, binary(), *arguments]
        return self.enter_context(subprocess.Popen(command, cwd=self.bridge.folder, env=env, **streams | more))

    def run(self, *arguments: str, typed: str = "") -> str:
        """WHOLE if the command succeeds, or else its complaint."""
        process = self.spawn(*arguments)
        output = process.communicate(typed.encode())[0].decode()
        assert process.returncode in (0, 1, 2), f"it ended with {process.returncode}: {output[-600:]}"
        return WHOLE if process.returncode == 0 else output[-600:]

    def check_health(self) -> float:
        """A bridge must still carry a turn, and must have kept under its peak. Returns that peak in MiB."""
        if not self._started:
            self.bridge.close()
            return 0
        assert self.api.call("POST", "/chats/aside/messages", {"text": "Still there?"}).status == 200
        until(lambda: "Noted." in json.dumps(self.api.get("/chats/aside/messages")), "a turn after the trial")
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.bridge.pid}/status").read_text())[1]) / 1024
        assert peak <= self._peak, f"the bridge's memory peaked at {peak:.0f} MiB"
        return peak
