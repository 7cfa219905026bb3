"""What the trials of the chat platforms, and of the HTTP client beneath them, have in common."""

import select
import socket
import time
from collections.abc import Callable

from harness.agent import say, say_slowly
from harness.chat import Conversation
from harness.wait import until
from harness.webhook import SECRET
from limits.rig import PATIENCE, Rig
from limits.trial import whole_if
from limits.wire import Canned

SPLIT = "^2 messages$"
SLACK_BOT = {"ok": True, "user_id": "U0BOT", "bot_id": "B0BOT", "team_id": "T0TEAM"}


def messages(rig: Rig, begin: Callable[[str], Conversation], reply: str) -> str:
    """WHOLE if the reply comes as one message. However it comes, none of its Qs may be lost."""
    thread = begin(rig.agent.cue(say(reply)))
    rig.turn()
    assert thread.text().count("Q") == reply.count("Q")
    return whole_if(len(thread.posts()) == 1, f"{len(thread.posts())} messages")


def nested_list(depth: int) -> str:
    return "".join(f"{'  ' * level}- item\n" for level in range(depth + 1))


def drafts(rig: Rig, begin: Callable[[str], Conversation], pause: float) -> str:
    """WHOLE if a reply that grows after each `pause` shows at every one of its lengths."""
    pieces, seen = 6, set()
    thread = begin(rig.agent.cue(say_slowly(*["Q "] * pieces, pause=pause)))
    deadline = time.monotonic() + PATIENCE
    while pieces not in seen:
        assert time.monotonic() < deadline, f"the reply showed only at the lengths {seen}"
        seen.add(thread.text().count("Q"))
        time.sleep(pause / 10)
    return whole_if(seen >= set(range(1, pieces)), f"merged, into the lengths {sorted(seen)}")


def first_call(rig: Rig, peer: Canned, kind: str) -> str:
    """Gives a channel this peer. WHOLE if its first call there succeeds, or else the problem that it reports."""
    url = rig.own(peer).url
    rig.config["channels"]["far"] = {"type": kind, "agent": "coder", "allow": ["*"]} | {
        "webhook": {"url": url, "secret": SECRET},
        "slack": {"api_url": url, "bot_token": "xoxb-for-tests", "signing_secret": "signing-for-tests"},
        "telegram": {"api_url": url, "bot_token": "1:for-tests"},
    }[kind]
    until(lambda: rig.api.get("/status")["channels"]["far"]["state"] != "connecting", "the first call")
    channel = rig.api.get("/status")["channels"]["far"]
    return whole_if(channel["state"] != "broken", channel["problem"])


def tries(rig: Rig, begin: Callable[[str], Conversation], count: Callable[[], int]) -> str:
    """WHOLE if a reply is delivered with no call besides the first."""
    begin(rig.agent.cue(say("Slowly")))
    rig.turn()
    return whole_if(count() == 1, "tried again")


def hung_up(connection: socket.socket) -> bool:
    """Whether the bridge has closed a connection, all of whose input is read."""
    try:
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1, socket.MSG_PEEK)
    except ConnectionError:
        return True
