"""`install`, `uninstall`, the timer's rounds and `doctor`. The system's timer programs are stand-ins."""

import json
import os
import plistlib
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.errors import LearningsError
from learnings_assets.hooks.main import EVENTS, FAULT
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.daily import begin_try, finish_round
from learnings_assets.services.doctor.examine import examine
from learnings_assets.services.install import plan_install, plan_uninstall, timer_job
from learnings_assets.services.setup import initialize
from learnings_assets.system.timers import all_timers
from tests.conftest import ROOT
from tests.world import at, days_ago

THEIRS = {"hooks": [{"type": "command", "command": "say learnings-hook is done"}]}


@pytest.fixture
def settings(world):
    world.claude.mkdir()
    return world.claude / "settings.json"


def install(world, timer=None):
    changes = list(plan_install(world.home(), EVENTS, all_timers().get(timer), pytest.fail))
    for change in changes:
        change.make()
    return changes


def uninstall(world):
    for change in list(plan_uninstall(world.home())):
        change.make()


def test_installing_twice_and_uninstalling_leaves_the_settings_as_they_were(world, settings):
    before = '\ufeff{\r\n\t"model": "opus", "x": [1.50, "é"],\r\n\t"hooks": {"Stop": [THEIRS]}\r\n}'
    before = before.replace("THEIRS", json.dumps(THEIRS))
    (real := world.folder / "dotfiles.json").write_bytes(before.encode())
    settings.symlink_to(real)
    assert "+ SessionEnd: /" in world.cli("install", "--dry-run").stdout
    assert real.read_bytes() == before.encode()
    assert "no launchd, systemd or cron" in world.cli("install").stderr
    assert install(world) == []

    hooks = json.loads(real.read_bytes())["hooks"]
    assert (set(hooks), hooks["Stop"][0], len(hooks["Stop"])) == (set(EVENTS), THEIRS, 2)
    command = hooks["PreCompact"][0]["hooks"][0]["command"]
    assert b"BEGIN_SESSION_SUMMARY" in subprocess.check_output(
        ["/bin/sh", "-c", command], input=b'{"hook_event_name": "PreCompact"}', env={}
    )
    assert "- Stop: /" in world.cli("uninstall").stdout
    assert (real.read_bytes(), settings.is_symlink()) == (before.encode(), True)


GROUPS = st.lists(st.just(THEIRS), max_size=2)
VALUES = st.fixed_dictionaries(
    {},
    optional={
        "env": st.just({"A": "}],"}),
        "hooks": st.dictionaries(st.sampled_from([*EVENTS, "Other"]), GROUPS),
    },
)


@given(st.none() | VALUES, st.sampled_from([None, 0, 2, "\t"]))
def test_any_settings_come_back_byte_for_byte(world, values, indent):
    file = world.claude / "settings.json"
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)
    if before := values is not None and json.dumps(values, indent=indent) + "\n":
        file.write_text(before)
    install(world)
    assert all(json.loads(file.read_text())["hooks"][event] for event in EVENTS)
    uninstall(world)
    assert (file.exists() and file.read_text()) == before


def test_uninstalling_keeps_what_was_added_since(world, settings):
    install(world)
    values = json.loads(settings.read_text()) | {"theme": "dark"}
    values["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    settings.write_text(json.dumps(values))
    uninstall(world)
    assert json.loads(settings.read_text()) == {"hooks": {"Stop": [THEIRS]}, "theme": "dark"}


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "// note\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', "\0"]
)
def test_unreadable_settings_are_refused_untouched(world, settings, system, user, text):
    settings.write_text(text)
    with pytest.raises(LearningsError, match=r"settings\.json cannot be read"):
        install(world, "cron")
    assert (settings.read_text(), (user / "crontab").exists()) == (text, False)


def test_the_plugin_has_the_same_hooks():
    assert list(json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]) == list(EVENTS)


