"""Does half of a long list of jobs in a forked process. Python's threads would share one core."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence

from learnings_assets.pipeline.journal import Journal

LEAST_JOBS = 32  # fewer are not worth a process


def on_two_cores(journal: Journal, task: str, jobs: Sequence[str], do: Callable[[str], None]) -> None:
    """A job may write files of its own and to the journal. It must use no database and raise nothing."""
    if len(jobs) < LEAST_JOBS or sys.platform != "linux":  # macOS's libraries do not survive a fork
        for job in journal.track(task, jobs):
            do(job)
        return
    parent, (source, sink) = os.getpid(), os.pipe()
    if not (child := os.fork()):
        try:
            os.close(source)
            vars(journal).update(vars(Journal()))
            for job in jobs[1::2]:
                if os.getppid() == parent:
                    do(job)
            with os.fdopen(sink, "wb") as pipe:
                pickle.dump((journal.tally, journal.summarized, journal.warnings, journal.failures), pipe)
        finally:
            os._exit(0)
    os.close(sink)
    try:
        with os.fdopen(source, "rb") as pipe:
            for number, job in enumerate(journal.track(task, jobs)):
                if number % 2 == 0:
                    do(job)
            tally, summarized, warnings, failures = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        journal.failures.append(f"{task}: the second process was ended. The next run takes up its work.")
        return
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    journal.tally.update(tally)
    journal.summarized |= summarized
    journal.warnings += warnings
    journal.failures += failures
