"""Several homes that share an archive through git alone."""

import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from learnings_assets.domain.errors import LearningsError
from learnings_assets.git import git as run_git
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.doctor.examine import examine
from learnings_assets.services.patterns import resolve_pattern
from learnings_assets.services.setup import initialize
from learnings_assets.settings import save_settings
from tests.world import World, at, days_ago, git, until

BUG = {"problems": ["Uploads stall at the last part (unresolved)"]}


def machine(folder, remote, name, **chosen):
    """A home that reads only its own transcripts."""
    world = World(folder / name)
    own = {"read_agent_folders": False, "transcript_folders": [str(world.claude)]}
    save_settings(world.home_folder / "config.toml", own)
    initialize(world.home(), remote and str(remote), {"machine": name, **chosen})
    return world


@pytest.fixture
def desk(tmp_path, remote):
    return machine(tmp_path, remote, "desk")


@pytest.fixture
def laptop(tmp_path, remote, desk):
    return machine(tmp_path, remote, "laptop")


def caught_up(world, when=None, may_fail=False):
    world.now = at(when) if when else world.now
    catch_up(home := world.home())
    assert may_fail or not home.report.failures
    assert not list(world.archive.glob(".git/rebase-*"))
    return home.report


@pytest.mark.second_tier
def test_a_second_machine_captures_and_reads_and_the_host_files(tmp_path, remote):
    desk = machine(tmp_path, remote, "desk", timezone="Asia/Tokyo")
    laptop = machine(tmp_path, remote, "laptop")
    laptop.stated("s1", "03-08 20:00", **BUG)
    laptop.night()
    assert laptop.rows("from tickets") == laptop.rows("from rollups") == []

    assert desk.night().triaged == {"s1"}
    assert git(remote, "rev-parse", "main") == desk.head()
    caught_up(laptop)
    assert laptop.tables() == desk.tables()
    assert laptop.rows("select machine, day::text, state from sessions, tickets") == [
        ("laptop", "2026-03-09", "filed")
    ]


@pytest.mark.second_tier
def test_a_session_extended_while_the_host_marks_it_processed_loses_nothing(desk, laptop, remote):
    script = laptop.stated("s1", "03-10 08:00", **BUG)
    caught_up(laptop)
    desk.night()
    (file,) = desk.archive.glob("sessions/*/*")
    file.write_text(file.read_text() + "\nA remark from the desk.\n")
    desk.night()

    away = remote.rename(remote.with_name("away"))
    for subject in ("Add the retry button", "Port the index"):
        script.prompt("Go on").commit(subject).save()
        assert "push" in str(caught_up(laptop, may_fail=True).failures)
    away.rename(remote)
    caught_up(laptop)
    desk.night()
    caught_up(laptop)
    assert laptop.files("sessions/*/*") == desk.files("sessions/*/*")
    assert desk.rows("select count(*), count(verdict) from items") == [(3, 3)]
    assert desk.rows("select is_processed, prompt_count from sessions") == [(True, 3)]
    assert "A remark from the desk." in file.read_text() and len(desk.files("tickets/*/*")) == 1


@pytest.mark.second_tier
def test_the_host_loses_nothing_when_its_own_push_meets_the_extension(desk, laptop, monkeypatch):
    script = laptop.stated("s1", "03-10 08:00", **BUG)
    caught_up(laptop)

    def meanwhile(_):
        script.prompt("Go on").commit("Add the retry button").save()
        caught_up(laptop)

    with monkeypatch.context() as patch:
        patch.setattr("learnings_assets.pipeline.graph.refresh_memory", meanwhile)
        desk.night()
    desk.night()
    assert desk.rows("select count(*), count(verdict) from items") == [(2, 2)]
    assert desk.rows("from faults") == []


def test_one_session_on_two_machines_is_there_once_in_its_longer_form(desk, laptop, remote):
    desk.chat("s1", "03-09").prompt("More").reply("Yes.").save()
    laptop.chat("s1", "03-09")
    away = remote.rename(remote.with_name("away"))
    caught_up(desk, may_fail=True)
    away.rename(remote)
    for world in (laptop, desk, laptop):
        caught_up(world)
    assert (
        desk.column("select prompt_count from sessions")
        == laptop.column("select prompt_count from sessions")
        == [2]
    )