def test_each_timer_is_installed_once_and_taken_out_again(world, system, user, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    monkeypatch.setenv("LEARNINGS_NIGHTLY_AT", "03:20")
    world.home_folder = world.folder / "it's 100% $home"
    (user / "crontab").write_text(theirs := "MAILTO=me\n\n0 1 * * * backup\n")
    written = {}
    for name, timer in all_timers().items():
        assert install(world, name) and not install(world, name)
        assert [other.name for other in all_timers().values() if other.present()] == [name]
        written[name] = "".join(timer.present().values())
    assert "made-up-key" not in str(written)
    agent = plistlib.loads(written["launchd"].encode())
    assert (agent["ProgramArguments"], agent["StartCalendarInterval"]) == (
        [shutil.which("learnings"), "daily"],
        {"Minute": 20},
    )
    assert "*:20:00\nPersistent=true" in written["systemd"] and "it's 100%% $home" in written["systemd"]
    assert "enable --now learnings.timer" in (user / "told").read_text()
    words = shlex.split(written["cron"].replace("\\%", "%"), comments=True)
    assert words[:5] == ["20", *"****"] and f"LEARNINGS_HOME={world.home_folder}" in words
    uninstall(world)
    assert (user / "crontab").read_text() == theirs


@pytest.mark.second_tier
def test_the_cron_line_runs_the_nightly_once(world, system, user):
    world.stated("s1", days_ago(1), incomplete=["Port the index"])
    world.cli("install", "--timer", "cron")
    bare = {name: os.environ[name] for name in ("HOME", "PYTHONPATH", "TEST_NOW")}
    for _ in range(2):
        subprocess.run((user / "crontab").read_text().split(" ", 5)[5], shell=True, check=True, env=bare)
    log = (world.home_folder / "daily.log").read_text()
    assert "1 ticket filed" in log and "Nothing new" not in log


def test_a_missed_round_is_made_up_and_a_failing_one_tried_three_times(world, monkeypatch):
    def begun(when):
        world.now = at(when)
        return begin_try(world.home())

    name = begun("03-09 03:00")
    (fault := world.home_folder / "worker-fault.txt").write_text("Could not push")
    finish_round(world.home(), name)
    assert not fault.exists()
    assert [begun(when) for when in ("03-09 23:00", "03-10 02:00")] == [None, None]
    assert [bool(begun(f"03-12 {hour}:00")) for hour in range(14, 19)] == [True] * 3 + [False] * 2
    monkeypatch.setenv("LEARNINGS_HOST", "desk")
    finish_round(world.home(), begun("03-12 20:00"))
    assert (begun("03-12 23:00"), bool(begun("03-13 00:20"))) == (None, True)


@pytest.mark.parametrize(
    ("setting", "value"), [("API_KEY_COMMAND", "my-tool show key | head -1"), ("CLAUDE_PROGRAM", "my-tool")]
)
def test_the_timer_finds_the_programs_that_the_settings_name(world, user, monkeypatch, setting, value):
    (user / "my-tool").touch()
    monkeypatch.setenv("PATH", f"{user}:{os.environ['PATH']}")
    assert str(user) not in timer_job(world.home().paths, world.home().settings).environment["PATH"].split(
        ":"
    )
    monkeypatch.setenv(f"LEARNINGS_{setting}", value)
    assert str(user) in timer_job(world.home().paths, world.home().settings).environment["PATH"].split(":")


def test_doctor_names_each_fault_with_its_remedy(world, settings, system, remote, monkeypatch):
    def faults():
        found = [finding for finding in examine(world.home(), EVENTS, FAULT) if finding.level != "ok"]
        return {
            f"{finding.level} {finding.check}": f"{finding.message} {finding.remedy}" for finding in found
        }

    assert (
        set(faults()) == {"warning home", "warning hooks", "warning timer"} and not world.home_folder.exists()
    )
    initialize(world.home(), str(remote), {})
    install(world, "cron")
    world.chat("s1", "03-09").record("novelty").save()
    world.put("sessions/app/2026-03-01-x1.md", "No markers")
    world.night()
    assert (
        set(faults()) == {"warning files", "warning transcripts"}
        and "novelty" in faults()["warning transcripts"]
    )

    os.utime(world.chat("old", "02-10").path, (at("02-10").timestamp(),) * 2)
    remote.rename(world.folder / "away")
    settings.write_text(settings.read_text().replace("/learnings-hook", "/gone/learnings-hook"))
    monkeypatch.setenv("LEARNINGS_ANALYST", "claude-api")
    found = faults()
    assert (
        "one is unread after 28" in found["warning transcripts"]
        and "learnings install" in found["broken hooks"]
    )
    assert "cannot be reached" in found["broken remote"] and "has no key" in found["broken analyst"]
    assert "api_key_command" in found["warning timer"]
    monkeypatch.setenv("LEARNINGS_API_KEY_COMMAND", "echo made-up")
    assert not {"broken analyst", "warning timer"} & set(faults())

    (world.home_folder / "config.toml").write_text("analist = 1")
    assert "Did you mean analyst?" in world.cli("doctor", status=1).stdout


def test_doctor_names_the_project_that_a_tracker_was_meant_for(world, monkeypatch):
    def remedies():
        return [finding.remedy for finding in examine(world.home(), [], FAULT) if finding.check == "trackers"]

    monkeypatch.setenv("LEARNINGS_TRACKERS", '{Habror = "archive", app = "archive", workflow = "archive"}')
    assert remedies() == []
    for project in ("app", "harbor"):
        world.chat(project, "03-09", f"/code/{project}")
    catch_up(world.home())
    assert remedies() == ["If you meant 'harbor', correct it in config.toml."]
    monkeypatch.setenv("LEARNINGS_ALIASES", '{app = "shop"}')
    assert remedies()[1:] == ["If you meant 'shop', correct it in config.toml."]
