"""The digests: one append-only file of events per session, which outlives its transcripts.

An event is stored once, however many files repeat it. A digest's bytes count only when the index has
committed them together with the transcript's cursor, so a kill at any point loses and doubles nothing.
"""

import hashlib
import shutil
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import bundled
from learnings_assets.transcripts.batches import READER, Batch, Cursor, batches, seam
from learnings_assets.transcripts.digests import files as digest_files
from learnings_assets.transcripts.digests.forgotten import Forgotten, hollow
from learnings_assets.transcripts.discovery import AnyReader, Transcript

INDEX = "index.sqlite"
WINDOW_BYTES = 12 * 2**20  # of digest, in memory at once
_INDEX_FILES = (INDEX, f"{INDEX}-wal", f"{INDEX}-shm")
# Keys are hashes, so each commit touches pages all over the index: cache them, and checkpoint seldom.
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -32000;
    PRAGMA wal_autocheckpoint = 10000;
"""
_PLACE, _DAYS = msgspec.json.Decoder(Place), msgspec.json.Decoder(list[date])
_ENCODER = msgspec.json.Encoder()


class Digest(Struct, frozen=True):
    session_id: str
    size: int
    place: Place | None
    surveyed: str
    pending_days: list[date]


def _key(event_id: str) -> int:
    digest = hashlib.blake2b(event_id.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _leaf_key(record_id: str) -> int:
    return _key(f"leaf:{record_id}")


class Digests:
    def __init__(self, folder: Path, is_checked: bool = False) -> None:
        self.folder, self._is_checked = folder, is_checked
        folder.mkdir(parents=True, exist_ok=True)
        self._forgotten = Forgotten(folder)
        with self._rebuilt_if_damaged():
            self._open()

    @contextmanager
    def _rebuilt_if_damaged(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):  # busy, read-only or full, but not damaged
                raise
            self._index.close()
            for name in _INDEX_FILES:
                (self.folder / name).unlink(missing_ok=True)
            self._open()

    def _check(self, *tables: str) -> None:
        for table in tables:
            if self._index.execute(f"PRAGMA quick_check({table})").fetchone() != ("ok",):
                raise sqlite3.DatabaseError(f"the table {table} is damaged")

    def _open(self) -> None:
        self._numbers: dict[str, int] = {}
        self._index = sqlite3.connect(self.folder / INDEX, timeout=60)
        self._index.executescript(_PRAGMAS)
        self._index.executescript(bundled("sql", "sqlite/digest_index.sql"))
        if not self._is_checked:
            self._check("cursors", "digests", "scans")
        is_empty = not self._index.execute("SELECT 1 FROM digests LIMIT 1").fetchone()
        if is_empty and any(self.folder.glob("*.jsonl")):
            self._reindex()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._index.close()

    def all(self) -> list[Digest]:
        rows = self._index.execute(
            "SELECT session_id, size, place, surveyed, pending_days FROM digests WHERE size ORDER BY number"
        )
        place_of = cache(_PLACE.decode)  # thousands of sessions have a dozen
        return [
            Digest(session_id, size, place_of(place) if place else None, surveyed, _DAYS.decode(days))
            for session_id, size, place, surveyed, days in rows
            if session_id not in self._forgotten.ids
        ]

    @property
    def extent(self) -> tuple[int, int]:
        """How many there are, and their size. It changes when any of them does."""
        count, size = self._index.execute("SELECT count(*), sum(size) FROM digests").fetchone()
        return count, size or 0

    def forget(self, session_ids: set[str]) -> None:
        """Hollows their digests out for good. With no cursor left, every transcript is read again."""
        if not (new := session_ids - self._forgotten.ids):
            return
        for session_id in new:
            size, path = 0, self._path(session_id)
            if path.exists():
                size = digest_files.rewrite(
                    path, session_id, (hollow(e) for e, _ in digest_files.stored(path))
                )
            self._index.execute(bundled("sql", "sqlite/hollow_digest.sql"), (size, session_id))
        self._index.executescript(bundled("sql", "sqlite/clear_readers.sql"))
        self._forgotten.add(new)

    def windows(self, digest: Digest) -> Iterator[list[Event]]:
        """A digest's events in bounded pieces. All but the very longest sessions are one piece."""
        window: list[Event] = []
        start = 0
        for event, end in digest_files.stored(self._path(digest.session_id)):
            if end > digest.size:
                break
            if end - start > WINDOW_BYTES and window and window[-1].line != event.line:
                yield window
                window, start = [], end
            window.append(event)
        yield window

    def set_pending(self, session_id: str, surveyed: str, days: list[date]) -> None:
        with self._index:
            self._index.execute(
                "UPDATE digests SET surveyed = ?, pending_days = ? WHERE session_id = ?",
                (surveyed, _ENCODER.encode(days), session_id),
            )

    @property
    def scanned_at(self) -> int | None:
        """When the last complete look for new transcripts began."""
        at: int | None = self._index.execute("SELECT max(at) FROM scans").fetchone()[0]
        return at

    def set_scanned_at(self, at: int) -> None:
        with self._index:
            self._index.execute("REPLACE INTO scans VALUES (1, ?)", (at,))

    @property
    def began_at(self) -> int | None:
        """When the oldest transcript that was ever read began."""
        at: int | None = self._index.execute("SELECT min(at) FROM beginnings").fetchone()[0]
        return at

    def note_beginning(self, at: int) -> None:
        with self._index:
            self._index.execute("REPLACE INTO beginnings VALUES (?)", (min(at, self.began_at or at),))

    def readers_with_faults(self) -> list[AnyReader]:
        rows = self._index.execute("SELECT reader FROM cursors WHERE has_faults ORDER BY transcript")
        return [READER.decode(reader) for (reader,) in rows]

    def unread(self, transcripts: list[Transcript], will_read: bool = True) -> list[Transcript]:
        """Those that changed since they were read. If they will be, in the order to read them."""
        sizes = self._index.execute("SELECT session_id, size FROM digests WHERE size").fetchall()
        if any(digest_files.size_of(self.folder, session_id) < size for session_id, size in sizes):
            self._reindex()  # or the events that a digest has lost would still pass for seen
        if not (changed := self._changed(transcripts)) or not will_read:
            return changed
        with self._rebuilt_if_damaged():
            self._check("seen", "waiting_titles")  # too large to check when there is nothing to add
        return sorted(self._changed(transcripts), key=Transcript.seniority)

    def _changed(self, transcripts: list[Transcript]) -> list[Transcript]:
        read = set(self._index.execute("SELECT transcript, size, modified_ns FROM cursors"))
        return [t for t in transcripts if (t.name, t.size, t.modified_ns) not in read]

    def cursor(self, transcript: Transcript) -> Cursor | None:
        query = "SELECT byte_offset, seam, reader FROM cursors WHERE transcript = ?"
        found: Cursor | None = self._index.execute(query, (transcript.name,)).fetchone()
        return found

    def read(self, transcript: Transcript, made: Iterable[Batch] | None = None) -> tuple[AnyReader, int]:
        """Adds what is new in a transcript. Returns its reader, and how many new lines were damaged."""
        for batch in made or batches(transcript, self.cursor(transcript)):
            self._commit(transcript, batch)
        return batch.reader, batch.damaged_count

    def _commit(self, transcript: Transcript, batch: Batch) -> None:
        reader, offset = batch.reader, batch.offset
        self._numbers.clear()  # a transaction that failed may have left some behind
        with self._index:
            fresh: dict[int, list[Event]] = defaultdict(list)
            for session_id, event in batch.events:
                if event.kind == "title" and event.ref:
                    title = (_key(event.id), _leaf_key(event.ref), _ENCODER.encode(event))
                    self._index.execute("INSERT OR IGNORE INTO waiting_titles VALUES (?, ?, ?)", title)
                elif self._is_new(number := self._owner(session_id), event):
                    fresh[number].append(event)
            for number, event in self._titles_with_leaves(batch):
                if self._is_new(number, event):
                    fresh[number].append(event)
            for number, events in fresh.items():
                self._append(number, events)
            is_forgotten = self._forgotten.ids and self._forgotten.is_in(
                self._index, transcript.name, batch.events, _key
            )
            self._index.execute(
                "REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    transcript.name,
                    transcript.size if batch.is_last else -1,
                    transcript.modified_ns,
                    offset,
                    seam(transcript, offset),
                    b"" if is_forgotten else _ENCODER.encode(reader),  # a reader's state holds text
                    not is_forgotten and bool(reader.damaged_count or reader.unknown_types),
                ),
            )

    def _seen(self, event_id: str) -> tuple[int, int, int] | None:
        query = "SELECT digest, at, count FROM seen WHERE event = ?"
        row: tuple[int, int, int] | None = self._index.execute(query, (_key(event_id),)).fetchone()
        return row

    def _titles_with_leaves(self, batch: Batch) -> Iterator[tuple[int, Event]]:
        """A title belongs with the record that it names, which may be in any file, read before or after."""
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
        """The digest that a session's events belong in."""
        if session_id not in self._numbers:
            thread = self._seen(f"thread:{session_id}")  # a Codex subagent's parent may be a subagent too
            self._numbers[session_id] = thread[0] if thread else self._number(session_id)
        return self._numbers[session_id]

    def _number(self, session_id: str) -> int:
        session_id = one_line(redact(unicodedata.normalize("NFC", session_id)), 200)
        self._index.execute("INSERT OR IGNORE INTO digests (session_id) VALUES (?)", (session_id,))
        query = "SELECT number FROM digests WHERE session_id = ?"
        return int(self._index.execute(query, (session_id,)).fetchone()[0])

    def _is_new(self, number: int, event: Event) -> bool:
        """Notes the event as seen. Usage that a message repeats is cut down to what it adds."""
        row = (_key(event.id), number, event.at, event.count)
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
        if session_id in self._forgotten.ids:
            events = list(map(hollow, events))
        self._record(number, digest_files.append(self._path(session_id), session_id, size, events), events)

    def _record(self, number: int, size: int, events: list[Event]) -> None:
        self._index.execute("UPDATE digests SET size = ? WHERE number = ?", (size, number))
        for event in events:
            if event.place:  # a session ran where its main thread began
                self._index.execute(
                    "UPDATE digests SET place = ?1, is_place_main = ?2"
                    " WHERE number = ?3 AND (place IS NULL OR is_place_main < ?2)",
                    (_ENCODER.encode(event.place), not event.subagent, number),
                )

    def _path(self, session_id: str) -> Path:
        return self.folder / digest_files.name_of(session_id)

    def _reindex(self) -> None:
        """Takes the digests as they are. With no cursor left, every transcript is read again."""
        with self._index:
            for statement in ("DELETE FROM cursors", "DELETE FROM digests", "DELETE FROM seen"):
                self._index.execute(statement)
            for path in sorted(self.folder.glob("*.jsonl")):
                number = self._number(digest_files.session_of(path))
                for event, end in digest_files.stored(path):
                    self._index.execute(
                        "INSERT INTO seen VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
                        (_key(event.id), number, event.at, event.count),
                    )
                    self._record(number, end, [event])


def linked_copy(folder: Path, scratch: Path) -> None:
    """Makes `scratch` a cheap copy of the digests in `folder`, which can grow without changing them."""
    scratch.mkdir(parents=True)
    for path in folder.glob("*"):
        if path.name in _INDEX_FILES:
            shutil.copyfile(path, scratch / path.name)
        else:
            (scratch / path.name).symlink_to(path.absolute())