@pytest.mark.second_tier
def test_a_persons_edits_meet_the_hosts_without_a_conflict_being_left(desk, laptop):
    fact = ["The staging proxy drops idle connections"]
    for project in "ab":
        desk.stated(project, "03-08", f"/code/{project}", discoveries=fact)
    desk.night()
    caught_up(laptop)
    desk.stated("c", "03-09", "/code/c", discoveries=fact)
    (file,) = desk.archive.glob("sessions/a/*")
    file.write_text(file.read_text().replace("Worked on a.", "Worked hard."))
    desk.night()
    (broken,) = laptop.archive.glob("sessions/a/*")
    broken.write_text("Half an edit\n")  # which is withheld from commits
    resolve_pattern(laptop.home(), "ptr-001", "")
    desk.night()
    assert desk.rows("select status, session_count from patterns") == [("resolved", 3)]
    assert "<<<<" not in (text := broken.read_text()) and "Half an edit" in text
    assert git(laptop.archive, "stash", "list") == "" and "Worked hard." in file.read_text()


def stop_at_a_conflict(desk, laptop, how):
    for world, name in ((desk, "one"), (laptop, "other")):
        (world.archive / "notes.md").write_text(name)
        git(world.archive, "add", ".")
        git(world.archive, "commit", "-qm", name)
    caught_up(desk)
    with pytest.raises(subprocess.CalledProcessError):
        git(laptop.archive, "pull", how, "origin", "main")


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_persons_unfinished_pull_is_left_to_them(desk, laptop, how):
    stop_at_a_conflict(desk, laptop, "--rebase" if how == "rebase" else "--no-rebase")
    with pytest.raises(LearningsError, match="Finish or abort"):
        catch_up(laptop.home())
    assert "Finish or abort" in str(examine(laptop.home(), [], "fault"))
    git(laptop.archive, how, "--abort")
    caught_up(laptop)


@pytest.mark.parametrize("unwritten", ["index", "rebase-merge/head-name"])
def test_a_rebase_that_a_kill_left_is_undone(desk, laptop, unwritten):
    stop_at_a_conflict(desk, laptop, "--rebase")
    (laptop.archive / ".git/learnings-rebase").write_text("main")
    (laptop.archive / ".git" / unwritten).unlink()
    laptop.chat("s1", "03-09")
    caught_up(laptop)
    caught_up(desk)
    assert desk.column("select session_id from sessions") == ["s1"]


def test_settings_changed_on_two_machines_are_all_kept(desk, laptop):
    for world, name in ((desk, "a"), (laptop, "b")):
        save_settings(world.archive / "learnings.toml", {"aliases": {name: "app"}})
    initialize(desk.home(), None, {"timezone": "Asia/Tokyo"})
    initialize(laptop.home(), None, {"host": "laptop"})
    settings = laptop.home().settings
    assert (settings.timezone, settings.host, set(settings.aliases)) == ("Asia/Tokyo", "laptop", {"a", "b"})


def test_a_home_that_only_install_has_set_up_can_join(tmp_path, desk, remote):
    with (home := World(tmp_path / "new").home()).writing():
        pass
    assert initialize(home, str(remote), {"machine": "new"}).settings.host == "desk"


@pytest.mark.parametrize("has_run", [False, True])
def test_a_remote_may_start_with_a_readme_but_not_be_a_project(tmp_path, remote, has_run):
    def push(path):
        git(tmp_path, "init", "-q", "code")
        (tmp_path / "code" / path).parent.mkdir(exist_ok=True)
        (tmp_path / "code" / path).write_text("theirs\n")
        for command in (["add", "."], ["commit", "-m", path], ["push", remote, "HEAD:trunk"]):
            git(tmp_path / "code", *command)

    world = machine(tmp_path, None, "desk", timezone="Asia/Tokyo") if has_run else World(tmp_path / "desk")
    before = world.home().settings
    push("README.md")
    assert initialize(world.home(), str(remote), {}).settings == before == world.home().settings
    assert git(remote, "rev-parse", "trunk") == world.head()

    shutil.rmtree(remote / "refs/heads")
    push("src/main.py")
    with pytest.raises(LearningsError, match="other than an archive"):
        initialize(world.home(), str(remote), {})


