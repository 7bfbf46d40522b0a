"""Reads and writes a digest's file: a header that names its session, then one event a line."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.files import LastCheck, to_text, write_atomically

EVENT = msgspec.json.Decoder(Event)
_ENCODER = msgspec.json.Encoder()
_PIECE_BYTES = 2**20


class _Header(Struct):
    session_id: str
    format: int = 1


def name_of(session_id: str) -> str:
    """The name of a session's file."""
    return os.fsdecode(f"{file_name(session_id)}.jsonl".encode())


def is_damaged(folder: Path, session_id: str, committed_size: int, checked: LastCheck) -> bool:
    """Whether a session's file is missing, cut, or has NULs in place of events."""
    path = f"{folder}/{name_of(session_id)}"
    try:
        found = os.stat(path)  # noqa: PTH116 - a Path costs more than the call, thousands of times
    except FileNotFoundError:
        return True
    if found.st_size < committed_size or checked.covers(found):
        return found.st_size < committed_size
    with Path(path).open("rb") as file:
        starts = range(0, committed_size, _PIECE_BYTES)
        return any(b"\0" in file.read(min(_PIECE_BYTES, committed_size - start)) for start in starts)


def blank_nuls(path: Path) -> None:
    """Turn each run of NULs into a blank line, so that the events after it stay where they are."""
    if path.exists():
        write_atomically(path, re.sub(rb"\0+", lambda run: b"\n".rjust(len(run[0])), path.read_bytes()))


def session_of(path: Path) -> str:
    """The session id in the file's header or, if that is damaged, in its name."""
    try:
        with path.open("rb") as file:
            return msgspec.json.decode(file.readline(), type=_Header).session_id
    except ValueError:
        return to_text(path.stem)


def read_events(path: Path, offset: int = 0) -> Iterator[tuple[Event, int]]:
    """Yield each event with the offset that follows it, skipping the header and a torn last line."""
    if not path.exists():
        return
    with path.open("rb", buffering=_PIECE_BYTES // 16) as file:
        file.seek(offset)
        for line in file:
            offset += len(line)
            try:
                event = EVENT.decode(line)
            except ValueError:
                continue
            if line.endswith(b"\n"):
                yield event, offset


def append(path: Path, session_id: str, committed_size: int, events: list[Event]) -> int:
    """Append events and return the new size. What a killed process left past `committed_size` is dropped."""
    if path.is_symlink():  # in a linked_copy
        original = path.resolve()
        path.unlink()
        shutil.copyfile(original, path)
    with path.open("ab") as file:
        size = file.truncate(min(committed_size, file.tell()))
        return size + file.write(_ENCODER.encode_lines(events if size else [_Header(session_id), *events]))


def rewrite(path: Path, session_id: str, events: Iterable[Event]) -> int:
    """Replace the file's events and return the new size."""
    write_atomically(path, content := _ENCODER.encode_lines([_Header(session_id), *events]))
    return len(content)
