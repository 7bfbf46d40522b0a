"""Tells that a `catch-up` would do nothing, from file times alone and before anything slow is imported."""

import json
import os
import time
from collections.abc import Collection, Iterable
from hashlib import blake2b

from learnings_assets.recall.options import read_json

FILE = "idle.json"
_VARIABLES = ("LEARNINGS_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HOME")


def stamp_of(folders: Iterable[str], passed_over: Collection[str] = ()) -> str:
    """Changes when any file under the folders does."""
    found: list[object] = []
    waiting, visited = list(folders), set()
    while waiting:
        found.append(folder := waiting.pop())
        try:
            if (real := os.path.realpath(folder)) in visited:
                continue
            visited.add(real)
            for entry in os.scandir(folder):
                if entry.path in passed_over or entry.name == "__pycache__":
                    continue
                try:
                    if entry.is_dir():
                        waiting.append(entry.path)
                    else:
                        stat = entry.stat()
                        found += entry.name, stat.st_ctime_ns, stat.st_size
                except OSError as error:  # a link that leads nowhere must not hide the files after it
                    found += entry.name, error.errno
        except OSError as error:
            found.append(error.errno)
    return blake2b(repr(found).encode()).hexdigest()


def _surroundings(home: str) -> str:
    """The home, the settings in the environment, and this installation."""
    busy = {f"{home}/{name}" for name in (FILE, "lock", "dagster", "archive/.git/objects")}
    variables = sorted(pair for pair in os.environ.items() if pair[0].startswith(_VARIABLES))
    files = stamp_of([home, os.path.dirname(__file__)], busy)
    return blake2b(repr((files, variables)).encode()).hexdigest()


def note(home: str, folders: list[str], transcripts: str, until: float, report: str) -> str:
    """What to keep in `FILE`. `transcripts` is the folders' stamp from before they were read."""
    span = {"since": time.time(), "until": until}
    return json.dumps(
        {
            "folders": folders,
            "transcripts": transcripts,
            "home": _surroundings(home),
            "report": report,
            **span,
        }
    )


def report(home: str) -> str | None:
    """What to print, if all is as it was noted."""
    noted = read_json(f"{home}/{FILE}")
    try:
        is_same = (
            noted["since"] <= time.time() < noted["until"]
            and noted["transcripts"] == stamp_of(noted["folders"])
            and noted["home"] == _surroundings(home)
        )
        return str(noted["report"]) if is_same else None
    except (KeyError, TypeError):
        return None
