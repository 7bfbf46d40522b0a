"""The source for agents that append a session's records to a JSONL file, one record a line.

Such files can lie side by side in any folder, and telling whose one is takes a look inside. So one source
finds them all by name, and the agent's reader is chosen only when a file is read.
"""

import hashlib
import operator
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from itertools import islice
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import to_text
from learnings_assets.transcripts import source
from learnings_assets.transcripts.lines import COMPRESSED, UNPACKING_ERRORS, decode, opened, whole_lines
from learnings_assets.transcripts.reader import Reader, seconds_of
from learnings_assets.transcripts.source import Batch, Seniority, Source, Transcript

_PEEK_BYTES = 2**16
_INDEXES = ("/history.jsonl", "/session_index.jsonl")  # the agents' lists of prompts and of titles
_PEEK_LINES = 20
_SEAM_BYTES = 1024
_OBJECT = msgspec.json.Decoder(dict[str, Any])
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]{10,40})"')


class JsonlReader(Reader):
    """Turns one agent's lines into events. Saved cursors name the subclass, so it must keep its name."""

    @classmethod
    def usual_folders(cls) -> list[Path]:
        """Where the agent keeps its sessions on this machine."""
        raise NotImplementedError

    @classmethod
    def recognizes(cls, transcript: "JsonlTranscript") -> bool:
        """Whether the agent wrote this file. A source's default reader is not asked."""
        raise NotImplementedError

    @classmethod
    def outside_state(cls, file: str) -> str:
        """A text that changes when `closing_events` may. Every run asks about every file, of any agent."""
        return ""

    @classmethod
    def start(cls, transcript: "JsonlTranscript") -> Self:
        """Make a reader that stands before the first line."""
        return cls(
            transcript=transcript.name, session_id=to_text(transcript.short_name), at=transcript.began_at()
        )

    def records(self, line: bytes) -> tuple[list[Any], bool]:
        """Decode a line as `lines.decode` does. Structs of the needed fields are quicker than this."""
        return decode(line, _OBJECT)

    def closing_events(self, transcript: "JsonlTranscript") -> Iterator[Event]:
        """Yield the events that no new line gives, such as a title kept elsewhere, after each last line."""
        return iter(())

    def read(self, line: bytes | None) -> list[tuple[str, Event]]:
        """Return the events of the next line, each with its session's id. None is a line that is too long."""
        self.line += 1
        records, is_whole = self.records(line) if line else ([], False)
        if not is_whole:
            self.note_damage()
        return self.read_records(records)

    def record_times(self, lines: Iterable[bytes | None]) -> Iterator[int]:
        """Yield the times of the records on these lines, without moving the reader."""
        for line in filter(None, lines):
            yield from filter(None, (seconds_of(self.time_of(record)) for record in self.records(line)[0]))


class _Cursor(Struct):
    """How far a file has been read. `sql/sqlite/migrate_cursors.sql` writes this shape too."""

    offset: int
    seam: str  # a hash of the bytes before the offset, to notice a rewritten file
    reader: Raw


_CURSOR = msgspec.json.Decoder(_Cursor)


