"""Digests that an older release wrote open whole. `old_index/make.py` says how they were made."""

import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from learnings_assets.transcripts.digests import index
from learnings_assets.transcripts.digests.store import Digests, read_windows
from learnings_assets.transcripts.discovery import find_transcripts
from learnings_assets.transcripts.source import Faults
from tests.transcripts.support import digest_bytes, texts

DIGESTS = Path("digests")


@pytest.fixture(autouse=True)
def old_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("old_index"), tmp_path / "old"))
    for path in Path("agents").iterdir():
        os.utime(path, (1_800_000_000, 1_800_000_000))


def found():
    """As handed files, which keep their relative names."""
    return list(find_transcripts([], pytest.fail, sorted(Path("agents").iterdir())))


def events_in(digests):
    return {
        d.session_id: [e for window in read_windows(digests.folder, d) for e in window] for d in digests.all()
    }


def grow():
    for path in Path("later").iterdir():
        with Path("agents", path.name).open("ab") as file:
            file.write(path.read_bytes())


def test_it_opens_whole_with_nothing_to_read():
    before = digest_bytes(DIGESTS)
    for _ in range(2):
        with Digests(DIGESTS) as digests:
            assert len(found()) == 3 and digests.unread(found()) == []
            assert {name: texts(events, "prompt") for name, events in events_in(digests).items()} == {
                "growing": ["Привет, growing"],
                "purged": ["Привет, purged"],
                "t1": ["Build it"],
            }
            assert digests.faults() == {"agents/growing.jsonl": Faults(1, 5, {"hologram": 1})}
            assert [t.short_name for t in found() if digests.cursor(t) is None] == ["forgotten"]
    assert digest_bytes(DIGESTS) == before


def test_a_grown_transcript_goes_on_from_its_old_cursor():
    grow()
    with Digests(DIGESTS) as digests:
        unread = digests.unread(found())
        assert len(unread) == 2
        for transcript in unread:
            batch = transcript.read(digests.cursor(transcript))
            assert texts([event for _, event in batch.events], "prompt") == ["Once more"]
            assert digests.read(transcript)[1] == 0
        continued = events_in(digests)
    with Digests(Path("fresh")) as digests:
        for transcript in unread:
            digests.read(transcript)
        fresh = events_in(digests)
    assert continued == fresh | {"purged": continued["purged"]}
    assert texts(continued["growing"], "result") == ["built"]


def test_a_transcript_that_was_read_in_part_stays_unread():
    old = sqlite3.connect(DIGESTS / index.INDEX, isolation_level=None)
    old.execute("UPDATE cursors SET size = -1 WHERE transcript LIKE '%t1%'")
    old.close()
    with Digests(DIGESTS) as digests:
        assert [transcript.short_name for transcript in digests.unread(found())] == ["rollout-t1"]


def test_two_processes_may_convert_it_at_once(monkeypatch):
    def let_another_go_first(*_):
        monkeypatch.setattr(index, "check", lambda *_: None)
        with Digests(DIGESTS):
            pass

    monkeypatch.setattr(index, "check", let_another_go_first)
    with Digests(DIGESTS) as digests:
        assert digests.unread(found()) == []
