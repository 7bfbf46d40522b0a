"""What a Codex rollout's records do not say as they come: its title, and where its own history begins."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.transcripts import lines

FOLDERS = ("sessions", "archived_sessions")
IMPORT_MARKER = "<EXTERNAL SESSION IMPORTED>"
_ROLLOUT = re.compile(rf"(.*)/(?:{'|'.join(FOLDERS)})/(?:[\d/]+/)?rollout-[^/]+", re.DOTALL)
_PREFIX = re.compile(r"^rollout-(?:[\d-]{10}T[\d-]{8}-)?")
_OWN_WORK = re.compile(rb'"type": ?"(?:turn_context|\w{1,30}_call)"')  # an import has neither
_MARKED = re.compile(rb'"(?:message|text)": ?"%s"' % IMPORT_MARKER.encode())
_OBJECT = msgspec.json.Decoder(dict[str, Any])


def ids_in_name(file: str) -> tuple[str, str]:
    """Return the id of a rollout's thread and, if a revert began the file, the file's own."""
    name = original_name(file).removesuffix(".jsonl")
    thread, _, own = _PREFIX.sub("", name).partition("_")
    return thread, own if name.startswith("rollout-") else ""


def title_of(file: str) -> str:
    """Return the name that Codex's index gives a rollout's thread, not yet redacted."""
    if found := _ROLLOUT.fullmatch(file):
        with suppress(OSError):
            stat = os.stat(index := f"{found[1]}/session_index.jsonl")  # noqa: PTH116 - a Path is slower
            return _titles(index, stat.st_size, stat.st_mtime_ns).get(ids_in_name(file)[0], "")
    return ""


@lru_cache(8)
def _titles(index: str, *_version: int) -> dict[str, str]:
    whole = (line for line, _ in lines.whole_lines(Path(index), 0) if line)
    entries = (entry for line in whole for entry in lines.decode(line, _OBJECT)[0])
    return {str(e.get("id")): name for e in entries if isinstance(name := e.get("thread_name"), str)}


def first_record(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        line = next((line for line, _ in lines.whole_lines(path, 0)), None)
        return next(iter(lines.decode(line or b"", _OBJECT)[0]), {})
    return {}


def imported_line_count(path: Path) -> int:
    """Return how many of a rollout's first lines are a copy of another agent's session."""
    with suppress(OSError):
        for number, (line, _) in enumerate(lines.whole_lines(path, 0), 1):
            if line and _MARKED.search(line):
                return number
            if line and _OWN_WORK.search(line):
                break
    return 0
