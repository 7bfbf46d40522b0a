"""Reading in a pool's processes stores what one process stores, whatever becomes of a transcript."""

import os
import signal
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

from learnings_assets import parallel
from learnings_assets.domain.errors import LearningsError
from learnings_assets.transcripts import read_ahead
from learnings_assets.transcripts.digests.store import Digests
from learnings_assets.transcripts.discovery import find_transcripts
from learnings_assets.transcripts.source import BATCH_BYTES, Batch, Transcript
from tests.transcripts.support import Machine, digest_bytes


class Failing(Transcript, frozen=True):
    """Fails in the way that its file is named, at the batch that its size gives."""

    def read(self, cursor):
        if len(cursor or b"") < self.size:
            return Batch([], (cursor or b"") + b".", is_last=False)
        if self.file == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.file == "stuck":
            return Batch([], cursor, is_last=False)
        raise ValueError(self.file)


@pytest.fixture
def transcripts(tmp_path, monkeypatch):
    """More than the pool takes at once, with a fork, a subagent and one of several batches."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(parallel, "_GROUP_COST", 4000 // 4)
    machine = Machine(tmp_path)
    long = machine.claude("long").prompt("Go")
    for number in range(5):
        long.tool("Bash", {"command": f"make {number}"}, "output\n" * (BATCH_BYTES // 16)).edit("a.py")
    original = machine.claude().prompt("A").shell("make", "no", 1).tool("Look", {}, "").title("Title")
    scripts = [long, original, original.fork("s2").prompt("B"), original.subagent("scout").prompt("C")]
    for script in [*scripts, *(machine.codex(f"t{n}").prompt("D").shell("ls") for n in range(40))]:
        script.save()
    return sorted(find_transcripts([machine.agents], pytest.fail), key=lambda t: t.seniority())


def read_all(folder, transcripts, pool_bytes):
    """Returns the digests, and each error's type by transcript."""
    errors = {}
    with pytest.MonkeyPatch.context() as patch, Digests(folder) as digests, parallel.ProcessPool() as pool:
        patch.setattr(parallel, "POOL_COST", pool_bytes)
        reading = read_ahead.read_ahead(pool, dict.fromkeys(transcripts))
        for transcript, batches in zip(transcripts, reading, strict=True):
            try:
                digests.read(transcript, batches)
            except Exception as error:
                errors[transcript.name] = type(error)
        assert {transcript.name for transcript in digests.unread(transcripts, False)} == set(errors)
    return digest_bytes(folder), errors


def test_the_digests_are_the_same_with_and_without_the_pool(tmp_path, transcripts):
    assert max(len(list(transcript.batches(None))) for transcript in transcripts) > 1
    alone, errors = read_all(tmp_path / "alone", transcripts, 2**40)
    assert len(alone) == 43 and not errors
    assert read_all(tmp_path / "pooled", transcripts, 0) == (alone, {})


@pytest.mark.parametrize("good_batches", [0, 2])
def test_a_transcript_that_fails_or_kills_its_process_does_not_disturb_the_others(
    tmp_path, transcripts, good_batches
):
    expected, _ = read_all(tmp_path / "alone", transcripts, 2**40)
    for position, name in enumerate(("raising", "killed", "stuck")):
        transcripts.insert(3 * position, Failing(name, good_batches, 0))
    errors = {"raising": ValueError, "killed": BrokenProcessPool, "stuck": LearningsError}
    assert read_all(tmp_path / "pooled", transcripts, 0) == (expected, errors)


def test_a_worker_imports_nothing_heavy():
    code = "import sys, learnings_assets.transcripts.read_ahead; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "dagster", "pandas", "anthropic", "sqlite3"} & set(imported)
