"""The shortcuts for a `catch-up` or a `run` with nothing new must never hide something that is."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from learnings_assets import idle
from learnings_assets.archive.listing import Listing
from learnings_assets.files import write_atomically
from learnings_assets.services.quiet_run import note_recorded, run_quietly
from tests.world import at, days_ago, git


def test_an_idle_catch_up_says_the_same_and_any_change_ends_the_shortcut(world, monkeypatch):
    script = world.chat("s1", days_ago(1))
    world.cli("catch-up")
    note = world.home_folder / idle.FILE
    full = world.cli("catch-up").stdout
    quick = world.cli("catch-up", PYTHONPROFILEIMPORTTIME="1")
    assert quick.stdout == full and "duckdb" not in quick.stderr and "learnings_assets" in quick.stderr
    assert "duckdb" in world.cli("catch-up", PYTHONPROFILEIMPORTTIME="1", LEARNINGS_EXCLUDE="/x").stderr

    world.cli("catch-up")
    script.prompt("One more thing").reply("Done.").save()
    assert world.cli("catch-up").stdout.startswith("1 session summarized")

    (file,) = world.archive.glob("sessions/*/*.md")
    with file.open("a") as edited:
        edited.write("\nA remark.\n")
    world.cli("catch-up")
    assert not git(world.archive, "status", "--porcelain")

    note.write_text(json.dumps(json.loads(note.read_text()) | {"until": time.time()}))
    assert "duckdb" in world.cli("catch-up", PYTHONPROFILEIMPORTTIME="1").stderr


@pytest.mark.parametrize("content", ["", "[]", '{"since": "x"}', '{"since": 0, "until": 1e99, "folders": 3}'])
def test_a_damaged_note_is_no_shortcut(tmp_path, content):
    (tmp_path / idle.FILE).write_text(content)
    assert idle.report(str(tmp_path)) is None


def test_a_second_run_starts_no_job_until_a_tracker_has_news(world, checkout):
    def event_count():
        with closing(sqlite3.connect(world.home_folder / "dagster/history/event_log.db")) as events:
            return events.execute("SELECT count(*) FROM event_logs").fetchone()[0]

    world.stated("s1", days_ago(0), str(checkout.root), problems=["The upload hangs (unresolved)"])
    world.cli("run")
    before = event_count()
    assert world.cli("run").stdout.startswith("Nothing new.")
    assert event_count() == before

    checkout.close(*world.column("select target from tickets"), f"{days_ago(0):%Y-%m-%d %H:%M}")
    world.cli("run")
    assert event_count() > before
    assert world.column("select status from tickets") == ["closed"]

    (world.home_folder / "dagster/history/runs.db").write_text("Overwritten")
    assert not run_quietly(world.home())


def test_a_run_that_ends_after_midnight_spares_the_next_nothing(world):
    world.chat("s1", "03-09")
    world.night("03-09 23:59")
    home, began = world.home(), world.now.date()
    with home.writing():
        note_recorded(home, began)
        assert run_quietly(home)
        world.now = at("03-10 00:01")
        note_recorded(home, began)
        assert not run_quietly(home)


def test_a_link_that_leads_nowhere_hides_no_transcript(tmp_path):
    files = [tmp_path / f"{number}.jsonl" for number in range(8)]
    for file in files:
        file.touch()
        file.with_suffix(".latest").symlink_to("nowhere")
    stamps = {idle.stamp_of([str(tmp_path)])}
    for file in files:
        file.write_text("{}")
        stamps.add(idle.stamp_of([str(tmp_path)]))
    assert len(stamps) == 1 + len(files)


def test_an_upgrade_or_another_working_folder_ends_the_shortcut(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    home = str(tmp_path / "home")
    write_atomically(module := tmp_path / "package/pipeline/capture.py", "old")
    write_atomically(tmp_path / "other/chats/s1.jsonl", "{}")
    monkeypatch.setattr(idle, "__file__", str(tmp_path / "package/idle.py"))
    monkeypatch.chdir(tmp_path)
    for change in (lambda: module.write_text("newer"), lambda: monkeypatch.chdir("other")):
        note = idle.note(home, ["chats"], idle.stamp_of(["chats"]), time.time() + 600, "Idle")
        write_atomically(tmp_path / "home" / idle.FILE, note)
        assert idle.report(home) == "Idle"
        change()
        assert idle.report(home) is None


def test_a_listing_sees_our_writes_at_once_and_an_editors_when_told_to_look(tmp_path):
    session, ledger = tmp_path / "sessions/app/a.md", tmp_path / "ledger/here/2026-03.jsonl"
    for file in (session, ledger):
        write_atomically(file, "one\n")
    listing = Listing(tmp_path)

    def is_seen(change):
        time.sleep(0.06)
        before = listing.stamps("")
        change()
        return listing.stamps("") != before

    assert is_seen(lambda: write_atomically(session, "two\n"))
    assert is_seen(lambda: ledger.write_text("one\ntwo\n"))
    assert is_seen(lambda: write_atomically(tmp_path / "sessions/new/b.md", "one\n"))
    assert is_seen(lambda: (session.write_text("three\n"), listing.forget()))
    assert is_seen(session.unlink)
