"""Counts a session's turns since it was last handed over, for incremental capture."""

import os

from learnings_assets.recall.options import Options

FOLDER = "turns"
SIGNIFICANT_EDITS = 5
_TAIL_BYTES = 2**21
_EDITS = (b'"name":"Edit"', b'"name":"Write"', b'"name":"MultiEdit"', b'"name":"NotebookEdit"')


def file_of(home: str, session_id: str) -> str:
    return f"{home}/{FOLDER}/{session_id.encode(errors='replace').hex()[:200]}"


def is_due(home: str, options: Options, session_id: str, transcript: str, size: int) -> bool:
    if options.incremental_capture != "buffered":
        return options.incremental_capture == "every_turn"
    try:
        with open(file_of(home, session_id)) as file:
            count, offset = map(int, file.read().split())
    except (OSError, ValueError):
        count = offset = 0
    if count + 1 >= options.buffered_turns or _is_significant(transcript, max(offset, size - _TAIL_BYTES)):
        return True
    _write(home, session_id, count + 1, offset)
    return False


def _is_significant(transcript: str, offset: int) -> bool:
    """A commit, or several edits. In a tool's output these quotes would be escaped."""
    with open(transcript, "rb") as file:
        file.seek(offset)
        new = file.read()
    commands = (part[:2000].partition(b'","')[0] for part in new.split(b'"command":"')[1:])
    return sum(map(new.count, _EDITS)) >= SIGNIFICANT_EDITS or any(b"git commit" in part for part in commands)


def restart(home: str, session_id: str, offset: int | None) -> None:
    """With no offset, the session has ended."""
    if offset is not None:
        _write(home, session_id, 0, offset)
    elif os.path.exists(file_of(home, session_id)):
        os.unlink(file_of(home, session_id))


def _write(home: str, session_id: str, count: int, offset: int) -> None:
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(f"{home}/{FOLDER}", exist_ok=True)
    with open(file_of(home, session_id), "w") as file:
        file.write(f"{count} {offset}")
