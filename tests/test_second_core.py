"""Summarizing in two processes gives what one gives."""

import os
import shutil
import signal
import sys

import pytest

from learnings_assets.pipeline import second_core
from learnings_assets.pipeline.catch_up import catch_up
from learnings_assets.pipeline.journal import Journal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is one process")
JOBS = [str(number) for number in range(second_core.LEAST_JOBS)]


def test_two_processes_write_the_same_files_as_one(world, monkeypatch):
    for name in JOBS:
        world.stated(f"s{name}", "03-02", decisions=[f"Keep {name} days of logs (human)"])
    catch_up(home := world.home())
    assert len(home.journal.summarized) == len(JOBS)
    forked = world.files("sessions/*/*.md")

    shutil.rmtree(world.home_folder)
    monkeypatch.setattr(second_core, "LEAST_JOBS", 1000)
    catch_up(world.home())
    assert len(forked) == len(JOBS) and world.files("sessions/*/*.md") == forked


def test_the_second_process_tells_its_failures_once():
    journal = Journal(failures=["earlier"])
    second_core.on_two_cores(journal, "Failing", JOBS, lambda job: journal.failures.append(job))
    assert sorted(journal.failures) == sorted(["earlier", *JOBS])


def test_its_death_is_a_failure():
    journal, parent = Journal(), os.getpid()
    second_core.on_two_cores(
        journal, "Dying", JOBS, lambda job: os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL)
    )
    assert journal.failures == ["Dying: the second process was ended. The next run takes up its work."]