class JsonlTranscript(Transcript, frozen=True):
    """One JSONL file."""

    readers: tuple[type[JsonlReader], ...] = ()  # the default one first
    outside_state: str = ""  # a hash of the readers' own

    @property
    def is_compressed(self) -> bool:
        return self.file.endswith(COMPRESSED)

    @property
    def short_name(self) -> str:
        return Path(self.file.removesuffix(COMPRESSED)).stem

    @property
    def version(self) -> str:
        return super().version + self.outside_state

    def read(self, cursor: bytes | None) -> Batch:
        reader, start = self._resume(cursor) or (self._new_reader(), 0)
        damaged_before, offset, is_last = reader.damaged_count, start, True
        events: list[tuple[str, Event]] = []
        # An earlier read may have ended on a complete record that had no line end yet.
        is_mid_line = start > 0 and self.peek(start - 1, 1) != b"\n"
        # Going on in a compressed file means unpacking all before, so its batches double.
        limit = max(source.BATCH_BYTES, start * self.is_compressed)
        for line, offset in whole_lines(self.path, start):
            reader.line -= is_mid_line
            is_mid_line = False
            events += reader.read(line)
            if offset - start > limit:
                is_last = False
                break
        if is_last:
            events += [(reader.session_id, event) for event in reader.closing_events(self)]
        leaves, reader.leaves = reader.leaves, []
        after = msgspec.json.encode(_Cursor(offset, self._seam(offset), Raw(msgspec.json.encode(reader))))
        is_foreign = bool(reader.unknown_types) and not (start or events or b'"sessionId"' in self.peek())
        faults = replace(reader.faults, is_foreign=is_foreign)
        return Batch(events, after, is_last, faults, reader.damaged_count - damaged_before, leaves)

    def preview(self) -> Iterator[tuple[str, Event]]:
        return self._events(self._new_reader())

    def began_at(self) -> int:
        return next(filter(None, map(seconds_of, _timestamps(self.peek()))), self.modified_ns // 10**9)

    def owner(self) -> str:
        reader = self._new_reader()
        first = next(self._events(reader), None)
        return first[0] if first else reader.session_id

    def mentions(self, session_id: str) -> bool:
        """A fork's or a subagent's file names the session in its first records."""
        return self.short_name == session_id or f'"{session_id}"'.encode() in self.peek()

    def seniority(self) -> Seniority:
        head, tail = self.peek(), self.peek(self.size - _PEEK_BYTES)
        return Seniority(
            is_subagent=self.path.name.startswith("agent-"),
            is_fork=self.is_copy or b'"forkedFrom":' in head or not self._names_its_session(head),
            first_time=next(filter(seconds_of, _timestamps(head)), ""),
            last_time=next(filter(seconds_of, sorted(_timestamps(tail), reverse=True)), ""),
            name=self.name,
        )

    def _names_its_session(self, head: bytes) -> bool:
        """An agent's own file does, in its records or its name. Another program's log of it may not."""
        return b'"sessionId"' in head or b'"session_meta"' in head or self.short_name.count("-") >= 4

    def unread_bytes(self, cursor: bytes | None) -> int:
        try:
            offset = _CURSOR.decode(cursor).offset if cursor else 0
        except ValueError:
            offset = 0
        return self.size - offset if offset <= self.size else self.size

    def unread_span(self, cursor: bytes | None) -> tuple[int, int]:
        reader, offset = self._resume(cursor) or (self._new_reader(), 0)
        first = reader.at if offset else self._first_record_at(reader) or reader.at
        last = self._last_record_at(reader) or max(first, self.modified_ns // 10**9)
        return min(first, last), max(first, last)  # the clock may have been put back

    def peek(self, offset: int = 0, size: int = _PEEK_BYTES) -> bytes:
        """Return some of the file's bytes, or none if it cannot be read."""
        try:
            with opened(self.path) if self.is_compressed else self.path.open("rb") as file:
                file.seek(max(0, offset))
                return file.read(size)
        except (OSError, *UNPACKING_ERRORS):
            return b""  # reported when the file is read

    def _new_reader(self) -> JsonlReader:
        default, *others = self.readers
        return next((reader for reader in others if reader.recognizes(self)), default).start(self)

    def _resume(self, cursor: bytes | None) -> tuple[JsonlReader, int] | None:
        """Return the saved reader and offset, unless the file was rewritten or they cannot be decoded."""
        with suppress(ValueError):
            if cursor and (saved := _CURSOR.decode(cursor)).seam == self._seam(saved.offset):
                return _reader_decoder(self.readers).decode(saved.reader), saved.offset
        return None

    def _seam(self, offset: int) -> str:
        return hashlib.sha256(self.peek(offset - _SEAM_BYTES, min(offset, _SEAM_BYTES))).hexdigest()

    def _events(self, reader: JsonlReader) -> Iterator[tuple[str, Event]]:
        with suppress(OSError):
            for line, _ in whole_lines(self.path, 0):
                yield from reader.read(line)

    def _first_record_at(self, reader: JsonlReader) -> int | None:
        """Unlike `began_at`, this finds a time that follows a long text, such as a pasted image."""
        with suppress(OSError):
            lines = (line for line, _ in islice(whole_lines(self.path, 0), _PEEK_LINES))
            return next(reader.record_times(lines), None)
        return None

    def _last_record_at(self, reader: JsonlReader) -> int | None:
        """The latest time among the last lines. None if the very last is half-written or very long."""
        lines = self.peek(self.size - _PEEK_BYTES).splitlines()
        if self.size > _PEEK_BYTES:
            del lines[:1]  # it is cut, and may hold times that are not a record's
        if self.is_compressed or not lines or not reader.records(lines[-1])[1]:
            return None
        return max(reader.record_times(lines), default=None)


class JsonlSource(Source):
    """Finds `.jsonl` and `.jsonl.zst` files. One that no other reader recognizes goes to the default one."""

    def __init__(self, default: type[JsonlReader], *others: type[JsonlReader]) -> None:
        self._readers = (default, *others)

    def usual_folders(self) -> list[Path]:
        return [folder for reader in self._readers for folder in reader.usual_folders()]

    def transcripts_in(self, file: str) -> list[Transcript]:
        plain = file.removesuffix(COMPRESSED)
        if not plain.endswith(".jsonl") or plain.endswith(_INDEXES):
            return []
        if plain != file and Path(plain).is_file() and Path(plain).stat().st_size:
            return []  # where both forms exist, Codex goes by the plain one
        if not (stat := os.stat(file)).st_size:  # noqa: PTH116 - a Path is slower
            return []
        outside = "".join(reader.outside_state(file) for reader in self._readers)
        state = outside and f":{fingerprint(outside)}"
        return [
            JsonlTranscript(file, stat.st_size, stat.st_mtime_ns, readers=self._readers, outside_state=state)
        ]

    def related_folders(self, file: Path) -> list[Path]:
        """Subagents' files lie in a folder that is named as the session's file."""
        return [file.with_suffix("")] if file.suffix == ".jsonl" else []


def _timestamps(content: bytes) -> Iterator[str]:
    return (found[1].decode("latin-1") for found in _TIMESTAMP.finditer(content))


@cache
def _reader_decoder(readers: tuple[type[JsonlReader], ...]) -> msgspec.json.Decoder[JsonlReader]:
    return msgspec.json.Decoder(reduce(operator.or_, readers))
