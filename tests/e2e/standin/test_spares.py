"""Starts that are done ahead of their sessions, and must give each just what a cold start would."""

import os
import signal
from contextlib import closing

import pytest

from harness import processes
from harness.agent import say, work
from harness.bridge import Bridge, run
from harness.repository import Repository, Work, checkouts
from harness.slack import BOB, Slack
from harness.wait import until

SETUP = ["sh", "-c", "cat app.txt >>out"]
DESCRIBE = (
    "cat out; git rev-parse HEAD; git config --local --list | grep -v author; git tag; "
    "env | grep -v -e PWD= -e OPENCODE_SERVER_PASSWORD="
)


@pytest.fixture
def source(tmp_path):
    return Repository(tmp_path / "app", {"app.txt": "one\n", ".gitignore": "out\n"})


@pytest.fixture
def warm(slack, agent, bridge, serve, source):
    """Starts the bridge with the default for `spares`, and runs a first session, which it returns once one is ready."""

    def start(**settings):
        del bridge.config["agents"]["coder"]["spares"]
        serve(**{"cwd": str(source.folder), **settings})
        first = Work(slack, agent)
        first.run("true")
        spares_become(bridge, 1)
        return first

    return start


def spares_become(bridge, count):
    __tracebackhide__ = True
    until(lambda: bridge.api.get("/status")["agents"]["coder"]["spares"] == count, f"{count} spare(s)")


def spare_folders(bridge):
    return [folder for folder in checkouts(bridge.folder) if not (folder / "ready").exists()]


def latest_process(agent):
    return agent.journal("start")[-1]["pid"]


def ran_in(agent):
    return agent.journal("shell")[-1]["pid"]


@pytest.mark.parametrize("sandbox", [{}, {"sandbox": "off"}], ids=["sandboxed", "bare"])
def test_a_session_finds_in_a_spare_what_a_cold_start_gives(slack, agent, bridge, warm, source, sandbox):
    agent.behave(models=("small", "large"))
    first = warm(setup=SETUP, model="large", instructions="Be brief.", **sandbox)
    spare, (folder,) = latest_process(agent), spare_folders(bridge)
    assert len(agent.journal("session/new")) == 2
    assert b'turnpike_agent_spares{agent="coder"} 1' in bridge.api.fetch("GET", "/metrics").body
    cold = first.run(f"{DESCRIBE}; echo mine >private.txt; git add -A; git commit -qm first")
    first.thread.shows("Saved to the branch")
    (source.folder / "app.txt").write_text("edited\n")

    second = Work(slack, agent, BOB)
    assert second.run(f"{DESCRIBE}; test ! -e private.txt") == cold
    prompt = agent.journal("prompt")[-1]
    assert (prompt["pid"], prompt["mode"], prompt["model"]) == (spare, "default", "large")
    assert "Be brief." in prompt["text"]
    assert second.folder.parent == folder
    assert folder.name in [session["id"] for session in bridge.api.all("/sessions")]
    second.thread.shows("has uncommitted changes")
    assert second.run("git commit -q --allow-empty -m second; git branch --show-current").strip() == second.branch
    second.thread.shows(f"Saved to the branch .?{second.branch}")
    assert "bob" in source.git("log", "-1", "--format=%an", second.branch).lower()
    spares_become(bridge, 1)


def test_a_spare_of_a_repository_that_has_changed_is_not_used(slack, agent, bridge, warm, source):
    warm(setup=SETUP)
    changes = (
        (lambda: source.commit({"app.txt": "two\n"}), "cat out", "two"),
        (lambda: source.git("tag", "v2"), "git tag", "v2"),
        (lambda: source.git("remote", "add", "origin", "/srv/central.git"), "git remote", "origin"),
    )
    for change, line, output in changes:
        spare = latest_process(agent)
        change()
        assert Work(slack, agent).run(line).split() == [output]
        assert ran_in(agent) != spare
        assert not processes.is_running(spare)
        spares_become(bridge, 1)
    assert len(checkouts(bridge.folder)) == 5


