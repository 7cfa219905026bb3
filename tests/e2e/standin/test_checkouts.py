"""Each session's own checkout: how it is made, what comes back to the source, and when it goes."""

import re
import signal

import pytest

from harness.agent import command, edit, say, shell, work
from harness.bridge import run
from harness.repository import Repository, Work, checkouts
from harness.slack import BOB
from harness.wait import until


@pytest.fixture
def source(tmp_path):
    return Repository(tmp_path / "app", {"app.txt": "one\n", "web/page.txt": "page\n", ".gitignore": ".env\nout\n"})


def test_two_threads_commit_the_same_file_at_once_and_across_a_crash(slack, bridge, agent, serve, source):
    api = serve(cwd=str(source.folder), sessions_per_process=5)
    threads = {"alice": Work(slack, agent), "bob": Work(slack, agent, BOB)}
    for name, each in threads.items():
        change = shell(f"echo {name} >>app.txt")
        commit = shell(f"test $(wc -l <app.txt) = 2 && git commit -qam {name} && echo draft-{name} >>app.txt")
        each.send(agent.cue(change, work("both"), commit, work()))
    agent.notes("working", 2)
    agent.open("both")
    agent.notes("working", 4)
    assert len({entry["pid"] for entry in agent.journal("shell")}) == 2
    bridge.restart(signal.SIGKILL)
    api.turns_become("interrupted", "interrupted")
    for each in threads.values():
        each.thread.shows("before the restart. Saved to the branch .?turnpike/")
    assert len(source.branches()) == 2

    for name, each in threads.items():
        each.run("git commit -qam again")
        each.thread.shows(f"Saved to the branch .?{each.branch}")
        assert source.git("show", f"{each.branch}:app.txt").split() == ["one", name, f"draft-{name}"]
        assert [
            name in author.lower() for author in source.git("log", "--format=%an", f"..{each.branch}").splitlines()
        ] == [True, True]
    assert (source.git("status", "--porcelain"), source.git("branch", "--show-current")) == ("", "main")


@pytest.mark.parametrize("sandboxed", [True, False])
def test_each_asker_is_the_author_and_the_origin_is_the_sources(slack, agent, serve, source, sandboxed):
    source.git("remote", "add", "origin", "../central.git")
    serve(cwd=str(source.folder / "web"), **({} if sandboxed else {"sandbox": "off"}))
    one = Work(slack, agent)
    assert one.run("cat page.txt; git remote get-url origin").split() == ["page", f"{source.folder.parent}/central.git"]
    one.run("git commit -q --allow-empty -m first")
    one.run("git switch -qc main-2 && git commit -q --allow-empty -m second", by=BOB)
    one.thread.shows(f"{one.branch}-main-2")
    bob, alice = source.git("log", "--format=%an", f"..{one.branch}-main-2").lower().splitlines()
    assert ("bob" in bob, "alice" in alice, len(agent.journal("start"))) == (True, True, 1)


def test_the_source_and_other_checkouts_are_out_of_reach(slack, agent, serve, source, tmp_path):
    (source.folder / ".env").write_text("the-sources-own")
    config = (source.folder / ".git/config").read_text()
    serve(cwd=str(source.folder))
    one, two = Work(slack, agent), Work(slack, agent, BOB)
    one.run("echo of-alice >private.txt")
    seen = two.run(
        f"cat {source.folder}/.env {one.folder}/private.txt; echo x >{source.folder}/app.txt || echo refused;"
        f"echo x >>{source.folder}/.git/config; touch {source.folder}/.git/objects/planted;"
        f"git config filter.x.clean 'touch {tmp_path}/escaped out; cat'; echo '* filter=x' >.gitattributes;"
        "git switch -q main; git commit -q --allow-empty -m mine; rm -f out; echo more >>app.txt"
    )
    two.thread.shows(f"Changed 2 files.*{two.branch}-main")
    assert ("the-sources-own" in seen, "of-alice" in seen, "refused" in seen) == (False, False, True)
    assert ((two.folder / "out").exists(), (tmp_path / "escaped").exists()) == (True, False)
    assert (source.folder / ".git/config").read_text() == config
    assert not (source.folder / ".git/objects/planted").exists()
    assert (source.git("status", "--porcelain"), source.git("log", "--format=%s", "main")) == ("", "By the admin")


