import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import unicodedata
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnings_assets.domain.text.file_names import file_name
from learnings_assets.transcripts.digests import store as digests_module
from learnings_assets.transcripts.digests.index import INDEX
from learnings_assets.transcripts.digests.store import Digests, linked_copy, read_windows
from learnings_assets.transcripts.discovery import find_transcripts
from tests.transcripts.support import Machine, lines_of, texts


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def busy(script):
    return script.prompt("Привет").shell("make", "no rule", 2).edit("Makefile").shell("make").reply("Done")


def forget_index(machine):
    for path in machine.digests.glob(f"{INDEX}*"):
        path.unlink()


@settings(max_examples=40)
@given(st.sampled_from(["claude", "codex"]), st.data())
def test_reading_in_any_increments_equals_reading_once(tmp_path, agent, data):
    machine = Machine(Path(tempfile.mkdtemp(dir=tmp_path)))
    script = busy(getattr(machine, agent)()).record("hologram").prompt("More").todos({"a": "pending"})
    ends = st.sampled_from([b"\n", b"\n", b"\n", b"\r\n", b"", b"oops\n", b'\n{"type":"us'])
    first, *rest = lines_of(script)
    pieces = [first, *(line.rstrip() + data.draw(ends) for line in rest), b"\n"]
    content = b"".join(pieces)
    record_ends = [
        at + 1 for at in range(len(content)) if content[at : at + 2] in (b"}\n", b"}\r", b"}{", b"}o")
    ]
    cuts = data.draw(st.sets(st.integers(1, len(content)) | st.sampled_from(record_ends), max_size=10))

    name = script.path.name
    for cut in [*sorted(cuts), len(content)]:
        machine.write(content[:cut], name)
        in_steps = machine.scan(), machine.faults()
    shutil.rmtree(machine.digests)
    assert in_steps == (machine.scan(), machine.faults())
    assert "Привет" in texts(in_steps[0][script.session_id], "prompt")


def test_unchanged_transcripts_are_not_read_again(machine):
    machine.scan(busy(machine.claude()))
    with Digests(machine.digests) as digests:
        assert digests.unread(list(find_transcripts([machine.agents], print))) == []


READ_UNTIL_KILLED = """
import os, sys
from pathlib import Path
from learnings_assets.transcripts.digests import store as digests, writer
from learnings_assets.transcripts import discovery, source
source.BATCH_BYTES, append, left = 600, writer.DigestWriter._append, int(sys.argv[3])
def append_and_die(*arguments):
    global left
    append(*arguments)
    if not (left := left - 1):
        os._exit(9)
writer.DigestWriter._append = append_and_die
with digests.Digests(Path(sys.argv[2])) as store:
    for transcript in discovery.find_transcripts([Path(sys.argv[1])], print):
        store.read(transcript)
"""


@pytest.mark.parametrize("appends", [1, 3])
@pytest.mark.parametrize(("torn_bytes", "is_index_lost"), [(0, False), (7, False), (1, True), (7, True)])
def test_a_kill_between_append_and_commit_loses_and_doubles_nothing(
    machine, appends, torn_bytes, is_index_lost
):
    expected = machine.scan(busy(machine.claude()))
    shutil.rmtree(machine.digests)
    command = [sys.executable, "-c", READ_UNTIL_KILLED, machine.agents, machine.digests, str(appends)]
    assert subprocess.run(command).returncode == 9
    digest = machine.digests / "s1.jsonl"
    os.truncate(digest, digest.stat().st_size - torn_bytes)
    if is_index_lost:
        forget_index(machine)
    assert machine.scan() == expected


def overwrite_pages(machine):
    index = machine.digests / INDEX
    content = index.read_bytes()
    index.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


def overwrite_what_was_seen(machine):
    index = sqlite3.connect(machine.digests / INDEX)
    (page,) = index.execute("SELECT rootpage FROM sqlite_master WHERE name = 'seen'").fetchone()
    index.close()
    with (machine.digests / INDEX).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    os.utime(next(machine.agents.rglob("*.jsonl")), (1e9, 1e9))


def lose_header_and_index(machine):
    digest = machine.digests / "s1.jsonl"
    digest.write_bytes(b"?" + digest.read_bytes()[1:])
    forget_index(machine)


@pytest.mark.parametrize(
    "harm",
    [
        forget_index,
        overwrite_pages,
        overwrite_what_was_seen,
        lose_header_and_index,
        lambda machine: (machine.digests / INDEX).write_bytes(b"not a database" * 99),
        lambda machine: os.truncate(machine.digests / INDEX, 6000),
    ],
)
def test_the_index_is_rebuilt_even_without_transcripts(machine, harm):
    purged, kept = busy(machine.claude()), busy(machine.codex())
    expected = machine.scan(purged, kept)
    purged.path.unlink()
    harm(machine)
    assert machine.scan() == expected


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 700)])
def test_what_a_digest_lost_is_read_again(machine, harm):
    expected = machine.scan(busy(machine.claude()))
    harm(machine.digests / "s1.jsonl")
    assert machine.scan() == expected


@pytest.mark.parametrize("cursor", ["x'ff'", "CAST(json_set(CAST(cursor AS TEXT), '$.reader', 1) AS BLOB)"])
def test_a_cursor_that_cannot_be_resumed_starts_over(machine, cursor):
    script = machine.claude().prompt("A")
    machine.scan(script)
    index = sqlite3.connect(machine.digests / INDEX, isolation_level=None)
    index.execute(f"UPDATE transcripts SET cursor = {cursor}")
    index.close()
    assert texts(machine.scan(script.prompt("B"))["s1"], "prompt") == ["A", "B"]


