"""The search index: sessions, items, patterns and notes, by the archive file that each came from."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from learnings_assets.embeddings import Embedder
from learnings_assets.files import bundled
from learnings_assets.similarity import fused, match_query, spaced

FILE = "memory/.search.sqlite"
_CANDIDATES = 50
Documents = Callable[[Collection[str]], Iterable[Mapping[str, Any]]]  # returns the documents of these files


class Filter(Struct, frozen=True):
    project: str | None = None
    kind: str | None = None  # a noun, or a kind of item
    first: date | None = None
    last: date | None = None
    is_for_agent: bool = False


class SearchIndex:
    def __init__(self, home: Path) -> None:
        self.file = home / FILE

    def _open(self) -> closing[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        index = sqlite3.connect(self.file, timeout=30)
        index.row_factory = sqlite3.Row
        return closing(index)

    def update(
        self, stamps: Mapping[str, str], documents: Documents, retired: Mapping[str, str], shared: set[str]
    ) -> None:
        """Index again the files whose stamp has changed, and replace the lists of retired and shared entries.

        A damaged index is rebuilt.
        """
        try:
            self._update(stamps, documents, retired, shared)
        except sqlite3.DatabaseError:  # damaged, or another version's
            self.file.unlink()
            self._update(stamps, documents, retired, shared)

    def _update(
        self, stamps: Mapping[str, str], documents: Documents, retired: Mapping[str, str], shared: set[str]
    ) -> None:
        with self._open() as index:
            index.executescript(bundled("sql", "sqlite/search_index.sql"))
            known = dict(index.execute("SELECT path, stamp FROM files"))
            changed = [path for path in known.keys() | stamps.keys() if known.get(path) != stamps.get(path)]
            with index:
                index.executemany("DELETE FROM files WHERE path = ?", zip(known.keys() & changed))
                index.executemany(
                    "INSERT INTO files VALUES (?, ?)", [(p, stamps[p]) for p in changed if p in stamps]
                )
                rows = documents(changed) if changed else ()
                index.executemany(
                    bundled("sql", "sqlite/insert_document.sql"),
                    ({**row, "words": spaced(row["words"])} for row in rows),
                )
                index.execute("DELETE FROM retired")
                index.executemany("INSERT INTO retired VALUES (?, ?)", retired.items())
                index.execute("DELETE FROM shared")
                index.executemany("INSERT INTO shared VALUES (?)", zip(shared))

    def texts(self) -> list[str]:
        with self._open() as index:
            return [text for (text,) in index.execute("SELECT text FROM documents ORDER BY day DESC")]

    def search(
        self, text: str, chosen: Filter, limit: int, embedder: Embedder | None
    ) -> list[dict[str, Any]]:
        """Search by words, and with an embedder by meaning too. Replaced and muted results come last."""
        query, most = match_query(text), max(limit, _CANDIDATES)
        with self._open() as index:
            index.execute(bundled("sql", "sqlite/create_allowed_documents.sql"), msgspec.to_builtins(chosen))
            matching = index.execute(
                bundled("sql", "sqlite/select_matching_documents.sql"), [query or '""', most]
            )
            rankings = [[number for (number,) in matching]]
            if embedder and embedder.is_ready:
                allowed = index.execute(
                    "SELECT number, text FROM documents WHERE number IN allowed"
                ).fetchall()
                (nearest,) = embedder.nearest([text], [row["text"] for row in allowed], most)
                rankings.append([allowed[place]["number"] for place in nearest])
            statement = bundled("sql", "sqlite/select_document.sql")
            found = [
                dict(index.execute(statement, [number]).fetchone()) for number in fused(rankings)[:limit]
            ]
        return sorted(found, key=lambda row: bool(row["retired"]))