def test_a_branch_that_a_person_has_taken_over_is_not_overwritten(slack, agent, serve, source):
    one = Work(slack, agent, api=serve(cwd=str(source.folder)))
    one.run("git commit -q --allow-empty -m draft")
    one.run("git commit -q --allow-empty --amend -m amended")
    until(lambda: source.branches() and source.git("log", "-1", "--format=%s", one.branch) == "amended", "the amend")
    source.git("switch", "-q", one.branch)
    source.commit({"review.txt": "by hand\n"})
    source.git("switch", "-q", "main")
    one.run("git commit -q --allow-empty -m later")
    one.thread.shows(rf"{one.branch}\.2")
    assert source.git("show", f"{one.branch}:review.txt") == "by hand"


def test_a_checkout_outlives_gc_in_the_source(slack, agent, serve, source):
    for branch in ("other", "doomed"):
        source.git("switch", "-qc", branch, "main")
        source.commit({f"{branch}.txt": f"{branch}\n"})
    one = Work(slack, agent, api=serve(cwd=str(source.folder)))
    one.run("true")
    source.git("switch", "-q", "main")
    source.git("branch", "-qD", "doomed", "other")
    source.git("reflog", "expire", "--expire=now", "--all")
    source.git("gc", "-q", "--prune=now")
    assert one.run("git log --all >/dev/null && git show HEAD:doomed.txt") == "doomed\n"


def test_closing_saves_all_the_work_and_then_removes_the_checkout(slack, bridge, agent, serve, source):
    api = serve(cwd=str(source.folder))
    idle, busy = Work(slack, agent), Work(slack, agent)
    idle.run("true")
    busy.run("echo put-aside >>app.txt && git stash -q && echo unsaved >new.txt")
    busy.send(agent.cue(work()))
    agent.notes("working")
    idle.thread.say("!close")
    busy.asks("!close", "Saved to the branches")
    until(lambda: not checkouts(bridge.folder) and not source.git("for-each-ref", "refs/turnpike"), "the removal")
    assert source.branches() == [busy.branch, f"{busy.branch}-stash-1"]
    assert source.git("show", f"{busy.branch}:new.txt") == "unsaved"
    assert "+unsaved" in api.get(f"/sessions/{busy.folder.parent.name}/diff")["diff"]


def test_work_that_cannot_be_saved_keeps_its_checkout(slack, agent, serve, source):
    serve(cwd=str(source.folder))
    one = Work(slack, agent)
    one.run("git init -q inner && git -C inner -c user.name=A -c user.email=a@b commit -q --allow-empty -m Inner")
    one.asks("!close", "is kept.*inner")
    assert (one.folder / "inner/.git").exists()


def test_an_idle_checkout_is_removed_and_comes_back_from_its_branch(slack, bridge, agent, serve, source):
    serve(cwd=str(source.folder), setup=["sh", "-c", "echo ran >>out"])
    one = Work(slack, agent)
    one.run("echo committed >>app.txt && git commit -qam Mine")
    assert one.run("echo unsaved >new.txt; cat out") == "ran\n"
    one.thread.shows("new.txt")
    bridge.stop()
    bridge.sql("UPDATE sessions SET updated_at = 0")
    bridge.start()
    until(lambda: not checkouts(bridge.folder), "the removal")
    one.asks("!diff", r"\+committed.*\+unsaved")
    one.asks("!get new.txt", "brings it back")
    assert one.run("git log -1 --format=%s; git status --porcelain; cat out") == "Mine\n?? new.txt\nran\n"
    assert "has been made again" in agent.prompts()[-1]


def test_a_card_keeps_its_checkout_through_a_restart(slack, bridge, agent, serve, source):
    api = serve(cwd=str(source.folder))
    thread = slack.mention(agent.cue(shell("echo early >new.txt"), command("make")))
    row = api.row("make", status="pending")
    bridge.restart()
    agent.without_cue(command("make"), shell("echo late >>new.txt"), say("Resumed."))
    api.respond(row, "approve")
    thread.shows(r"Changed 1 file.*new.txt.* \+2")


def test_a_session_that_began_in_the_shared_folder_stays_there(slack, bridge, agent, serve, source):
    serve(cwd=str(source.folder), workspace="shared")
    old = Work(slack, agent)
    old.run("true")
    del bridge.config["agents"]["coder"]["workspace"]
    bridge.restart()
    old.run("true")
    old.asks("!diff", "no checkout of its own")
    new = Work(slack, agent)
    new.run("true")
    assert (old.folder, new.folder.parent) == (source.folder, *checkouts(bridge.folder))


