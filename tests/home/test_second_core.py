"""Reading, summarizing and rendering in two processes gives what one gives."""

import itertools
import os
import select
import shutil
import signal
import sys

import pytest

from learnings_assets.home import second_core
from learnings_assets.home.run_report import RunReport
from learnings_assets.services.catch_up import catch_up
from learnings_assets.transcripts import source as transcript_source

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is one process")
JOBS = [str(number) for number in range(second_core.LEAST_JOBS)]
THRESHOLDS = "second_core.LEAST_JOBS pending.FORK_BYTES load.FORK_FILES memory.FORK_ENTRIES".split()


def test_two_processes_write_the_same_files_as_one(world, monkeypatch):
    for name in JOBS:
        world.stated(f"s{name}", "03-02", decisions=[f"Keep {name} days of logs (human)"])
    with world.chat("torn", "03-02", "/code/shop").path.open("a") as file:
        file.write("{\n")
    monkeypatch.setattr(transcript_source, "BATCH_BYTES", 300)

    def written(least):
        for name in THRESHOLDS:
            monkeypatch.setattr(f"learnings_assets.pipeline.{name}", least)
        shutil.rmtree(world.home_folder, ignore_errors=True)
        catch_up(home := world.home())
        assert len(home.journal.summarized) == len(JOBS) + 1 and home.journal.tally["damaged lines"] == 1
        patterns = "archive/sessions/*/*", "digests/*.jsonl", "memory/*/**/*.*"
        files = (file for pattern in patterns for file in world.home_folder.glob(pattern))
        return (
            {file: file.read_bytes() for file in files},
            world.tables(),
            home.journal.tally,
            home.journal.warnings,
        )

    assert written(0) == written(10**9)


def test_a_job_that_fails_or_is_left_does_not_disturb_the_next():
    def make(job):
        yield job
        yield 6 // job

    with second_core.ahead(make, [1, 0, 2, 3], True) as made:
        assert next(next(made)) == 1
        with pytest.raises(ZeroDivisionError):
            list(next(made))
        assert list(map(list, made)) == [[2, 3], [3, 2]]


def test_the_processes_of_one_that_is_killed_end_and_let_go_of_its_files():
    source, sink = os.pipe()
    if not (child := os.fork()):
        with second_core.ahead(itertools.repeat, [1, 2], True):
            os.kill(os.getpid(), signal.SIGKILL)
    os.close(sink)
    os.waitpid(child, 0)
    with os.fdopen(source, "rb") as pipe:
        assert select.select([pipe], [], [], 60)[0] and not pipe.read()


def test_the_second_process_tells_its_failures_once():
    journal = RunReport(failures=["earlier"])
    second_core.on_two_cores(journal, "Failing", JOBS, lambda job: journal.failures.append(job))
    assert sorted(journal.failures) == sorted(["earlier", *JOBS])


def test_its_death_is_a_failure():
    journal, parent = RunReport(), os.getpid()
    second_core.on_two_cores(
        journal, "Dying", JOBS, lambda job: os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL)
    )
    assert journal.failures == ["Dying: the second process was ended. The next run takes up its work."]
