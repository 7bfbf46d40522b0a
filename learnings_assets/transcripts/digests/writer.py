"""Appends events to the digests, each once however many transcripts repeat it."""

import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.transcripts.digests import files as digest_files
from learnings_assets.transcripts.digests.forgotten import without_text
from learnings_assets.transcripts.digests.index import event_key
from learnings_assets.transcripts.source import Batch

_ENCODER = msgspec.json.Encoder()


def _leaf_key(record_id: str) -> int:
    return event_key(f"leaf:{record_id}")


class DigestWriter:
    """Writes within one transaction of the index, which the caller commits."""

    def __init__(self, folder: Path, index: sqlite3.Connection, forgotten_ids: set[str]) -> None:
        self._folder, self._index, self._forgotten_ids = folder, index, forgotten_ids
        self._numbers: dict[str, int] = {}  # of digests, by session

    def add(self, batch: Batch) -> None:
        """Append the batch's new events to their sessions' digests."""
        fresh: dict[int, list[Event]] = defaultdict(list)
        for session_id, event in batch.events:
            if event.kind == "title" and event.ref:
                title = (event_key(event.id), _leaf_key(event.ref), _ENCODER.encode(event))
                self._index.execute("INSERT OR IGNORE INTO waiting_titles VALUES (?, ?, ?)", title)
            elif self._is_new(number := self._owner(session_id), event):
                fresh[number].append(event)
        for number, event in self._titles_with_leaves(batch):
            if self._is_new(number, event):
                fresh[number].append(event)
        for number, events in fresh.items():
            self._append(number, events)

    def reindex(self) -> None:
        """Rebuild the index from the digests. No cursor is left, so every transcript is read again."""
        for statement in ("DELETE FROM transcripts", "DELETE FROM digests", "DELETE FROM seen"):
            self._index.execute(statement)
        for path in sorted(self._folder.glob("*.jsonl")):
            number = self._number(digest_files.session_of(path))
            for event, end in digest_files.read_events(path):
                self._index.execute(
                    "INSERT INTO seen VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
                    (event_key(event.id), number, event.at, event.count),
                )
                self._note_size_and_place(number, end, [event])

    def _seen(self, event_id: str) -> tuple[int, int, int] | None:
        query = "SELECT digest, at, count FROM seen WHERE event = ?"
        row: tuple[int, int, int] | None = self._index.execute(query, (event_key(event_id),)).fetchone()
        return row

    def _titles_with_leaves(self, batch: Batch) -> Iterator[tuple[int, Event]]:
        """Yield the waiting titles whose record is now known, each with that record's digest.

        The record that a title names may be in any transcript, read before or after it.
        """
        leaves = [(_leaf_key(leaf), self._owner(session_id), at) for session_id, leaf, at in batch.leaves]
        self._index.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, 0)", leaves)
        keys = [key for key, _, _ in leaves] + [
            _leaf_key(e.ref) for _, e in batch.events if e.kind == "title"
        ]
        found = self._index.execute(
            "SELECT title, content, digest, at FROM waiting_titles JOIN seen ON event = leaf"
            " WHERE leaf IN (SELECT value FROM json_each(?))",
            (_ENCODER.encode(keys).decode(),),
        ).fetchall()
        for key, content, number, at in found:
            self._index.execute("DELETE FROM waiting_titles WHERE title = ?", (key,))
            yield number, replace(digest_files.EVENT.decode(content), at=at)

    def _owner(self, session_id: str) -> int:
        """The number of the digest that a session's events belong in."""
        if session_id not in self._numbers:
            thread = self._seen(f"thread:{session_id}")  # a Codex subagent's parent may be a subagent too
            self._numbers[session_id] = thread[0] if thread else self._number(session_id)
        return self._numbers[session_id]

    def _number(self, session_id: str) -> int:
        """The number of the session's own digest, which is added if there is none."""
        session_id = one_line(redact(unicodedata.normalize("NFC", session_id)), 200)
        self._index.execute("INSERT OR IGNORE INTO digests (session_id) VALUES (?)", (session_id,))
        query = "SELECT number FROM digests WHERE session_id = ?"
        return int(self._index.execute(query, (session_id,)).fetchone()[0])

    def _is_new(self, number: int, event: Event) -> bool:
        """Whether the event is new. It is noted as seen, and repeated usage is cut to what it adds."""
        row = (event_key(event.id), number, event.at, event.count)
        if self._index.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)", row).rowcount:
            return True
        if event.kind != "usage" or not (seen := self._seen(event.id)) or event.count <= seen[2]:
            return False
        self._index.execute("UPDATE seen SET count = ? WHERE event = ?", (event.count, row[0]))
        event.count -= seen[2]
        return True

    def _append(self, number: int, events: list[Event]) -> None:
        query = "SELECT session_id, size FROM digests WHERE number = ?"
        session_id, size = self._index.execute(query, (number,)).fetchone()
        if session_id in self._forgotten_ids:
            events = list(map(without_text, events))
        path = self._folder / digest_files.name_of(session_id)
        self._note_size_and_place(number, digest_files.append(path, session_id, size, events), events)

    def _note_size_and_place(self, number: int, size: int, events: list[Event]) -> None:
        self._index.execute("UPDATE digests SET size = ? WHERE number = ?", (size, number))
        for event in events:
            if event.place:  # a session ran where its main thread began
                self._index.execute(
                    "UPDATE digests SET place = ?1, is_place_main = ?2"
                    " WHERE number = ?3 AND (place IS NULL OR is_place_main < ?2)",
                    (_ENCODER.encode(event.place), not event.subagent, number),
                )