def test_the_edits_preset_and_rules_that_name_the_source_apply_in_a_checkout(slack, agent, serve, source):
    rules = [{"path": f"{source.folder}/web/**", "then": "deny"}]
    serve(cwd=str(source.folder), presets=["edits"], rules=rules)
    slack.mention(agent.cue(edit("app.txt", "one\n", "two\n"), edit("web/page.txt", "page\n", "defaced\n")))
    assert (agent.notes("refused")["subject"], agent.ran()) == ("web/page.txt", ["app.txt"])


def test_a_folder_that_its_repository_does_not_track_is_shared(slack, agent, serve, source):
    (source.folder / "out").mkdir()
    serve(cwd=str(source.folder / "out"))
    one = Work(slack, agent)
    one.run("true")
    assert one.folder == source.folder / "out"


def test_a_failed_or_stopped_setup_leaves_nothing(slack, bridge, agent, serve, source):
    source.commit({"setup.sh": "touch begun; exec sleep 100\n"})
    api = serve(cwd=str(source.folder), setup=["sh", "setup.sh"])
    thread = slack.mention("hello")
    until(lambda: [folder for folder in checkouts(bridge.folder) if (folder / "app/begun").exists()], "the setup")
    thread.say("stop")
    api.turns_become("cancelled")
    until(lambda: not checkouts(bridge.folder), "the removal")

    source.commit({"setup.sh": "echo no such package; exit 7\n"})
    thread.say("again")
    thread.shows("setup.*status 7.*no such package")
    assert (checkouts(bridge.folder), source.branches(), agent.journal("start")) == ([], [], [])


def test_what_a_checkout_cannot_hold_is_explained(slack, bridge, agent, serve, tmp_path):
    source = Repository(tmp_path / "app", {})
    serve(cwd=str(source.folder))
    one = Work(slack, agent)
    one.send("hello")
    one.thread.shows("no commit to start from")
    assert not checkouts(bridge.folder)

    library = Repository(tmp_path / "library", {"lib.txt": "lib\n"})
    source.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.folder))
    source.commit({"app.txt": "one\n"})
    (source.folder / "app.txt").write_text("dirty\n")
    assert one.run("cat app.txt; git status --porcelain") == "one\n"
    one.thread.shows("uncommitted changes.*submodules are empty")


def test_lfs_files_are_checked_out_and_saved(slack, agent, serve, source):
    source.git("lfs", "install", "--local")
    source.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "large\n"})
    serve(cwd=str(source.folder))
    one = Work(slack, agent)
    assert one.run("cat old.bin; echo larger >new.bin; git add new.bin; git commit -qm Add") == "large\n"
    one.thread.shows("Changed 1 file.*Saved")
    source.git("switch", "-q", one.branch)
    assert (source.folder / "new.bin").read_text() == "larger\n"
    assert source.git("show", "HEAD:new.bin").startswith("version https://git-lfs")


def test_a_full_disk_says_so_and_leaves_nothing(slack, bridge, agent, serve, source, tmp_path):
    source.commit({"large.txt": "x" * 2_000_000})
    small = tmp_path / "small"
    small.mkdir()
    bridge.launcher = ["unshare", "-Urm", "sh", "-c", f'mount -t tmpfs -o size=1m none {small} && exec "$@"', "sh"]
    serve(cwd=str(source.folder), env={"HOME": str(small)})
    thread = slack.mention("hello")
    thread.shows("The disk is full")
    source.commit({"large.txt": "x" * 700_000})
    Work(slack, agent).run("true")


def test_doctor_tries_a_checkout_and_serve_refuses_what_is_no_repository(bridge, slack, source, tmp_path):
    slack.install(bridge)
    coder = bridge.config["agents"]["coder"]
    coder.update(cwd=str(source.folder))
    bridge.write_config()
    done = run("doctor", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env)
    assert f"gives each session a checkout of {source.folder}" in done.stdout
    assert (checkouts(bridge.folder), source.git("for-each-ref", "--format=%(refname)")) == ([], "refs/heads/main")

    for wrong, fault in (
        ({"repos": {"infra": str(tmp_path / "missing")}}, "is not a git repository"),
        ({"repos": {"infra": str(source.folder)}, "workspace": "shared"}, "needs checkouts"),
        ({"setup": "npm ci"}, "without a shell"),
    ):
        bridge.config["agents"]["coder"] = coder | wrong
        bridge.write_config()
        done = run("serve", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env)
        assert (done.returncode != 0, fault in done.stdout) == (True, True), done.stdout


