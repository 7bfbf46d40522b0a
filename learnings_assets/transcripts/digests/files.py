"""Reads and writes a digest's file: a header that names its session, then one event a line."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.files import to_text, write_atomically
from learnings_assets.transcripts.lines import whole_lines

EVENT = msgspec.json.Decoder(Event)
_ENCODER = msgspec.json.Encoder()


class _Header(Struct):
    session_id: str
    format: int = 1


def name_of(session_id: str) -> str:
    """The name of a session's file."""
    return os.fsdecode(f"{file_name(session_id)}.jsonl".encode())


def size_of(folder: Path, session_id: str) -> int:
    """The size of a session's file, or 0 if there is none."""
    path = f"{folder}/{name_of(session_id)}"
    try:
        return os.stat(path).st_size  # noqa: PTH116 - a Path costs more than the call, thousands of times
    except FileNotFoundError:
        return 0


def session_of(path: Path) -> str:
    """The session id in the file's header or, if that is damaged, in its name."""
    try:
        with path.open("rb") as file:
            return msgspec.json.decode(file.readline(), type=_Header).session_id
    except ValueError:
        return to_text(path.stem)


def read_events(path: Path, offset: int = 0) -> Iterator[tuple[Event, int]]:
    """Yield each event with the offset that follows it, skipping the header and a torn last line."""
    for line, end in whole_lines(path, offset) if path.exists() else ():
        if line and line.endswith(b"\n"):
            try:
                event = EVENT.decode(line)
            except ValueError:
                continue
            yield event, end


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
