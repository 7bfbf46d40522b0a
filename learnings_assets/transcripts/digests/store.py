"""The digests: one append-only file of events per session, which outlives its transcripts.

An event is stored once, however many files repeat it. A digest's bytes count only when the index has
committed them together with the transcript's cursor, so a kill at any point loses and doubles nothing.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.files import LastCheck, bundled
from learnings_assets.transcripts.digests import files as digest_files
from learnings_assets.transcripts.digests.forgotten import ForgottenSessions, without_text
from learnings_assets.transcripts.digests.index import INDEX_FILES, check, connect, prepare
from learnings_assets.transcripts.digests.writer import DigestWriter
from learnings_assets.transcripts.source import Batch, Faults, Transcript

WINDOW_BYTES = 12 * 2**20  # of digest, in memory at once
_PLACE, _DAYS = msgspec.json.Decoder(Place), msgspec.json.Decoder(list[date])
_FAULTS = msgspec.json.Decoder(Faults)
_ENCODER = msgspec.json.Encoder()


class Digest(Struct, frozen=True):
    """What the index knows of one session's digest."""

    session_id: str
    size: int
    place: Place | None
    surveyed: str  # what `pending_days` was computed from
    pending_days: list[date]  # with turns that are not summarized


class Digests:
    """An open folder of digests. `is_checked` skips the check of an index that was checked before."""

    def __init__(
        self, folder: Path, is_checked: bool = False, warn: Callable[[str], None] = lambda _: None
    ) -> None:
        self.folder, self._is_checked, self._warn = folder, is_checked, warn
        folder.mkdir(parents=True, exist_ok=True)
        self._forgotten = ForgottenSessions(folder)
        with self._rebuilt_if_damaged():
            self._open()

    @contextmanager
    def _rebuilt_if_damaged(self) -> Iterator[None]:
        """Replace the index with one built from the digests, if the block finds it damaged."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):  # busy, read-only or full, but not damaged
                raise
            self._index.close()
            for name in INDEX_FILES:
                (self.folder / name).unlink(missing_ok=True)
            self._open()

    def _open(self) -> None:
        self._index = connect(self.folder)
        prepare(self._index)
        if not self._is_checked:
            check(self._index, "transcripts", "digests", "scans")
        is_empty = not self._index.execute("SELECT 1 FROM digests LIMIT 1").fetchone()
        if is_empty and any(self.folder.glob("*.jsonl")):
            self._reindex()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._index.close()

    def all(self) -> list[Digest]:
        """The digests of all sessions that are not forgotten, in the order they were first stored."""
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
        """The number and total size of the digests, which changes when any of them does."""
        count, size = self._index.execute("SELECT count(*), sum(size) FROM digests").fetchone()
        return count, size or 0

    def forget(self, session_ids: set[str]) -> None:
        """Remove these sessions' text for good. No cursor is left, so every transcript is read again."""
        if not (new := session_ids - self._forgotten.ids):
            return
        for session_id in new:
            size, path = 0, self._path(session_id)
            if path.exists():
                size = digest_files.rewrite(
                    path, session_id, (without_text(e) for e, _ in digest_files.read_events(path))
                )
            self._index.execute(bundled("sql", "sqlite/blank_digest.sql"), (size, session_id))
        self._index.executescript(bundled("sql", "sqlite/clear_cursors.sql"))
        self._forgotten.add(new)

    def set_pending(self, session_id: str, surveyed: str, days: list[date]) -> None:
        """Record which days of a session wait to be summarized, and what that was computed from."""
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
        """Move `began_at` back to `at`, if that is earlier."""
        with self._index:
            self._index.execute("REPLACE INTO beginnings VALUES (?)", (min(at, self.began_at or at),))

    def faults(self) -> dict[str, Faults]:
        """What was passed over, by the name of each transcript in which something was."""
        rows = self._index.execute("SELECT name, faults FROM transcripts WHERE faults NOT NULL ORDER BY name")
        return {name: _FAULTS.decode(faults) for name, faults in rows}

    def unread(self, transcripts: list[Transcript], will_read: bool = True) -> list[Transcript]:
        """The transcripts that changed since they were read; with `will_read`, in the order to read them."""
        if will_read:
            self._mend()
        if not (changed := self._changed(transcripts)) or not will_read:
            return changed
        with self._rebuilt_if_damaged():
            check(self._index, "seen", "waiting_titles")  # too large to check when there is nothing to add
        return sorted(self._changed(transcripts), key=lambda transcript: transcript.seniority())

    def _mend(self) -> None:
        """Have the transcripts read again if a digest has lost events, which would still pass for seen."""
        checked = LastCheck(self.folder / ".checked")
        sizes = self._index.execute("SELECT session_id, size FROM digests WHERE size").fetchall()
        damaged = [name for name, size in sizes if digest_files.is_damaged(self.folder, name, size, checked)]
        for path in map(self._path, damaged):
            self._warn(
                f"{path} was damaged, and is read again from its transcript. "
                "If that is gone and the session was not summarized, put it back from a backup."
            )
        if damaged:
            with self._index:  # first, or a kill would hide the loss
                self._index.execute("DELETE FROM digests")
            for path in map(self._path, damaged):
                digest_files.blank_nuls(path)
            self._reindex()
        checked.renew()

    def _changed(self, transcripts: list[Transcript]) -> list[Transcript]:
        versions = dict(self._index.execute("SELECT name, version FROM transcripts"))
        return [t for t in transcripts if versions.get(t.name) != t.version]

    def cursor(self, transcript: Transcript) -> bytes | None:
        """Where reading goes on, or None for the beginning."""
        row = self._index.execute(
            "SELECT cursor FROM transcripts WHERE name = ?", (transcript.name,)
        ).fetchone()
        return row[0] if row else None

    def unread_span(self, transcript: Transcript) -> tuple[int, int]:
        """The first and last moment, in epoch seconds, at which a transcript's unread part may lie."""
        return transcript.unread_span(self.cursor(transcript))

    def read(self, transcript: Transcript, batches: Iterable[Batch] | None = None) -> tuple[Faults, int]:
        """Store what is new in a transcript. Returns all its faults, and how many new lines were damaged.

        `batches` are those after its cursor, if they are read elsewhere.
        """
        faults, new_damaged_count = Faults(), 0
        for batch in transcript.batches(self.cursor(transcript)) if batches is None else batches:
            self._commit(transcript, batch)
            faults, new_damaged_count = batch.faults, new_damaged_count + batch.new_damaged_count
        return faults, new_damaged_count

    def _commit(self, transcript: Transcript, batch: Batch) -> None:
        """Store a batch's events and its cursor in one transaction."""
        with self._index:
            self._writer().add(batch)
            cursor, faults = None, None
            if self._forgotten.touches(self._index, transcript.name, batch.events):
                # Titles, cursors and faults can all hold its text.
                self._index.execute(bundled("sql", "sqlite/delete_waiting_titles.sql"), (transcript.name,))
            else:
                cursor, faults = (
                    batch.cursor,
                    _ENCODER.encode(batch.faults).decode() if batch.faults else None,
                )
            self._index.execute(
                "REPLACE INTO transcripts VALUES (?, ?, ?, ?)",
                (transcript.name, transcript.version if batch.is_last else None, cursor, faults),
            )

    def _reindex(self) -> None:
        with self._index:
            self._writer().reindex()

    def _writer(self) -> DigestWriter:
        return DigestWriter(self.folder, self._index, self._forgotten.ids)

    def _path(self, session_id: str) -> Path:
        return self.folder / digest_files.name_of(session_id)


def read_windows(folder: Path, digest: Digest) -> Iterator[list[Event]]:
    """Yield a digest's events in bounded pieces. All but the very longest sessions are one piece."""
    window: list[Event] = []
    start = 0
    for event, end in digest_files.read_events(folder / digest_files.name_of(digest.session_id)):
        if end > digest.size:
            break
        if end - start > WINDOW_BYTES and window and window[-1].line != event.line:
            yield window
            window, start = [], end
        window.append(event)
    yield window


def linked_copy(folder: Path, scratch: Path) -> None:
    """Make `scratch` a cheap copy of the digests in `folder`, which can grow without changing them."""
    scratch.mkdir(parents=True)
    for path in folder.glob("*"):
        if path.name in INDEX_FILES:
            shutil.copyfile(path, scratch / path.name)
        else:
            (scratch / path.name).symlink_to(path.absolute())