def test_a_spare_whose_sandbox_shows_a_new_backup_is_not_used(slack, agent, bridge, warm, tmp_path):
    (copies := tmp_path / "copies").mkdir()
    sandbox = agent.sandbox()
    warm(setup=SETUP, sandbox=sandbox | {"read": [*sandbox["read"], str(copies)]})
    (folder,) = spare_folders(bridge)
    assert run("backup", copies / "a.db", cwd=bridge.folder, env=bridge.env).returncode == 0
    second = Work(slack, agent)
    assert second.run(f"cat out; test ! -s {copies}/a.db") == "one\n"
    assert second.folder.parent == folder


def test_in_a_shared_folder_only_the_process_is_ready_and_new_instructions_make_it_stale(
    slack, agent, bridge, warm, source
):
    warm(workspace="shared")
    spare = latest_process(agent)
    assert len(agent.journal("session/new")) == 1
    Work(slack, agent).run("true")
    assert ran_in(agent) == spare

    spares_become(bridge, 1)
    spare = latest_process(agent)
    (source.folder / "AGENTS.md").write_text("Be brief.\n")
    Work(slack, agent).run("true")
    assert ran_in(agent) != spare


def test_a_session_waits_for_a_spare_in_its_setup_and_can_be_stopped_there(
    slack, agent, bridge, serve, source, tmp_path
):
    (gate := tmp_path / "gate").mkdir()
    (gate / "open").touch()
    setup = ["sh", "-c", f"touch begun; until mv {gate}/open {gate}/used 2>/dev/null; do sleep 0.02; done"]
    api = serve(cwd=str(source.folder), spares=1, setup=setup, sandbox="off")

    def spare_in_setup():
        return until(lambda: [each for each in spare_folders(bridge) if (each / "app/begun").exists()], "a setup")[0]

    Work(slack, agent).run("true")
    folder = spare_in_setup()
    thread = slack.mention(agent.cue(say("Waited.")))
    api.turns_become("completed", "queued")
    (gate / "open").touch()
    thread.shows("Waited")
    assert agent.journal("prompt")[-1]["cwd"] == str(folder / "app")

    folder = spare_in_setup()
    thread = slack.mention(agent.cue(say("Never.")))
    api.turns_become("completed", "completed", "queued")
    thread.say("!stop")
    until(lambda: not folder.exists() and not processes.working_in(folder / "app"), "the spare to go")
    assert len(agent.prompts()) == 2


def test_a_session_does_not_wait_for_the_setup_of_a_stale_spare(slack, agent, bridge, serve, source, tmp_path):
    held = tmp_path / "held"
    setup = ["sh", "-c", f"grep -q two app.txt || mkdir {held} || {{ touch begun; sleep 600; }}"]
    serve(cwd=str(source.folder), spares=1, setup=setup, sandbox="off")
    Work(slack, agent).run("true")
    until(lambda: any((each / "app/begun").exists() for each in spare_folders(bridge)), "the spare's setup")
    source.commit({"app.txt": "two\n"})
    assert Work(slack, agent).run("cat app.txt; test ! -e begun") == "two\n"


def test_a_spare_whose_setup_copied_a_file_that_has_changed_is_not_used(slack, agent, bridge, warm, tmp_path):
    (key := tmp_path / "key").write_text("old\n")
    sandbox = agent.sandbox()
    warm(setup=["cp", str(key), "out"], sandbox=sandbox | {"read": [*sandbox["read"], str(key)]})
    spare = latest_process(agent)
    assert Work(slack, agent).run("cat out") == "old\n"
    assert ran_in(agent) == spare

    spares_become(bridge, 1)
    key.write_text("new\n")
    assert Work(slack, agent).run("cat out") == "new\n"


def test_another_repository_starts_cold_and_takes_the_spares_place(slack, agent, bridge, warm, tmp_path):
    infra = Repository(tmp_path / "infra", {"infra.txt": "infra\n"})
    warm(repos={"infra": str(infra.folder)}, max_processes=2)
    idle, spare = ran_in(agent), latest_process(agent)
    thread = slack.mention("!repo infra")
    thread.shows("Your next message starts in")
    assert Work(slack, agent, thread=thread).run("cat infra.txt") == "infra\n"
    assert (processes.is_running(idle), processes.is_running(spare)) == (True, False)
    until(lambda: not spare_folders(bridge), "the spare's checkout to go")


