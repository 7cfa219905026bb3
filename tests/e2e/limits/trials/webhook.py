"""The webhook channel's events, and its calls to an adapter."""

from harness.wait import until
from harness.webhook import now
from limits.platforms import SPLIT, first_call, messages, tries
from limits.rig import Rig
from limits.trial import CUT, WHOLE, area, pinned, uncut
from limits.wire import Canned, compact, late, verdict

trial, timeout = area("Webhook channel")

pinned("Webhook channel: Signs of typing at once", "AdapterTest.ThirtyTwoSignsOfTypingAreUnderWayAtOnce")


@trial("An id", "^400")
def identifier(rig: Rig, size: int) -> str:
    data = {"id": "i" * size, "user": "alice", "room": "r" * size, "mentions_bot": True, "text": "Hello"}
    outcome = verdict(rig.chat.deliver("event", compact({"type": "message", "timestamp": now(), "data": data})))
    if outcome == WHOLE:
        [reply] = until(lambda: list(rig.chat.messages.values()), "the reply")
        assert (reply["room"], reply["thread"]) == (data["room"], data["id"])
    return outcome


@trial("One message", SPLIT)
def length(rig: Rig, size: int) -> str:
    return messages(rig, rig.chat.mention, "Q" * (size - 16))


@trial("Blocks in a message", SPLIT)
def blocks(rig: Rig, count: int) -> str:
    return messages(rig, rig.chat.mention, "Q\n\n" * count)


@trial("The body of the adapter's answer", "limit")
def response(rig: Rig, size: int) -> str:
    return first_call(rig, Canned.of({}, size), "webhook")


@timeout("The adapter's answer to a ping", "no answer")
def ping(rig: Rig, seconds: float) -> str:
    return first_call(rig, Canned.of({}, delay=seconds), "webhook")


@timeout("Its answer to a post or an edit", "tried again")
def post(rig: Rig, seconds: float) -> str:
    rig.chat.faults.inject(late(seconds), "Slowly")
    return tries(rig, rig.chat.mention, lambda: len(rig.chat.faults.times("Slowly")))


@trial("The `error` in that body", CUT)
def error(rig: Rig, size: int) -> str:
    return uncut(size, first_call(rig, Canned.of({"error": "Q" * size}, status="403 Forbidden"), "webhook"))
