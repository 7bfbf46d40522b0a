"""Appends this machine's entries to the archive's ledger."""

import threading
from collections.abc import Iterable
from pathlib import Path

from learnings_assets.archive.ledger import append
from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.home.clock import Clock


class Ledger:
    def __init__(self, archive: Path, machine: str, clock: Clock) -> None:
        self.writer = ""  # a process that does not hold the home's lock names itself, and gets its own files
        self._archive, self._machine, self._clock = archive, machine, clock
        self._appending = threading.Lock()

    def record(self, entries: Iterable[AnyEntry]) -> None:
        with self._appending:
            append(self._archive, self._machine, self._clock.now(), entries, self.writer)
