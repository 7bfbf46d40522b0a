"""What a run has to tell its user: progress as it goes, and at the end what was done or went wrong."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from learnings_assets.domain.errors import (
    BadReplyError,
    DeferredError,
    HaltedError,
    LearningsError,
    ParkedError,
    StopError,
)
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.tracker import TrackerError
from learnings_assets.git import GitError, RemoteError

T = TypeVar("T")
_COUNTING = threading.Lock()
# DuckDB, SQLite and git give no error number, so the words are all that they have in common.
_UNWRITABLE = re.compile(
    "No space left on device|Dis[ck] quota exceeded|File too large|File ?size limit exceeded"
    "|Out of diskspace|database or disk is full|disk I/O error|Read-only file system"
)


def stop_for(error: BaseException | None) -> StopError | None:
    """Why nothing more can be written, if `error` or one that led to it says so.

    A tracker's or a remote's disk is not ours, and holds up nothing else.
    """
    seen: set[int] = set()  # Dagster raises an error again from its own wrapper, which makes a ring
    while error and id(error) not in seen and not isinstance(error, TrackerError | RemoteError):
        seen.add(id(error))
        if isinstance(error, StopError):
            return error
        source = type(error).__module__.lstrip("_").partition(".")[0]
        is_from_storage = isinstance(error, OSError | GitError) or source in ("duckdb", "sqlite3")
        if is_from_storage and (found := _UNWRITABLE.search(str(error))):
            return StopError(
                f"The home's disk is full or cannot be written ({found[0]}). "
                "Nothing is lost: put that right and run again."
            )
        error = error.__cause__ or error.__context__
    return None


def describe(error: BaseException) -> str:
    cause = str(error) if isinstance(error, LearningsError | OSError) else f"{type(error).__name__}: {error}"
    return one_line(redact(cause), 400)


@dataclass
class RunReport:
    on_progress: Callable[[str, int, int], None] = lambda task, done, total: None
    tally: Counter[str] = field(default_factory=Counter)
    summarized: set[str] = field(default_factory=set)  # session ids
    triaged: set[str] = field(default_factory=set)
    highlights: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # input that was passed over
    failures: list[str] = field(default_factory=list)  # work that an error left undone
    setbacks: list[LearningsError] = field(default_factory=list)  # why the analyst has work left for later
    _passing: set[str] = field(default_factory=set)  # the failures that are setbacks

    @property
    def delays(self) -> list[str]:
        """Why work is waiting, where nothing has gone wrong."""
        waits = (e for e in self.setbacks if isinstance(e, DeferredError) and not isinstance(e, HaltedError))
        return list(dict.fromkeys(map(str, waits)))

    def forget_setbacks(self) -> None:
        """Before the same work is tried again."""
        self.setbacks.clear()
        self.failures[:] = [failure for failure in self.failures if failure not in self._passing]

    def count(self, name: str, more: int = 1) -> None:
        with _COUNTING:
            self.tally[name] += more

    def track(self, task: str, steps: Collection[T]) -> Iterator[T]:
        for done, step in enumerate(steps):
            self.on_progress(task, done, len(steps))
            yield step
        if steps:
            self.on_progress(task, len(steps), len(steps))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """One bad input never stops the night: it is named, stays pending, and the rest goes on."""
        try:
            yield
        except Exception as error:
            if stop := stop_for(error):
                raise stop from None
            self.note(what, error)

    def note(self, what: str, error: Exception) -> None:
        message = (
            describe(error) if isinstance(error, HaltedError) else f"Could not {what}: {describe(error)}"
        )
        if isinstance(error, DeferredError | BadReplyError):
            self.setbacks.append(error)
            self._passing.add(message)
        if isinstance(error, ParkedError):
            self.warnings.append(f"{message}.")
        elif message not in self.failures and (
            isinstance(error, HaltedError) or not isinstance(error, DeferredError)
        ):
            self.failures.append(message)
