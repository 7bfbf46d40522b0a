"""Counts a session's turns since it was last handed over, for incremental capture."""

import os

from learnings_assets.recall.options import Options

FOLDER = "turns"
SIGNIFICANT_EDITS = 5
_TAIL_BYTES = 2**21
_EDITS = (b'"name":"Edit"', b'"name":"Write"', b'"name":"MultiEdit"', b'"name":"NotebookEdit"')


def file_of(home: str, session_id: str) -> str:
    """Return the path of the file that holds a session's turn count."""
    return f"{home}/{FOLDER}/{session_id.encode(errors='replace').hex()[:200]}"


def is_due(home: str, options: Options, session_id: str, transcript: str, size: int) -> bool:
    """Return whether to capture the session after this turn. In buffered mode, count the turn if not."""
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
    """Return whether the transcript has a commit or several edits after `offset`.

    Tool output cannot match, since the quotes searched for would be escaped there.
    """
    if not transcript.endswith(".jsonl"):  # a database, which holds more than sessions
        return False
    with open(transcript, "rb") as file:
        file.seek(offset)
        new = file.read()
    commands = (part[:2000].partition(b'","')[0] for part in new.split(b'"command":"')[1:])
    return sum(map(new.count, _EDITS)) >= SIGNIFICANT_EDITS or any(b"git commit" in part for part in commands)


def reset_count(home: str, session_id: str, offset: int | None) -> None:
    """Count turns anew from `offset`. With None, the session has ended, and its count is deleted."""
    if offset is not None:
        _write(home, session_id, 0, offset)
    elif os.path.exists(file_of(home, session_id)):
        os.unlink(file_of(home, session_id))


def _write(home: str, session_id: str, count: int, offset: int) -> None:
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(f"{home}/{FOLDER}", exist_ok=True)
    with open(file_of(home, session_id), "w") as file:
        file.write(f"{count} {offset}")