def test_the_session_after_new_gets_the_spare(slack, agent, bridge, warm):
    first = warm(setup=SETUP)
    spare, (folder,) = latest_process(agent), spare_folders(bridge)
    first.thread.say("!new")
    first.thread.shows("This is a new session")
    assert first.run("cat out") == "one\n"
    assert (ran_in(agent), first.folder.parent) == (spare, folder)


def test_another_repository_can_be_chosen_after_new(slack, agent, bridge, warm, tmp_path):
    infra = Repository(tmp_path / "infra", {"infra.txt": "infra\n"})
    first = warm(repos={"infra": str(infra.folder)})
    spare = latest_process(agent)
    first.thread.say("!new")
    first.thread.say("!repo infra")
    first.thread.shows("Your next message starts in")
    assert first.run("ls . ..").split() == [".:", "infra.txt", "..:", "infra"]
    until(lambda: not processes.is_running(spare), "the spare to end")
    assert first.run("cat infra.txt") == "infra\n"


def test_a_spare_that_dies_costs_only_a_cold_start(slack, agent, bridge, warm):
    warm()
    os.kill(latest_process(agent), signal.SIGKILL)
    until(lambda: not spare_folders(bridge), "the spare's checkout to go")
    assert (len(agent.journal("start")), bridge.api.get("/status")["agents"]["coder"]["state"]) == (2, "ok")
    assert Work(slack, agent).run("cat app.txt") == "one\n"
    spares_become(bridge, 1)


def test_a_reload_a_drain_and_a_stop_each_end_the_spare(slack, agent, bridge, warm):
    first = warm()
    first.send(agent.cue(work("gate")))
    agent.notes("working")
    spare = latest_process(agent)
    bridge.config["agents"]["coder"]["env"] = {"WORD": "quince"}
    bridge.reload()
    until(lambda: not processes.is_running(spare) and not spare_folders(bridge), "the old spare to go")
    assert Work(slack, agent).run("echo $WORD") == "quince\n"

    spares_become(bridge, 1)
    bridge.send(signal.SIGUSR1)
    until(lambda: not spare_folders(bridge), "the spare to go in a drain")
    agent.open("gate")
    assert bridge.exit_status() == 0

    bridge.start()
    Work(slack, agent).run("true")
    spares_become(bridge, 1)
    bridge.stop()
    assert not spare_folders(bridge)


def test_a_start_removes_the_spare_of_a_killed_bridge_but_not_of_a_running_one(
    slack, agent, bridge, warm, source, tmp_path
):
    warm(setup=["sh", "-c", "echo made >untracked.txt"])
    (kept,) = spare_folders(bridge)
    with closing(Slack()) as workspace, closing(Bridge(tmp_path / "other")) as other:
        settings = bridge.config["agents"]["coder"] | {"env": {"HOME": str(bridge.folder)}}
        other.config["agents"]["coder"] = settings
        workspace.install(other)
        other.start()
        Work(workspace, agent).run("true")
        spares_become(other, 1)
        assert len(spare_folders(bridge)) == 2
        other.restart(signal.SIGKILL)
        until(lambda: spare_folders(bridge) == [kept], "the leftover to go")
    second = Work(slack, agent)
    second.run("true")
    assert (second.folder.parent, source.branches()) == (kept, [])


def test_each_node_keeps_spares_for_its_own_sessions(slack, agent, cluster, source):
    cluster.config["agents"]["coder"] |= {"cwd": str(source.folder), "spares": 1}
    slack.install(cluster)
    one, two = cluster.start("one", "two")
    Work(slack, agent).run("true")
    spares_become(one, 1)
    (folder,) = spare_folders(one)
    assert not checkouts(two.folder)
    cluster.send_to(two)
    Work(slack, agent).run("true")
    cluster.send_to(one)
    third = Work(slack, agent)
    third.run("true")
    assert third.folder.parent == folder
