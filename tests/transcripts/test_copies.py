"""Copies of a transcript count once, and each config folder that was installed into is read."""

import json
import re

import pytest

from learnings_assets.demo.script import ClaudeScript
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Watermark
from learnings_assets.home.receipt import RECEIPT
from learnings_assets.pipeline.sessions.unread import all_transcripts
from learnings_assets.services.doctor.copy_checks import check_copies
from learnings_assets.transcripts.discovery import find_transcripts, with_copies_marked
from tests.transcripts.support import AT, Machine, texts

ID = "11111111-2222-3333-4444-555555555555"


@pytest.mark.parametrize("name", [f"{ID}.jsonl", f"{ID}.jsonl.zst", f"{ID} (conflicted copy).jsonl"])
def test_a_watermark_covers_what_any_copy_has_given(name):
    mark = Watermark(0, 9, {f"/desk/{ID}.jsonl": 4, f"/laptop/{name}": 8})
    covered = [mark.covers(Event("prompt", "p", 5, f"/desk/{ID}.jsonl", line)) for line in (8, 9)]
    assert covered == [True, False]
    assert not mark.covers(Event("prompt", "p", 5, "/desk/agent-1.jsonl", 1))


def test_an_apps_log_adds_nothing_even_when_it_is_read_first(tmp_path):
    machine = Machine(tmp_path)
    script = machine.claude().prompt("Go").reply("Done")
    logged = [{**record, "sessionId": None, "session_id": "local_1"} for record in script.records]
    machine.write("\n".join(map(json.dumps, logged)).encode(), "audit.jsonl")
    assert machine.scan() == {}
    assert texts(machine.scan(script)["s1"], "prompt", "reply") == ["Go", "Done"]


def test_an_original_is_read_before_its_older_backup(tmp_path):
    folders = [tmp_path / "live", tmp_path / "backup"]
    original, backup = (ClaudeScript(folder, ID, "/code/app", AT).prompt("Go") for folder in folders)
    original.reply("Done").save()
    backup.save()
    found = with_copies_marked(list(find_transcripts(folders, pytest.fail)), folders)
    assert min(found, key=lambda transcript: transcript.seniority()).path == original.path


def test_each_config_folder_that_was_installed_into_is_read(world, tmp_path):
    ClaudeScript(tmp_path / "work", "s1", "/code/app", AT).prompt("Go").save()
    home = world.home()
    home.paths.folder.mkdir(parents=True, exist_ok=True)
    (home.paths.folder / RECEIPT).write_text(json.dumps({str(tmp_path / "work/settings.json"): []}))
    assert [t.short_name for t in all_transcripts(home.paths, home.settings, home.report)] == ["s1"]


@pytest.mark.second_tier
def test_doctor_names_doubled_counts_and_its_command_mends_them(world):
    script = world.chat(ID, "2026-03-09 09:00")
    world.night()
    ((path, content),) = world.files("sessions/**/*.md").items()
    copy = f"transcripts:\n- {{path: /laptop/{ID}.jsonl, last_line: {len(script.records)}}}\n"
    doubled = content.decode().replace("message_count: 2", "message_count: 4")
    world.put(path, doubled.replace("transcripts:\n", copy))
    world.night()
    home = world.home()
    ((level, found, remedy),) = check_copies(home.paths, home.digests)
    assert level == "warning" and "twice" in found
    world.cli(*re.findall("`learnings (.+)`", remedy)[0].split())
    assert world.column("select message_count from sessions") == [2]
    assert [level for level, _, _ in check_copies(home.paths, home.digests)] == ["ok"]