@pytest.mark.parametrize("kept", [[2], [1, 2], [2, 0, 1]], ids=["shorter", "as long", "longer"])
def test_a_rewritten_transcript_adds_only_what_is_new(machine, kept):
    lines = lines_of(machine.claude().prompt("A").prompt("B").prompt("C"))
    os.utime(machine.write(lines[0] + lines[1]), (1e9, 1e9))
    machine.scan()
    machine.write(b"".join(lines[number] for number in kept))
    assert texts(machine.scan()["s1"], "prompt") == ["A", "B", "C"]


def test_a_moved_transcript_adds_nothing(machine):
    script = busy(machine.claude())
    expected = machine.scan(script)
    script.path.rename(machine.agents / "moved.jsonl")
    assert machine.scan() == expected


def test_windows_hold_every_event_and_split_no_line(machine, monkeypatch):
    expected = machine.scan(busy(machine.claude()))["s1"]
    monkeypatch.setattr(digests_module, "WINDOW_BYTES", 300)
    with Digests(machine.digests) as digests:
        windows = list(read_windows(digests.folder, digests.all()[0]))
    assert len(windows) > 2
    assert [event for window in windows for event in window] == expected
    assert sum(len({e.line for e in window}) for window in windows) == len({e.line for e in expected})


def test_pending_days_and_the_last_scan_are_kept(machine):
    machine.scan(busy(machine.claude()))
    with Digests(machine.digests) as digests:
        assert digests.scanned_at is None
        digests.set_pending("s1", "abc", [date(2026, 3, 2)])
        digests.set_scanned_at(77)
    with Digests(machine.digests) as digests:
        (digest,) = digests.all()
        assert (digest.surveyed, digest.pending_days, digests.scanned_at) == ("abc", [date(2026, 3, 2)], 77)


def test_a_linked_copy_grows_without_changing_the_digests(machine, tmp_path, monkeypatch):
    script = machine.claude().prompt("A")
    machine.scan(script)
    real = machine.digests
    before = {path: path.read_bytes() for path in real.iterdir()}
    monkeypatch.chdir(tmp_path)
    machine.digests = tmp_path / "scratch"
    linked_copy(Path(real.name), machine.digests)
    assert texts(machine.scan(script.prompt("B"))["s1"], "prompt") == ["A", "B"]
    assert {path: path.read_bytes() for path in real.iterdir()} == before


def test_discovery_finds_each_file_once(machine):
    path = machine.claude().prompt("A").save()
    (machine.agents / "loop").symlink_to(machine.agents)
    (machine.agents / "broken.jsonl").symlink_to("nowhere")
    os.mkfifo(machine.agents / "pipe.jsonl")
    machine.write(b"", "empty.jsonl")
    machine.write(b"{}", "notes.json")
    found = find_transcripts([machine.agents, path.parent, machine.agents / "absent"], pytest.fail)
    assert [transcript.path for transcript in found] == [path]


@pytest.mark.parametrize("session_id", ["../../escape", "/etc/x", "CON", "a" * 190, "сессия 1", INDEX])
def test_any_session_id_stays_inside_the_folder(machine, tmp_path, session_id):
    machine.write(b"".join(lines_of(machine.claude(session_id).prompt("A"))))
    machine.scan()
    assert sorted(path.parent.name for path in tmp_path.rglob("*.jsonl")) == ["agents", "digests"]
    assert texts(machine.scan()[session_id], "prompt") == ["A"]


def test_two_spellings_of_an_id_are_one_session(machine):
    spellings = [machine.claude(unicodedata.normalize(form, "café")).prompt(form) for form in ("NFC", "NFD")]
    machine.write(b"".join(line for script in spellings for line in lines_of(script)))
    assert texts(machine.scan()["café"], "prompt") == ["NFC", "NFD"]


@pytest.mark.parametrize("cwd", ["C:\\Users\\Иван\\My Project", "/home/a b/проект"])
def test_odd_paths_survive_an_ascii_locale(machine, cwd):
    script = machine.claude("сессия", cwd=cwd).prompt("Привет")
    script.save()
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", READ_UNTIL_KILLED, machine.agents, machine.digests, "99"]
    subprocess.run(command, env=ascii_only, check=True)
    script.path.unlink()
    start, prompt = machine.scan()["сессия"]
    assert (start.place.folder, prompt.text, prompt.transcript) == (cwd, "Привет", str(script.path))


@given(st.text() | st.sampled_from(["", ".", "..", ".git", "nul.txt", "COM¹", "a.", "-rf", "я" * 300]))
def test_file_names_are_legal_everywhere(name):
    legal = file_name(name)
    assert 0 < len(legal.encode()) <= 100
    assert legal.isprintable() and not set(legal) & set('<>:"/\\|?* ')
    assert legal == legal.strip(".-")
    assert legal.partition(".")[0].lower() not in ("con", "nul", "com1", "com¹")


def test_file_names_keep_different_names_apart():
    names = ["项目一", "项目二", "a/b", "a:b", "a-b", "x" * 200, "x" * 201]
    assert len({file_name(name) for name in names}) == len(names)
    assert (file_name("my_repo.v2"), file_name("cafe\u0301")) == ("my_repo.v2", "caf\u00e9")
