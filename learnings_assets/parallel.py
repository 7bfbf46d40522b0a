"""Shares long lists of jobs between processes, one for each core. Python's threads would share one core."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

J = TypeVar("J")
R = TypeVar("R")
# A job's cost is the bytes of digest that it reads, or as many as would take as long.
POOL_COST = 4 * 2**20  # less is done before the processes would have started
_GROUP_COST = 2**17  # cheap jobs travel together, since sending one can take longer than doing it
_GROUPS_AHEAD = 8  # for each process. Finished results wait in memory until they are taken


class ProcessPool:
    """Starts its processes at the first long list, and keeps them until it is closed."""

    def __init__(self) -> None:
        self.size = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._executor = None

    def is_worth(self, costs: Iterable[int]) -> bool:
        """Return whether jobs of these costs are done sooner in other processes."""
        return self.size > 1 and sum(costs) >= (
            min(POOL_COST, 2 * _GROUP_COST) if self._executor else POOL_COST
        )

    def map(self, work: Callable[[J], R], jobs: Iterable[J], costs: Sequence[int]) -> Iterator[Future[R]]:
        """Yield a finished future for each job, in order. A short list is worked off in this process.

        `work` and the jobs must be picklable, and must use no database: only the parent holds the lock.
        """
        if not self.is_worth(costs):
            yield from (run_now(work, job) for job in jobs)
            return
        under_way: deque[tuple[list[J], Future[list[R]]]] = deque()
        for group in _groups(jobs, costs):
            under_way.append((group, self._submit(partial(_do_all, work), group)))
            if len(under_way) > _GROUPS_AHEAD * self.size:
                yield from self._results(work, *under_way.popleft())
        while under_way:
            yield from self._results(work, *under_way.popleft())

    def _results(self, work: Callable[[J], R], group: list[J], done: Future[list[R]]) -> Iterator[Future[R]]:
        """Yield a group's results. If it has failed, each job is done again alone, to find the cause."""
        if done.exception():
            yield from (self.start(work, job)() for job in group)
        else:
            yield from (run_now(done.result().__getitem__, place) for place in range(len(group)))

    def start(self, work: Callable[[J], R], job: J) -> Callable[[], Future[R]]:
        """Start a job in another process, and return a function that waits for its future.

        A process that is killed fails every job under way. Each is tried once more, so only the cause fails.
        """
        future = self._submit(work, job)

        def wait() -> Future[R]:
            finished = self._submit(work, job) if isinstance(future.exception(), BrokenExecutor) else future
            finished.exception()
            return finished

        return wait

    def _submit(self, work: Callable[[J], R], job: J) -> Future[R]:
        if self._executor:
            with suppress(BrokenExecutor):
                return self._executor.submit(work, job)
        self.close()
        # Spawned, since neither DuckDB's threads nor macOS's libraries survive a fork.
        self._executor = ProcessPoolExecutor(self.size, multiprocessing.get_context("spawn"), _start_worker)
        return self._executor.submit(work, job)


def _groups(jobs: Iterable[J], costs: Sequence[int]) -> Iterator[list[J]]:
    group: list[J] = []
    total = 0
    for job, cost in zip(jobs, costs, strict=True):
        if group and total + cost > _GROUP_COST:
            yield group
            group, total = [], 0
        group.append(job)
        total += cost
    yield group


def _do_all(work: Callable[[J], R], group: list[J]) -> list[R]:
    return list(map(work, group))


def run_now(work: Callable[[J], R], job: J) -> Future[R]:
    """Do a job in this thread, and return its result or its error as a finished future."""
    future = Future[R]()
    try:
        future.set_result(work(job))
    except Exception as error:
        future.set_exception(error)
    return future


def _start_worker() -> None:
    """Leaves Ctrl-C to the parent, and ends this process when the parent ends, even by a kill."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
    threading.Thread(target=end_with_parent, daemon=True).start()
