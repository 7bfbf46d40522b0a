"""Keeps the search index: what the archive holds, by its file, and the digests' passages, as they grow."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from learnings_assets.domain.sessions.checks import Check
from learnings_assets.domain.text.search_terms import spaced
from learnings_assets.files import bundled

FILE = "memory/.search-2.sqlite"  # another layout gets another name


class Document(Struct, frozen=True):
    """A session, item, pattern or note."""

    path: str
    noun: str
    id: str
    session_id: str | None
    projects: str  # one a line
    kind: str
    day: date | None
    text: str
    more: str  # that it is found by, and that is not shown
    details: tuple[tuple[str, str], ...]
    machine: str | None
    is_hearsay: bool
    is_inferred: bool


class Passage(NamedTuple):
    """A run of a digest's events, and the words that it is found by."""

    position: int
    event_count: int
    offset: int
    day: str
    words: str


class Progress(NamedTuple):
    """How far a digest is indexed."""

    project: str
    size: int = 0
    event_count: int = 0


class Retired(NamedTuple):
    """An item that memory does not tell."""

    id: str
    why: str
    is_withheld: bool  # from agents, with the words that it was taken from
    quotes: str  # one a line


def connect(home: Path) -> closing[sqlite3.Connection]:
    """Open a home's index. One that is missing is empty, and has no tables."""
    (home / FILE).parent.mkdir(parents=True, exist_ok=True)
    index = sqlite3.connect(home / FILE, timeout=30)
    index.row_factory = sqlite3.Row
    return closing(index)


def document(index: sqlite3.Connection, number: int) -> sqlite3.Row:
    row: sqlite3.Row = index.execute(bundled("sql", "sqlite/select_document.sql"), [number]).fetchone()
    return row


def recent_checks(home: Path) -> dict[str, list[Check]]:
    """Return each project's recent runs of its build, test and lint commands.

    Without an index there are none.
    """
    found = defaultdict(list)
    with suppress(sqlite3.DatabaseError), connect(home) as index:
        for project, *check in index.execute(bundled("sql", "sqlite/select_checks.sql")):
            found[project].append(Check(*check))
    return found


class IndexWriter:
    """Changes an open index, within one transaction that the caller commits."""

    def __init__(self, index: sqlite3.Connection) -> None:
        self._index = index
        index.executescript(bundled("sql", "sqlite/search_index.sql"))

    def update_documents(
        self, stamps: Mapping[str, str], documents: Callable[[Collection[str]], Iterable[Document]]
    ) -> None:
        """Index again the archive files whose stamp has changed. `documents` gives those of some files."""
        known = dict(self._index.execute("SELECT source, stamp FROM sources"))
        changed = [path for path in known.keys() | stamps.keys() if known.get(path) != stamps.get(path)]
        self._index.executemany("DELETE FROM documents WHERE source = ?", zip(known.keys() & changed))
        self._index.executemany("DELETE FROM sources WHERE source = ?", zip(known.keys() & changed))
        self._index.executemany(
            "INSERT INTO sources VALUES (?, ?)", [(p, stamps[p]) for p in changed if p in stamps]
        )
        for one in documents(changed) if changed else ():
            words = spaced(" ".join([one.text, one.more, *(text for _, text in one.details)]))
            facts = (
                one.path,
                one.noun,
                one.id,
                one.session_id,
                one.kind,
                one.day and str(one.day),
                one.projects,
            )
            number = self._add(words, *facts, one.is_hearsay, None, None, None)
            row = (number, one.text, words, json.dumps(one.details), one.machine)
            self._index.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?)", row)

    def progress(self) -> dict[str, Progress]:
        """Return how far each session's digest is indexed."""
        return {name: Progress(*rest) for name, *rest in self._index.execute("SELECT * FROM digests")}

    def drop_digests(self, session_ids: Iterable[str]) -> None:
        self._index.executemany("DELETE FROM digests WHERE session_id = ?", zip(session_ids))

    def extend_digest(
        self, session_id: str, progress: Progress, passages: Sequence[Passage], checks: Sequence[Check]
    ) -> None:
        """Add what a digest has gained, which brings it to `progress`."""
        for position, count, offset, day, words in passages:
            facts = (
                f"digest {session_id}",
                "session",
                session_id,
                session_id,
                "session",
                day,
                progress.project,
            )
            self._add(words, *facts, False, position, count, offset)
        self._index.executemany("INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?, ?)", checks)
        self._index.execute(
            "INSERT INTO digests VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET size = ?3, count = ?4",
            (session_id, *progress),
        )

    def mark(self, retired: Iterable[Retired], shared: Iterable[str]) -> None:
        """Replace the lists of retired items, and of those that are pinned for every project."""
        self._index.execute("DELETE FROM retired")
        self._index.executemany("REPLACE INTO retired VALUES (?, ?, ?, ?)", retired)
        self._index.execute("DELETE FROM shared")
        self._index.executemany("REPLACE INTO shared VALUES (?)", zip(shared))

    def _add(self, words: str, *facts: object) -> int | None:
        number = self._index.execute(bundled("sql", "sqlite/insert_document.sql"), facts).lastrowid
        self._index.execute("INSERT INTO matches (rowid, words) VALUES (?, ?)", (number, words))
        return number
