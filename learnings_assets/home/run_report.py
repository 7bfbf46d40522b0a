"""What a run has to tell its user: progress as it goes, and at the end what was done or went wrong."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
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
from learnings_assets.domain.text.strings import one_line, shortlist
from learnings_assets.domain.tickets.tracker import TrackerError
from learnings_assets.files import write_atomically
from learnings_assets.git import GitError, RemoteError
from learnings_assets.home.paths import Paths

T = TypeVar("T")
LEFT_UNDONE = "left-undone.txt"
_COUNTING = threading.Lock()
# DuckDB, SQLite and git give no error number, so the words are all that they have in common.
_UNWRITABLE = re.compile(
    "No space left on device|Dis[ck] quota exceeded|File too large|File ?size limit exceeded"
    "|Out of diskspace|database or disk is full|disk I/O error|Read-only file system"
)


def stop_for(error: BaseException | None) -> StopError | None:
    """Return why nothing more can be written, if `error` or one that led to it says so.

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
    """Return an error as one redacted line."""
    cause = str(error) if isinstance(error, LearningsError | OSError) else f"{type(error).__name__}: {error}"
    return one_line(redact(cause), 400)


@dataclass(frozen=True)
class Undone:
    """Work that a run left undone, and the partitions that it belongs to."""

    kind: type[Exception]
    cause: str
    message: str  # the cause, after what could not be done
    days: frozenset[date]  # the first day of each partition

    @property
    def is_failure(self) -> bool:
        """Whether something went wrong. Otherwise the work only waits, as for tomorrow's budget."""
        return issubclass(self.kind, HaltedError) or not issubclass(self.kind, DeferredError)

    @property
    def is_setback(self) -> bool:
        """Whether the analyst left it for a later try."""
        return issubclass(self.kind, DeferredError | BadReplyError)


@dataclass
class RunReport:
    on_progress: Callable[[str, int, int], None] = lambda task, done, total: None
    is_interrupted: Callable[[], bool] = lambda: False
    is_first: bool = False  # no night has been completed before
    tally: Counter[str] = field(default_factory=Counter)
    summarized: set[str] = field(default_factory=set)  # session ids
    triaged: set[str] = field(default_factory=set)
    highlights: list[str] = field(default_factory=list)
    memory_changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # input that was passed over
    undone: list[Undone] = field(default_factory=list)

    @property
    def failures(self) -> list[str]:
        """What errors left undone, each said once."""
        return list(dict.fromkeys(work.message for work in self.undone if work.is_failure))

    @property
    def delays(self) -> list[str]:
        """Why work is waiting, where nothing has gone wrong."""
        return list(dict.fromkeys(work.cause for work in self.undone if not work.is_failure))

    @property
    def setbacks(self) -> list[str]:
        """Why the analyst has work left for later."""
        return list(dict.fromkeys(work.cause for work in self.undone if work.is_setback))

    @property
    def halt(self) -> HaltedError | None:
        """Why no further call to the model can succeed, if that is so."""
        return next((HaltedError(work.cause) for work in self.undone if work.kind is HaltedError), None)

    def forget_setbacks(self) -> None:
        """Drop the analyst's setbacks, before the same work is tried again."""
        self.undone[:] = [work for work in self.undone if not work.is_setback]

    def save_setbacks(self, paths: Paths) -> None:
        """Keep the setbacks for `status` and `doctor`, until the next run."""
        write_atomically(paths.folder / LEFT_UNDONE, "\n".join(self.setbacks))

    def count(self, name: str, more: int = 1) -> None:
        with _COUNTING:
            self.tally[name] += more

    def note_settled(self, project: str, text: str, commit: str) -> None:
        self.count("loose ends closed")
        self.highlights.append(f"Done in {commit[:8]} ({project}): {one_line(text, 80)}")

    def track(self, task: str, steps: Collection[T]) -> Iterator[T]:
        """Yield the steps, and show the progress through them."""
        for done, step in enumerate(steps):
            self.on_progress(task, done, len(steps))
            yield step
        if steps:
            self.on_progress(task, len(steps), len(steps))

    @contextmanager
    def attempt(self, what: str, days: Iterable[date] = ()) -> Iterator[None]:
        """Note an error in the block, and go on: one bad input never stops the night. A full disk does."""
        self._stop_if_interrupted()
        try:
            yield
        except Exception as error:
            self._stop_if_interrupted()
            if stop := stop_for(error):
                raise stop from None
            self.note(what, error, days)

    def _stop_if_interrupted(self) -> None:
        if self.is_interrupted():
            raise KeyboardInterrupt

    def note(self, what: str, error: Exception, days: Iterable[date] = ()) -> None:
        """Note that `what` was not done for these partitions. A parked subject is only a warning."""
        cause = describe(error)
        message = cause if isinstance(error, HaltedError) else f"Could not {what}: {cause}"
        if isinstance(error, ParkedError):
            self.warnings.append(f"{message}.")
        else:
            self.undone.append(Undone(type(error), cause, message, frozenset(days)))


def last_setbacks(paths: Paths) -> list[str]:
    """Return why the last run left the analyst's work pending."""
    file = paths.folder / LEFT_UNDONE
    return file.read_text("utf-8", "replace").splitlines() if file.exists() else []


def notices(report: RunReport, faults: Collection[Mapping[str, object]] = ()) -> list[str]:
    """Return a line for each warning, delay and failure. `faults` are those of the archive's files."""
    warnings = [
        *dict.fromkeys(report.warnings),
        *(f"{fault['path']}: {fault['message']}." for fault in faults),
    ]
    return [
        *(f"Warning: {line}" for line in shortlist(warnings, "; see `learnings status`.")),
        *(f"Pending: {line}" for line in report.delays),
        *(f"Error: {line}" for line in shortlist(report.failures, ".")),
    ]
