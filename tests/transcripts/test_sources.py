"""An agent that does not keep JSONL needs a source and an entry in the registry, and nothing else."""

import json
import sqlite3
from contextlib import closing

import pytest

from learnings_assets import parallel
from learnings_assets.pipeline.transcripts import all_transcripts, read_transcripts
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.forget import reach_of
from learnings_assets.transcripts import agents
from learnings_assets.transcripts.digests.store import read_windows
from learnings_assets.transcripts.discovery import transcript_folders
from tests.transcripts.made_up_agents import DocumentSource, TableSource
from tests.transcripts.support import AT, texts

START = int(AT.timestamp())


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(agents, "SOURCES", [*agents.SOURCES, TableSource(), DocumentSource()])


def messages(said):
    """The user and the agent take turns, a minute apart."""
    return [
        {"number": number, "at": START + 60 * number, "role": "user" if number % 2 else "agent", "text": text}
        for number, text in enumerate(said, 1)
    ]


def write_rows(user, session_id, said):
    (user / ".tables").mkdir(exist_ok=True)
    with closing(sqlite3.connect(path := user / ".tables/tables.db")) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS messages"
            " (session, folder, number, at, role, text, UNIQUE (session, number))"
        )
        rows = [(session_id, "/code/app", *message.values()) for message in messages(said)]
        database.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?)", rows)
    return path


def write_document(user, session_id, said):
    (user / ".documents").mkdir(exist_ok=True)
    path = user / f".documents/{session_id}.chat.json"
    path.write_text(json.dumps({"id": session_id, "folder": "/code/app", "messages": messages(said)}))
    return path


def read(world, handed=()):
    """Returns how many transcripts were read, and all that each session has said."""
    read_transcripts(home := world.home(), handed)
    assert home.report.failures == home.report.warnings == []
    with home.digests.open() as digests:
        said = {
            d.session_id: "".join(texts(*read_windows(digests.folder, d), "prompt", "reply"))
            for d in digests.all()
        }
    return home.report.tally["transcripts read"], said


@pytest.mark.parametrize("write", [write_rows, write_document])
def test_only_sessions_that_grew_are_read_and_nothing_is_doubled(world, user, write):
    write(user, "one", "ABC")
    path = write(user, "two", "XY")
    assert read(world) == (2, {"one": "ABC", "two": "XY"})
    assert read(world)[0] == 0
    write(user, "one", "ABCDEF")
    assert read(world) == (1, {"one": "ABCDEF", "two": "XY"})
    path.unlink()
    assert read(world) == (0, {"one": "ABCDEF", "two": "XY"})


def test_a_source_gets_its_own_cursor_back(world, user):
    write_rows(user, "one", "ABC")
    read(world)
    write_rows(user, "one", "ABCD")
    home = world.home()
    (transcript,) = all_transcripts(home.paths, home.settings, home.report)
    with home.digests.open() as digests:
        assert [event.text for _, event in transcript.read(digests.cursor(transcript)).events] == ["D"]
        assert digests.unread_span(transcript) == (START + 180, START + 240)


def test_other_processes_can_read_them(world, user, monkeypatch):
    monkeypatch.setattr(parallel, "POOL_COST", 0)
    write_rows(user, "one", "ABCDE")
    write_document(user, "two", "XY")
    assert read(world) == (2, {"one": "ABCDE", "two": "XY"})


def test_they_become_sessions_that_forget_can_trace(world, user):
    database = write_rows(user, "one", ["Explain the cache", "It is simple."])
    write_rows(user, "other", ["Explain the log", "It is long."])
    document = write_document(user, "two", ["Explain the queue", "It is short."])
    catch_up(home := world.home())
    assert world.rows("select session_id, agent, project from sessions order by 1") == [
        ("one", "tables", "app"),
        ("other", "tables", "app"),
        ("two", "documents", "app"),
    ]
    assert reach_of(home, "one").transcripts == [f"{database}#one"]
    assert reach_of(home, "two").transcripts == [str(document)]
    assert transcript_folders(home.settings)[-2:] == [user / ".tables", user / ".documents"]


@pytest.mark.parametrize("write", [write_rows, write_document])
def test_a_hook_can_hand_over_a_file_from_another_folder(world, tmp_path, write):
    assert read(world, [write(tmp_path, "one", "AB")]) == (1, {"one": "AB"})


def test_a_damaged_file_is_named_and_the_others_are_read(world, user):
    write_rows(user, "one", "AB").write_bytes(b"not a database" * 99)
    write_document(user, "two", "XY").write_text("{")
    write_document(user, "three", "Z")
    home = world.home()
    assert [digest.session_id for digest in read_transcripts(home)] == ["three"]
    ((warning,), (failure,)) = home.report.warnings, home.report.failures
    assert "tables.db: file is not a database" in warning and "two.chat.json" in failure
