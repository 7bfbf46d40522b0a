"""What a run has to tell its user: progress as it goes, and at the end what was done or went wrong."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.redaction import redact
from learnings_assets.domain.text import one_line

T = TypeVar("T")


def describe(error: BaseException) -> str:
    cause = str(error) if isinstance(error, LearningsError | OSError) else f"{type(error).__name__}: {error}"
    return one_line(redact(cause), 400)


@dataclass
class Journal:
    on_progress: Callable[[str, int, int], None] = lambda task, done, total: None
    tally: Counter[str] = field(default_factory=Counter)
    summarized: set[str] = field(default_factory=set)  # session ids
    highlights: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # input that was passed over
    failures: list[str] = field(default_factory=list)  # work that an error left undone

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
            self.failures.append(f"Could not {what}: {describe(error)}")
