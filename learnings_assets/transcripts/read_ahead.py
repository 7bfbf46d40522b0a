"""Reads transcripts in a pool's processes while the caller stores the batches that are ready.

A job is one batch, so memory does not grow with a transcript's size. Batches are handed out in the order
in which one process would read them, so the digests are the same with and without the pool.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress

from learnings_assets import parallel
from learnings_assets.domain.errors import LearningsError
from learnings_assets.transcripts.source import Batch, Transcript, read_batch

_Job = tuple[Transcript, bytes | None]


class ReadAhead:
    """Reads each transcript from its cursor, in the order of `cursors`."""

    def __init__(self, pool: parallel.ProcessPool, cursors: Mapping[Transcript, bytes | None]) -> None:
        self._pool = pool
        self._waiting = deque(cursors.items())
        self._is_long = sum(t.unread_bytes(cursor) for t, cursor in self._waiting) >= parallel.POOL_BYTES
        self._first_batches: Iterator[Future[Batch]] | None = None  # of the waiting transcripts

    def next_batches(self) -> Iterator[Batch]:
        """Return the next transcript's batches. Its error, if it has one, is raised as they are taken."""
        self._first_batches = self._first_batches or self._map(list(self._waiting))
        return self._batches(self._waiting.popleft(), self._take(self._first_batches))

    def _batches(self, job: _Job, future: Future[Batch] | None) -> Iterator[Batch]:
        while not (batch := self._result(job, future)).is_last:
            job = job[0], batch.cursor
            future = self._take(self._map([job]))  # it is read while this batch is stored
            yield batch
        yield batch

    def _map(self, jobs: list[_Job]) -> Iterator[Future[Batch]]:
        return self._pool.map(read_batch, jobs, self._is_long)

    def _take(self, futures: Iterator[Future[Batch]]) -> Future[Batch] | None:
        """Return the next future, or None if a process has been killed or cannot be started."""
        try:
            return next(futures)
        except BrokenExecutor:
            pass
        except OSError:
            self._is_long = False  # the rest is read in this process
        self._restart()
        return None

    def _result(self, job: _Job, future: Future[Batch] | None) -> Batch:
        """Wait for a batch. A killed process fails all jobs under way, so the job is then tried alone."""
        with suppress(BrokenExecutor):
            if future:
                return future.result()
        self._restart()
        try:
            return next(self._map([job])).result()
        except BrokenExecutor:
            self._restart()
            raise LearningsError("the process that read it was ended. The next run tries again.") from None

    def _restart(self) -> None:
        """Drop the jobs under way. The next job starts new processes."""
        self._pool.close()
        self._first_batches = None
