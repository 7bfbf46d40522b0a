"""Settings: where each comes from, and what a wrong one is told."""

import pytest

from learnings_assets.domain.errors import LearningsError
from learnings_assets.settings import default_home, load_settings
from learnings_assets.transcripts.discovery import transcript_folders


def write(home, name, content):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_the_defaults_need_no_file_and_follow_the_users_home(user):
    settings = load_settings(default_home())
    assert default_home().is_relative_to(user)
    assert transcript_folders(settings) == [
        user / ".local/share/opencode/opencode*.db",
        user / ".claude/projects",
        user / ".codex/sessions",
        user / ".codex/archived_sessions",
        user / ".copilot/session-state",
        user / ".gemini/tmp/*/chats",
        user / ".pi/agent/sessions",
    ]
    assert (settings.analyst, settings.is_host, settings.filing_window_days) == ("offline", True, 14)


def test_the_environment_wins_over_the_files(tmp_path):
    write(tmp_path, "config.toml", 'machine = "desk"\ntranscript_folders = ["~/old"]')
    write(tmp_path, "archive/learnings.toml", 'timezone = "Asia/Tokyo"\nhost = "desk"\nnightly_at = 04:30:00')
    environment = {
        "LEARNINGS_MACHINE": "lap",
        "LEARNINGS_PATTERN_SESSIONS": "4",
        "LEARNINGS_ALIASES": '{a = "b"}',
    }
    settings = load_settings(
        tmp_path, environment | {"LEARNINGS_TIMEZONE": "", "LEARNINGS_READ_AGENT_FOLDERS": "false"}
    )
    assert (settings.machine, settings.is_host, settings.timezone) == ("lap", False, "Asia/Tokyo")
    assert (settings.pattern_sessions, settings.aliases, settings.nightly_at) == (4, {"a": "b"}, "04:30")
    assert [folder.name for folder in transcript_folders(settings)] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    write(tmp_path, "config.toml", '# mine\r\nmachine = "büro"\r\n'.encode(encoding))
    assert load_settings(tmp_path).machine == "büro"


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("config.toml", "machine = ", "not valid TOML"),
        ("config.toml", 'machin = "a"', "Did you mean machine?"),
        ("config.toml", 'timezone = "UTC"', "belongs in archive/learnings.toml"),
        ("config.toml", 'analyst = "oracle"', "offline"),
        ("archive/learnings.toml", 'timezone = "Mars/Base"', "such as Europe/Berlin"),
        ("archive/learnings.toml", 'nightly_at = "25:00"', "write it as 03:00"),
        ("archive/learnings.toml", "pattern_sessions = 0", "pattern_sessions cannot be 0"),
        ("archive/learnings.toml", "format = 2\nnovel = 1", "Upgrade"),
        ("archive/learnings.toml", 'format = "2"', "Upgrade"),
    ],
)
def test_a_wrong_setting_names_the_file_and_the_remedy(tmp_path, name, content, told):
    write(tmp_path, name, content)
    with pytest.raises(LearningsError) as raised:
        load_settings(tmp_path)
    assert name in str(raised.value)
    assert told in str(raised.value)


def test_a_link_to_settings_that_are_gone_is_not_taken_for_no_settings(tmp_path):
    (tmp_path / "config.toml").symlink_to("dotfiles/config.toml")
    with pytest.raises(FileNotFoundError, match=r"config\.toml"):
        load_settings(tmp_path)


def test_shared_settings_that_name_no_host_or_zone_get_this_machines(world, monkeypatch):
    world.put("learnings.toml", '[aliases]\nold = "app"\n')
    monkeypatch.setenv("LEARNINGS_MACHINE", "desk")
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "Asia/Tokyo")
    world.home().set_up()
    laptop = load_settings(world.home_folder, {"LEARNINGS_MACHINE": "laptop"})
    assert (laptop.host, laptop.timezone, laptop.aliases) == ("desk", "Asia/Tokyo", {"old": "app"})
