"""Does a long list of jobs in two forked processes. Python's threads would share one core."""

import fcntl
import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, NoReturn, TypeVar

from learnings_assets.domain.errors import LearningsError
from learnings_assets.home.run_report import RunReport

J = TypeVar("J")
R = TypeVar("R")
# Less is not worth a process: sessions to summarize, and bytes to decode.
LEAST_JOBS, FORK_BYTES = 32, 4 * 2**20
_PIPE_BYTES = 2**20  # how far a process gets ahead


class EndedError(LearningsError):
    pass


@contextmanager
def ahead(
    make: Callable[[J], Iterable[R]], jobs: Sequence[J], is_worth_it: bool
) -> Iterator[Iterator[Iterable[R]]]:
    """As `map(make, jobs)`: each job's results, or its error, in order. `make` must use no database."""
    if not is_worth_it or sys.platform != "linux":  # macOS's libraries do not survive a fork
        yield map(make, jobs)
        return
    with ExitStack() as stack:
        pipes: list[BinaryIO] = []
        for share in (jobs[::2], jobs[1::2]):
            source, sink = os.pipe()
            pipes.append(stack.enter_context(os.fdopen(source, "rb")))
            with suppress(OSError):
                fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            if not (child := os.fork()):
                _serve(make, share, sink, pipes)
            os.close(sink)
            stack.callback(os.waitpid, child, 0)
            stack.callback(os.kill, child, signal.SIGKILL)
        yield _in_turn(pipes, len(jobs))


def _serve(
    make: Callable[[J], Iterable[R]], jobs: Sequence[J], sink: int, others: list[BinaryIO]
) -> NoReturn:
    """It shares the home's lock. If its parent is killed, it ends at its next result, which has no reader."""
    try:
        gc.freeze()  # collecting the parent's garbage here could close one of its databases
        for other in others:
            other.close()
        pipe = os.fdopen(sink, "wb")

        def send(is_end: bool, value: object) -> None:
            pipe.write(pickle.dumps((is_end, value)))
            pipe.flush()

        for job in jobs:
            try:
                for result in make(job):
                    send(False, result)
                send(True, None)
            except Exception as error:
                send(True, error)
    finally:
        os._exit(0)


def _in_turn(pipes: list[BinaryIO], job_count: int) -> Iterator[Iterable[Any]]:
    for number in range(job_count):
        yield (results := _received(pipes[number % 2]))
        with suppress(Exception):  # or what was left of them would pass for a later job's
            for _ in results:
                pass


def _received(pipe: BinaryIO) -> Iterator[Any]:
    try:
        while not (message := pickle.load(pipe))[0]:
            yield message[1]
    except Exception:  # its end, or what cannot be unpickled: where the next job's results begin is lost
        pipe.close()
        raise EndedError("the second process was ended. The next run takes up its work.") from None
    if message[1]:
        raise message[1]


def on_two_cores(journal: RunReport, task: str, jobs: Sequence[str], do: Callable[[str], None]) -> None:
    """A job may write files of its own and to the journal."""
    parent = os.getpid()

    def noted(job: str) -> Iterator[tuple[Any, ...]]:
        if is_forked := os.getpid() != parent:
            vars(journal).update(vars(RunReport()))
        do(job)
        if is_forked:
            yield journal.tally, journal.summarized, journal.warnings, journal.failures

    with ahead(noted, jobs, len(jobs) >= LEAST_JOBS) as done:
        for _, notes in zip(journal.track(task, jobs), done, strict=True):
            try:
                for tally, summarized, warnings, failures in notes:
                    journal.tally.update(tally)
                    journal.summarized |= summarized
                    journal.warnings += warnings
                    journal.failures += failures
            except EndedError as error:
                journal.failures += {f"{task}: {error}"} - {*journal.failures}
