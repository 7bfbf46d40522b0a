"""The settings that hooks need, from a copy in `memory/`. Loading the real settings would take too long."""

import json
import os
import sys

TYPE_CHECKING = False  # `typing` takes as long to import as Python does to start
if TYPE_CHECKING:
    from typing import Any

FILE = "memory/.options.json"
OUR_OWN_CALL = "LEARNINGS_IS_ANALYST"  # set for the `claude` that summarizes, which must start no worker
EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
Json = dict[str, "Any"]


def read_json(path: str) -> Json:
    """Return the JSON object in a file, or an empty one if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return dict(json.loads(file.read()))
    except (OSError, ValueError, TypeError):
        return {}


class Options:
    """The hooks' settings: from the environment, or else the stored copy, or else these defaults."""

    incremental_capture = "buffered"
    buffered_turns = 5
    inject_memory = True
    start_characters = 2500
    topic_warning_characters = 20_000
    holdout_share = 0.0

    def __init__(self, home: str) -> None:
        written = read_json(f"{home}/{FILE}")
        for name in NAMES:
            default, given = (
                getattr(self, name),
                os.environ.get(f"LEARNINGS_{name.upper()}", "").strip().lower(),
            )
            try:
                value = (given if isinstance(default, str) else json.loads(given)) if given else written[name]
                setattr(self, name, type(default)(value))
            except (KeyError, ValueError, TypeError):
                continue


NAMES = [name for name in vars(Options) if not name.startswith("_")]


def default_home() -> str:
    data = os.environ.get("XDG_DATA_HOME", "").strip()
    if not data.startswith("/"):
        data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.abspath(os.path.expanduser(os.environ.get("LEARNINGS_HOME") or f"{data}/learnings"))