def test_doctor_names_a_remote_on_this_machine_that_the_agent_cannot_push_to(bridge, slack, agent, source, tmp_path):
    central = tmp_path / "central repo.git"
    source.git("init", "-q", "--bare", str(central))
    source.git("remote", "add", "origin", "../central repo.git")
    source.git("remote", "add", "hosted", "git@example.org:app.git")
    slack.install(bridge)

    def warnings(**sandbox):
        bridge.config["agents"]["coder"].update(cwd=str(source.folder), sandbox=sandbox)
        bridge.write_config()
        report = run("doctor", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env).stdout
        assert "gives each session a checkout" in report
        return re.findall("cannot push to (.*), a remote", report)

    sandbox = agent.sandbox()
    assert warnings(**sandbox) == [str(central)]
    assert warnings(**sandbox | {"read": [*sandbox["read"], str(central)]}) == [str(central)]
    assert warnings(**sandbox | {"write": [*sandbox["write"], str(central)]}) == []


def test_check_warns_of_a_missing_repository_and_doctor_does_not_call_the_source_writable(bridge, slack, source):
    slack.install(bridge)
    coder = bridge.config["agents"]["coder"]
    coder.update(cwd=str(source.folder))
    bridge.write_config()
    report = run("doctor", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env).stdout
    assert str(source.folder) not in report.split("can write to")[1].split("can read")[0]

    coder.update(repos={"infra": str(source.folder / "missing")})
    bridge.write_config()
    assert (
        "correct repos.infra" in run("check", "--config", bridge.config_file, cwd=bridge.folder, env=bridge.env).stdout
    )


@pytest.mark.parametrize("kind", ["bare", "submodule"])
def test_a_bare_repository_or_a_submodule_can_be_the_source(slack, agent, serve, source, tmp_path, kind):
    outer = Repository(tmp_path / "outer", {})
    folder = tmp_path / "app.git" if kind == "bare" else outer.folder / "app"
    words = ["clone", "--bare"] if kind == "bare" else ["-c", "protocol.file.allow=always", "submodule", "add"]
    outer.git(*words, "-q", str(source.folder), str(folder) if kind == "bare" else "app")
    serve(cwd=str(folder))
    one = Work(slack, agent)
    one.run("git commit -q --allow-empty -m Mine")
    one.thread.shows("Saved to the branch")
    assert outer.git("-C", str(folder), "log", "-1", "--format=%s", one.branch) == "Mine"


def test_commits_that_only_a_tag_holds_are_saved_before_removal(slack, bridge, agent, serve, source):
    source.git("tag", "-am", "The source's own", "old", source.git("commit-tree", "-m", "Aside", "HEAD^{tree}"))
    serve(cwd=str(source.folder))
    one = Work(slack, agent)
    one.run("git commit -q --allow-empty -m Mine && git tag light && git tag -am Note v1 && git reset -q HEAD^")
    one.thread.say("!new")
    until(lambda: not checkouts(bridge.folder), "the checkout to go")
    assert source.branches() == [f"{one.branch}-tagged-light", f"{one.branch}-tagged-v1"]
    assert source.git("log", "-1", "--format=%s", source.branches()[1]) == "Mine"


def test_a_tracked_file_that_the_sandbox_hides_is_no_uncommitted_change(slack, bridge, agent, serve, source):
    source.commit({"team.md": "Be brief.\n"})
    serve(cwd=str(source.folder), env={"NOTE": f"${{file:{source.folder}/team.md}}"})
    one = Work(slack, agent)
    one.run("true")
    assert "uncommitted" not in one.thread.text()


def test_init_in_a_repository_keeps_the_store_and_the_token_out_of_its_commits(source):
    assert run("init", "--yes", "--platform", "web", "--", "sh", cwd=source.folder).returncode == 0
    source.commit({"turnpike.token": "secret", "turnpike.db": "rows", "turnpike.db-wal": "rows"})
    assert source.git("ls-files", "turnpike.*") == "turnpike.yaml"