@pytest.mark.second_tier
def test_three_homes_push_at_once_and_converge(tmp_path, remote, desk, laptop):
    worlds = [desk, laptop, travelling := machine(tmp_path, remote, "travelling")]
    git(travelling.archive, "remote", "set-url", "origin", tmp_path / "nowhere")
    for age in (4, 3, 2):
        travelling.chat(f"travelling-{age}", days_ago(age))
        travelling.now = days_ago(age - 1)
        caught_up(travelling, may_fail=True)
    git(travelling.archive, "remote", "set-url", "origin", remote)
    for world in worlds:
        world.chat(f"{world.folder.name}-1", days_ago(1))
        world.now = days_ago(0)
    runs = [
        subprocess.Popen(
            ["learnings", "catch-up"], env=os.environ | {"LEARNINGS_HOME": str(world.home_folder)}
        )
        for world in worlds
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    for world in worlds:
        caught_up(world)
    assert {world.head() for world in worlds} == {git(remote, "rev-parse", "main")}
    expected = ["desk-1", "laptop-1", *(f"travelling-{age}" for age in (1, 2, 3, 4))]
    assert [world.column("select session_id from sessions order by 1") for world in worlds] == [expected] * 3


def test_the_host_can_be_changed_from_any_machine(desk, laptop, remote):
    mistyped = initialize(laptop.home(), None, {"host": "lapotp"})
    assert "lapotp has not been heard from" in str(examine(mistyped, [], "fault"))
    initialize(laptop.home(), None, {"host": "laptop"})
    desk.stated("s1", "03-09", **BUG)
    desk.night()
    assert desk.rows("from tickets") == []
    laptop.night()
    assert laptop.column("select state from tickets") == ["filed"]


@pytest.mark.second_tier
def test_a_home_that_ran_alone_joins_with_its_sessions_and_files_no_twin(tmp_path, desk, remote, checkout):
    desk.chat("s0", "03-08")
    desk.night()
    alone = machine(tmp_path / "other", None, "desk")  # the same host name, too
    alone.stated("s1", "03-09", checkout.root, **BUG)
    alone.night()
    joined = initialize(alone.home(), str(remote), {})
    assert (joined.settings.machine, joined.settings.host) == ("desk-2", "desk")
    assert len(list(alone.home_folder.glob("archive.before-*/rollups/daily/*"))) == 1
    desk.night()
    assert desk.column("select session_id from sessions") == ["s0", "s1"]
    assert (len(checkout.texts()), desk.files("tickets/*/*"), desk.rows("from faults")) == (1, {}, [])


def test_machines_of_one_name_that_are_set_up_in_one_second_do_not_become_two_hosts(
    tmp_path, remote, monkeypatch
):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-03-01T12:00:00Z")
    machine(tmp_path, remote, "desk")
    twin = machine(tmp_path / "other", None, "desk")
    assert not initialize(twin.home(), str(remote), {}).settings.is_host


def test_taking_the_hosts_name_is_warned_of_with_a_remedy_that_works(tmp_path, remote, desk):
    def warnings(world, remote, **chosen):
        return " ".join(initialize(world.home(), remote, chosen).report.warnings)

    new = World(tmp_path / "new")
    assert "`learnings init --machine OTHER-NAME --host desk`" in warnings(new, str(remote), machine="desk")
    assert new.home().settings.is_host
    assert warnings(new, None, machine="laptop", host="desk") == ""
    assert (new.home().settings.machine, new.home().settings.host) == ("laptop", "desk")
    assert "a host too" in warnings(new, None, machine="desk")
    assert warnings(desk, str(remote), machine="desk") == ""


def test_a_remote_that_wants_a_password_is_never_waited_for(desk, user, monkeypatch):
    class Asking(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    (user / "ask").write_text(f"#!/bin/sh\ntouch {user}/asked\n")
    (user / "ask").chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(user / "ask"))
    (user / ".gitconfig").write_text(f"[core]\naskPass = {user}/ask\n")
    with HTTPServer(("127.0.0.1", 0), Asking) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        git(desk.archive, "remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/a.git")
        desk.chat("s1", "03-09")
        report = caught_up(desk, may_fail=True)
        server.shutdown()
    assert "prompts disabled" in str(report.failures) and not (user / "asked").exists()
    assert "sessions/app/" in git(desk.archive, "ls-files")


@pytest.mark.parametrize("rule", ["/work/client", "/work/*", "work/client/", "Secret-*", "~/link"])
def test_an_excluded_project_leaves_no_trace_until_its_rule_goes(world, user, monkeypatch, rule):
    folder = "/work/client/secret-app"
    if rule.startswith("~"):
        (real := world.folder / "client" / "secret-app").mkdir(parents=True)
        (user / "link").symlink_to(real.parent)
        folder = str(real)
    monkeypatch.setenv("LEARNINGS_EXCLUDE", rule)
    script = world.chat("hidden", "03-09", folder)
    script.subagent("scout").prompt("Look at the secret-app").reply("Seen.").save()
    world.chat("s1", "03-09", "/workshop/app")
    caught_up(world)
    assert world.column("select session_id from sessions") == ["s1"]
    assert not [f for f in world.home_folder.rglob("*") if f.is_file() and b"secret-app" in f.read_bytes()]
    monkeypatch.delenv("LEARNINGS_EXCLUDE")
    caught_up(world)
    assert len(world.rows("from sessions")) == 2


def test_a_rule_that_names_no_folder_stops_the_capture(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_EXCLUDE", "~work/client")
    with pytest.raises(LearningsError, match="Begin it with ~/"):
        catch_up(world.home())


def test_an_interrupt_ends_git_too(world, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess.Popen, "communicate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_git(world.folder, "-c", "alias.hang=!sleep 20", "hang")
    until(lambda: not world.processes(), "git to end", 5)
