"""The lock under which one process at a time writes a home. It can be nested, and dies with its process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from learnings_assets.domain.errors import LearningsError
from learnings_assets.home.run_report import RunReport


class WriteLock:
    def __init__(self, file: Path, report: RunReport) -> None:
        self.wait_seconds = -1  # for another writer; -1 is for ever
        self.on_release: list[Callable[[], None]] = []  # drop what is valid only while the lock is held
        self._folder, self._lock, self._report = file.parent, FileLock(file), report

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for other writers, and hold the lock for the block."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            self._report.on_progress("Waiting for another run to finish", 0, 0)
            try:
                self._lock.acquire(timeout=self.wait_seconds)
            except Timeout:
                raise LearningsError("Another run has held the home for too long. End it.") from None
        try:
            yield
        finally:
            try:
                for drop in self.on_release if self._lock.lock_counter == 1 else ():
                    drop()
            finally:
                self._lock.release()
