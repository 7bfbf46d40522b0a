"""The shortcuts for a `catch-up` or a `run` with nothing new must never hide something that is."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from learnings_assets import idle
from learnings_assets.archive.listing import Listing
from learnings_assets.files import write_atomically
from tests.world import days_ago, git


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
