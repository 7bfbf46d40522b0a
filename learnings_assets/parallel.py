"""Shares long lists of jobs between processes, one for each core. Python's threads would share one core."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Self, TypeVar

J = TypeVar("J")
R = TypeVar("R")
POOL_BYTES = 16 * 2**20  # decoding less takes no longer than starting the processes
_JOBS_AHEAD = 8  # for each process. Finished results wait in memory until they are taken


class ProcessPool:
    """Starts its processes at the first long list, and keeps them until it is closed."""

    def __init__(self) -> None:
        self._size = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._executor = None

    def map(self, work: Callable[[J], R], jobs: Iterable[J], is_long: bool) -> Iterator[Future[R]]:
        """Yields a future for each job, in order. A list that is not long is worked off in this process.

        `work` and the jobs must be picklable, and must use no database: only the parent holds the lock.
        """
        if not is_long or self._size == 1:
            yield from (_done_here(work, job) for job in jobs)
            return
        # Spawned, since neither DuckDB's threads nor macOS's libraries survive a fork.
        self._executor = self._executor or ProcessPoolExecutor(
            self._size, multiprocessing.get_context("spawn"), _start_worker
        )
        under_way: deque[Future[R]] = deque()
        try:
            for job in jobs:
                under_way.append(self._executor.submit(work, job))
                if len(under_way) > _JOBS_AHEAD * self._size:
                    yield under_way.popleft()
        except BrokenExecutor:  # a process was killed. The next list gets new ones
            self.close()
            raise
        yield from under_way


def _done_here(work: Callable[[J], R], job: J) -> Future[R]:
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
    threading.Thread(target=end_with_parent, daemon=True).start()
