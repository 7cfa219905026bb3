"""Turns, cards, loops and prompts."""

from harness.agent import command, say, together, work
from harness.slack import ALICE, MENTION
from harness.wait import until
from limits.rig import PATIENCE, Rig
from limits.trial import WHOLE, area, pinned, whole_if

trial, timeout = area("Sessions")

pinned("Sessions: A turn's working time", "Rules.ADeadlineCountsOnlyWorkingTime")
pinned("Sessions: That time, for the turn's end to notify its asker", "Rules.AMinuteOfWorkEndsWithANoticeForTheAsker")
pinned("Sessions: Agent events waiting for a session", "Runners.AtMost4096AgentEventsWaitForASession")
pinned(
    "Sessions: Reloads in a turn whose agent dies before taking an answer",
    "Rules.AnAgentThatDiesBeforeEachAnswerIsReloadedThreeTimes",
)
pinned("Sessions: Conversations being read at once", "Chatting.Reads256ConversationsAtOnce")
pinned("Sessions: Conversations being read before a prompt must wait", "UnderLoad.ThirtyTwoPromptsAreReadAtOnce")
pinned("Sessions: A channel's deliveries in 20 ms", "UnderLoad.From64DeliveriesAtOncePromptsGiveWay")


def prompt_after(rig: Rig, *earlier: str) -> str:
    """What the agent is told when it is first mentioned in a Slack thread of these messages."""
    thread = rig.slack.thread_of(rig.slack.write(earlier[0]))
    for text in earlier[1:]:
        thread.write(text)
    thread.say(f"{MENTION} why?", ALICE)
    return rig.agent.notes("prompt")["text"]


@trial("Open turns in a session", "not queued")
def open_turns(rig: Rig, count: int) -> str:
    thread = rig.begin(work("go"))
    for number in range(1, count):
        thread.say(f"Message {number}")
    rig.drain()
    told = [post.text for post in thread.posts() + thread.whispers()]
    rig.agent.open("go")
    rig.turn(len(rig.api.turns()))
    return whole_if(len(rig.agent.prompts()) == count, told)


@trial("Turns for a goal", "paused")
def goal_turns(rig: Rig, count: int) -> str:
    notice = rig.chat.mention("!goal count").shows("paused", PATIENCE)
    return whole_if(len(rig.agent.prompts()) == count, notice.text)


@trial("Cards waiting in a turn", "^interrupted undeliverable")
def cards(rig: Rig, count: int) -> str:
    thread = rig.begin(together(*(command(f"make {number}") for number in range(count))))

    def all_are_in() -> bool:
        return len(rig.api.all("/interactions")) >= count or rig.turn()["state"] != "parked"

    until(all_are_in, "every request")
    if rig.turn()["state"] == "parked":
        rig.answer(thread, "approve all")
        rig.agent.notes("ran", count)
    return rig.ending(thread)


@trial("What one card shows", "^interrupted undeliverable")
def card_size(rig: Rig, size: int) -> str:
    line = "§" * 1000 + "#" * (size - 2000 - len("shell") - len("Run a command"))
    thread = rig.play(command(line))
    if rig.turn()["state"] == "parked":
        assert thread.text().count("#") == line.count("#")
        rig.answer(thread, "approve")
        assert rig.agent.notes("ran")["subject"] == line
    return rig.ending(thread)


@trial("A turn's reply", "cut at the limit")
def reply(rig: Rig, size: int) -> str:
    text = rig.play(say("Q" * (size // 2), "Q" * (size - size // 2))).text()
    return whole_if(text.count("Q") == size and "limit" not in text, text[-200:])


@trial("Always allow grants in a session", "settled nothing.*!forget")
def grants(rig: Rig, count: int) -> str:
    thread = rig.begin(*(command(f"make {number}") for number in range(count)))
    for number in range(count):
        card = thread.shows(rf"make {number}\b.*Code")
        thread.click(card, "Always allow")
    rig.drain()
    return whole_if(not rig.api.all("/interactions", status="pending"), thread.whispers()[-1:] or thread.posts()[-1])


@trial("Loops in a session", "Delete one first")
def loops(rig: Rig, count: int) -> str:
    for number in range(count):
        rig.room.say(f"!loop every 1h task {number}")
    rig.drain()
    return whole_if(len(rig.api.get("/loops")["loops"]) == count, rig.room.text()[-200:])


@trial("A loop's interval", "1s or more")
def interval(rig: Rig, seconds: int) -> str:
    answer = rig.answer(rig.room, f"!loop every {max(seconds * 1000, 999)}ms tick")
    return WHOLE if rig.api.get("/loops")["loops"] and rig.agent.notes("prompt") else answer


@trial("A speaker's name", r"^n+… \(alice\) writes")
def speaker(rig: Rig, size: int) -> str:
    rig.begin(user_name="n" * size)
    prompt = rig.agent.notes("prompt")["text"]
    return whole_if("n" * size in prompt, prompt)


@trial("An earlier message of a thread", "e…")
def earlier_message(rig: Rig, size: int) -> str:
    prompt = prompt_after(rig, "e" * size)
    return whole_if("e" * size in prompt, prompt)


@trial("A thread's earlier messages", "^8 later ones", margin=400)
def earlier_messages(rig: Rig, size: int) -> str:
    prompt = prompt_after(rig, "The oldest", *["Later".ljust(size // 8, ".")] * 8)
    return whole_if("The oldest" in prompt, f"{prompt.count('Later')} later ones")


@trial("A message quoted in the notice that it was dropped", "m…")
def dropped(rig: Rig, size: int) -> str:
    thread = rig.begin(work())
    rig.agent.notes("working")
    thread.say("m" * size)
    thread.say("!stop")
    notice = thread.shows("never reached").text
    return whole_if("m" * size in notice, notice)
